//! What a catalog said about a call, and where that came from.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::{Asset, Lookup, LookupError, Placement, Urn};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    pub provenance: Provenance,
    /// One for each of the action's touches, in the same order.
    pub resolutions: Vec<Resolution>,
}

/// What one touch names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolution {
    pub lookup: Lookup<Candidate>,
    /// Set when the answer is partial or too old. It can then still deny, but cannot allow.
    pub doubt: Option<LookupError>,
    /// `None` if neither a connection nor a folder says anything.
    pub placement: Option<Placement>,
}

/// One reading of a name: a single table, or everything in one schema that is dropped whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub assets: Vec<Asset>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    pub provider: Provider,
    /// The server's address, the file, or the names of the imported sources.
    pub origin: String,
    /// When the oldest fact used was read, imported or recorded.
    pub observed_at: Option<Timestamp>,
    /// The catalog could not be read afresh, or not in full.
    pub degraded: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Provider {
    Live,
    Local,
    Fixture,
    #[default]
    None,
}

impl Evidence {
    /// Every catalogued asset that the call touches or may touch.
    pub fn catalogued_urns(&self) -> Vec<Urn> {
        let candidates =
            self.resolutions.iter().flat_map(|it| it.lookup.answers().unwrap_or_default());
        Candidate::catalogued_urns(candidates)
    }

    /// The evidence for a call with this many touches when the catalog could not be asked at all.
    pub fn unavailable(provenance: Provenance, touches: usize, cause: &LookupError) -> Self {
        Self {
            provenance: Provenance { degraded: touches > 0, ..provenance },
            resolutions: vec![Lookup::Failed(cause.clone()).into(); touches],
        }
    }
}

impl Candidate {
    /// Once each, and without the neighbours by which an uncatalogued name was placed.
    pub fn catalogued_urns<'a>(candidates: impl Iterator<Item = &'a Self>) -> Vec<Urn> {
        let mut seen = HashSet::new();
        let assets = candidates.flat_map(|candidate| &candidate.assets);
        let fresh = assets.filter(|asset| !asset.is_inferred() && seen.insert(&asset.urn));
        fresh.map(|asset| asset.urn.clone()).collect()
    }
}

impl From<Lookup<Candidate>> for Resolution {
    fn from(lookup: Lookup<Candidate>) -> Self {
        Self { lookup, doubt: None, placement: None }
    }
}

impl From<Asset> for Candidate {
    fn from(asset: Asset) -> Self {
        Self { assets: vec![asset] }
    }
}
