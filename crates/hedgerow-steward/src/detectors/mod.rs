//! One file for each kind of gap. A scan and the fresh read before a repair both use these.

use std::str::FromStr;

use hedgerow_model::{Dataset, LookupError};
use serde::{Deserialize, Serialize};

use crate::Profile;

/// Declares each detector's module, and gives it a variant of [`Kind`].
macro_rules! detectors {
    ($($kind:ident in $module:ident,)+) => {
        $(pub(crate) mod $module;)+

        /// Of two findings with the same score, the one whose kind is earlier comes first.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Kind { $($kind,)+ }

        impl Kind {
            pub const ALL: [Self; [$(Self::$kind),+].len()] = [$(Self::$kind),+];

            pub fn detector(self) -> &'static Detector {
                match self { $(Self::$kind => &$module::DETECTOR,)+ }
            }
        }
    };
}

detectors! {
    PiiUntagged in pii_untagged,
    MissingDomain in missing_domain,
    MissingOwner in missing_owner,
    DeprecatedInUse in deprecated_in_use,
    MissingDescription in missing_description,
    MissingAssertion in missing_assertion,
    MissingProperty in missing_property,
    Orphan in orphan,
}

pub struct Detector {
    /// Its variant of [`Kind`], in kebab case.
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

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not one of {known}", known = Kind::ALL.map(Kind::as_str).join(", "))]
pub struct UnknownKind(String);

impl Kind {
    pub fn as_str(self) -> &'static str {
        self.detector().name
    }
}

impl FromStr for Kind {
    type Err = UnknownKind;

    fn from_str(name: &str) -> Result<Self, UnknownKind> {
        Self::ALL
            .iter()
            .copied()
            .find(|kind| kind.as_str().eq_ignore_ascii_case(name))
            .ok_or_else(|| UnknownKind(name.to_owned()))
    }
}

fn unless(is_fine: bool, evidence: &str) -> Detected {
    Ok((!is_fine).then(|| evidence.to_owned()))
}
