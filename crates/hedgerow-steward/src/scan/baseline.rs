//! The findings that a project has chosen to live with.

use std::collections::HashSet;
use std::path::Path;

use hedgerow_disk::json;
use serde::Deserialize;

use super::{SCAN_VERSION, StewardError};
use crate::Finding;

/// The findings of an earlier `scan --json`.
#[derive(Debug)]
pub struct Baseline(HashSet<String>);

impl Baseline {
    pub fn load(path: &Path) -> Result<Self, StewardError> {
        #[derive(Deserialize)]
        struct Earlier {
            total: usize,
            findings: Vec<Named>,
        }
        #[derive(Deserialize)]
        struct Named {
            id: String,
        }
        let fault = |problem| Err(StewardError::stored(path, problem));
        match json::read::<Earlier>(path, SCAN_VERSION)? {
            None => fault("there is no such baseline; make one with `hedgerow scan --json`"),
            Some(earlier) if earlier.total > earlier.findings.len() => {
                fault("this baseline is incomplete; make it again without --limit")
            }
            Some(earlier) => Ok(Self(earlier.findings.into_iter().map(|it| it.id).collect())),
        }
    }

    pub fn lacks(&self, finding: &Finding) -> bool {
        !self.0.contains(&finding.id)
    }
}
