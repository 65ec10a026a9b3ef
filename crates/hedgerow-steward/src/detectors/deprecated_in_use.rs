use std::collections::HashSet;

use hedgerow_model::{Dataset, Inventory, LookupError, Urn, rule_id};

use super::{Detected, Detector};
use crate::scan::usage::Usage;

pub(super) const DETECTOR: Detector = Detector {
    name: "deprecated-in-use",
    finds: "Deprecated, and still read downstream or touched by an agent in the last 30 days",
    points: 25,
    detect: |_, _| Ok(None),
    repair: None,
    rule: Some(rule_id::DEPRECATED),
    unseen_via_mcp: None,
};

/// How many deprecated assets are followed downstream in search of a reader.
const LONGEST_SEARCH: usize = 1000;

/// Something downstream of a deprecated dataset.
pub(crate) enum Reader {
    Current,
    /// With what lies beyond it.
    Deprecated(Vec<Urn>),
    Gone,
}

impl Reader {
    pub(crate) fn of(dataset: &Dataset) -> Result<Self, LookupError> {
        if dataset.asset.deprecation.is_none() {
            return Ok(Self::Current);
        }
        let beyond = dataset.downstream.as_ref().map_err(Clone::clone)?;
        Ok(Self::Deprecated(beyond.iter().chain(&dataset.asset.siblings).cloned().collect()))
    }

    pub(crate) fn read(inventory: &dyn Inventory, urn: &Urn) -> Result<Self, LookupError> {
        if urn.dataset().is_some() {
            let found = inventory.dataset(urn);
            return found.answers().map_err(Clone::clone)?.first().map_or(Ok(Self::Gone), Self::of);
        }
        Ok(match inventory.entity(urn).answers().map_err(Clone::clone)?.first() {
            None => Self::Gone,
            Some(asset) if asset.deprecation.is_some() => Self::Deprecated(Vec::new()),
            Some(_) => Self::Current,
        })
    }
}

/// For a dataset that is deprecated.
pub(crate) fn in_use(
    urn: &Urn,
    usage: &Usage,
    reader: impl Fn(&Urn) -> Result<Reader, LookupError>,
) -> Detected {
    let (mut waiting, mut seen) = (vec![urn.clone()], HashSet::from([urn.clone()]));
    let mut doubt = usage.doubt.as_ref().map(|trail| LookupError::new(&trail.cause));
    let mut steps = 0..LONGEST_SEARCH;
    while let Some(next) = waiting.pop() {
        if steps.next().is_none() {
            doubt = Some(LookupError::new("too many deprecated assets lie downstream"));
            break;
        }
        match reader(&next) {
            Ok(Reader::Current) => {
                let (kind, name) = (next.entity_type(), next.short_name());
                return Ok(Some(format!("Deprecated, and {kind} {name} depends on it.")));
            }
            Ok(Reader::Deprecated(mut beyond)) => {
                beyond.sort_unstable_by(|a, b| b.cmp(a));
                waiting.extend(beyond.into_iter().filter(|urn| seen.insert(urn.clone())));
            }
            Ok(Reader::Gone) => {}
            Err(cause) => doubt = Some(cause),
        }
    }
    if usage.touches(urn) > 0 {
        return Ok(Some("Deprecated, and agents still touch it.".to_owned()));
    }
    doubt.map_or(Ok(None), Err)
}
