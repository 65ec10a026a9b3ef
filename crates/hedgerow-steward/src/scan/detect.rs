//! The detectors. A scan and the fresh read before a repair both use these.

use std::collections::HashSet;

use hedgerow_model::{Dataset, Inventory, LookupError, Urn};

use super::labels::Labels;
use super::usage::Usage;
use crate::{Kind, Measure, Profile};

/// The evidence of a gap, `None` if there is no gap, or why that cannot be told.
pub(super) type Detected = Result<Option<String>, LookupError>;

/// How many deprecated assets are followed downstream in search of a reader.
const LONGEST_SEARCH: usize = 1000;

/// Answers for the kinds that one dataset's facts settle. The other two need its neighbours.
pub(super) fn on_its_own(kind: Kind, dataset: &Dataset, profile: &Profile) -> Detected {
    let asset = &dataset.asset;
    let unless = |is_fine: bool, evidence: &str| Ok((!is_fine).then(|| evidence.to_owned()));
    match kind {
        Kind::MissingOwner => {
            unless(Measure::Owner.is_met(asset), "No owner on it or on a sibling.")
        }
        Kind::MissingDescription => {
            unless(Measure::Description.is_met(asset), "No description on it or on a sibling.")
        }
        Kind::MissingDomain => {
            unless(Measure::Domain.is_met(asset), "No domain on it, a sibling or a container.")
        }
        Kind::MissingAssertion => {
            unless(dataset.has_assertion.clone()?, "No assertion, and the profile requires one.")
        }
        Kind::MissingProperty => {
            let present = dataset.properties.as_ref().map_err(Clone::clone)?;
            let missing = profile.properties(asset).iter().filter(|it| !present.contains(it));
            let names: Vec<&str> = missing.map(Urn::id).collect();
            unless(names.is_empty(), &format!("No value for {}.", names.join(", ")))
        }
        Kind::Orphan => match (&dataset.upstream, &dataset.downstream) {
            (Ok(edges), _) | (_, Ok(edges)) if !edges.is_empty() => Ok(None),
            (Err(cause), _) | (_, Err(cause)) => Err(cause.clone()),
            _ => unless(false, "No lineage in either direction."),
        },
        Kind::PiiUntagged | Kind::DeprecatedInUse => Ok(None),
    }
}

/// The columns, in lower case, that are classified on the dataset or on a sibling.
pub(super) fn classified_columns(
    dataset: &Dataset,
    profile: &Profile,
    labels: &mut Labels,
) -> Result<HashSet<String>, LookupError> {
    let mut classified = HashSet::new();
    for column in dataset.asset.columns.iter().chain(&dataset.columns) {
        let carried = column.tags.iter().chain(&column.terms);
        if carried.clone().any(|label| profile.approved_labels.contains(&label.urn))
            || labels.classify(carried, profile, &dataset.asset)?
        {
            classified.insert(column.name.to_lowercase());
        }
    }
    Ok(classified)
}

/// Something downstream of a deprecated dataset.
pub(super) enum Reader {
    Current,
    /// With what lies beyond it.
    Deprecated(Vec<Urn>),
    Gone,
}

impl Reader {
    pub(super) fn of(dataset: &Dataset) -> Result<Self, LookupError> {
        if dataset.asset.deprecation.is_none() {
            return Ok(Self::Current);
        }
        let beyond = dataset.downstream.as_ref().map_err(Clone::clone)?;
        Ok(Self::Deprecated(beyond.iter().chain(&dataset.asset.siblings).cloned().collect()))
    }

    pub(super) fn read(inventory: &dyn Inventory, urn: &Urn) -> Result<Self, LookupError> {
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
pub(super) fn in_use(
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
