//! One file for each kind of gap. A scan and the fresh read before a repair both use these.

mod detector;

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use self::detector::unless;

pub use self::detector::Detector;
pub(crate) use self::detector::{Detected, Need};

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
        let found = Self::ALL.into_iter().find(|kind| kind.as_str().eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownKind(name.to_owned()))
    }
}
