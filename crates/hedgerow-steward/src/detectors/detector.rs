//! What each detector states about itself.

use hedgerow_model::{Dataset, LookupError};

use crate::Profile;

pub struct Detector {
    /// Its variant of `Kind`, in kebab case.
    pub name: &'static str,
    /// For the manual.
    pub finds: &'static str,
    /// What a gap of this kind adds to a finding's score.
    pub points: u32,
    /// From one dataset's facts. The two kinds that need its neighbours are found by `scan::survey`.
    pub(crate) detect: fn(&Dataset, &Profile) -> Detected,
    /// `None` if the gap is for review, and is never written.
    pub(crate) repair: Option<Need>,
    /// The guard's rule that asks because of this gap.
    pub(crate) rule: Option<&'static str>,
    /// What DataHub's MCP server does not show, and could close the gap.
    pub(crate) unseen_via_mcp: Option<&'static str>,
}

/// The evidence of a gap, `None` if there is no gap, or why that cannot be told.
pub(crate) type Detected = Result<Option<String>, LookupError>;

/// The sort of value that repairs a kind of gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Owner,
    Description,
    Domain,
    Label,
}

pub(super) fn unless(is_fine: bool, evidence: &str) -> Detected {
    Ok((!is_fine).then(|| evidence.to_owned()))
}
