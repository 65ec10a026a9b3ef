//! Why a model's call was refused. The model is told, so that it can do better.

use hedgerow_model::LookupError;

use super::{FIX, SCAN};
use crate::StewardError;
use crate::mend::MendError;

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("the tools are {scan} and {fix}, and not {0}", scan = SCAN, fix = FIX)]
    NoSuchTool(String),
    #[error("there is no input")]
    NoInput,
    #[error("the arguments are not JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("no argument takes a list or an object, and `{0}` is one")]
    Nested(String),
    #[error("bad arguments: {0}")]
    BadArguments(serde_json::Error),
    #[error("limit must be from 1 to {0}")]
    PageSize(usize),
    #[error("a description has from 1 to {0} characters")]
    DraftLength(usize),
    #[error("call {} first", SCAN)]
    NoScanYet,
    #[error("the arguments must be one JSON object")]
    NotAnObject,
    #[error("only missing-description takes a description")]
    DraftNotWanted,
    #[error("a description is one line, with no control or invisible characters")]
    DraftNotPlain,
    #[error("the round is over")]
    RoundOver,
    #[error("the round has ended, and nothing more is asked")]
    RoundEnded,
    #[error("no finding of the latest scan has exactly that urn, kind and column")]
    NoSuchFinding,
    #[error("that kind is for review, and has no automatic fix")]
    ForReview,
    #[error("the person declined that finding, and is not asked again")]
    Declined,
    #[error("that finding has been dealt with since the latest scan")]
    DealtWith,
    #[error("that asset is no longer inside the boundary")]
    LeftBoundary,
    #[error("the scan failed: {0}")]
    Scan(#[from] StewardError),
    #[error("it could not be read: {0}")]
    Unreadable(LookupError),
    #[error(transparent)]
    NoEditor(LookupError),
    #[error(transparent)]
    NoRound(#[from] MendError),
    #[error("the journal failed, so the outcome is not known: {0}")]
    Journal(String),
}
