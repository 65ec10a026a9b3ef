//! What a copy of a server lacks, and which facts that puts in doubt.

use std::collections::HashMap;

use hedgerow_model::{Lookup, LookupError, Urn};

use crate::live::Live;
use crate::source::{Listing, Record, Records, paired};

/// The entity types that say what a dataset flows into, and the aspect in which each says it.
const CONSUMERS: [(&str, &str); 6] = [
    ("dataset", "upstreamLineage"),
    ("dataJob", "dataJobInputOutput"),
    ("chart", "chartInfo"),
    ("dashboard", "dashboardInfo"),
    ("mlFeature", "mlFeatureProperties"),
    ("mlPrimaryKey", "mlPrimaryKeyProperties"),
];

/// Each field holds the first cause.
#[derive(Default)]
pub(super) struct Gaps {
    /// Types whose list was cut short, so that a missing entity may exist.
    types: HashMap<String, LookupError>,
    entities: HashMap<Urn, LookupError>,
    /// An unread dataset may call any other its sibling.
    siblings: Option<LookupError>,
    pub upstream: Option<LookupError>,
    pub downstream: Option<LookupError>,
    pub assertions: Option<LookupError>,
}

impl Gaps {
    pub(super) fn cut_short(&mut self, entity_type: &str, cause: &LookupError) {
        self.types.insert(entity_type.to_owned(), cause.clone());
        self.spread(entity_type, |_| true, cause);
    }

    pub(super) fn malformed(&mut self, urn: &Urn, aspect: &str, cause: &LookupError) {
        self.entities.entry(urn.clone()).or_insert_with(|| cause.clone());
        self.spread(urn.entity_type(), |name| name == aspect, cause);
    }

    /// Some aspects state facts about entities other than their own.
    fn spread(&mut self, entity_type: &str, is_lost: impl Fn(&str) -> bool, cause: &LookupError) {
        let lost = |(of, aspect): (&str, &str)| of == entity_type && is_lost(aspect);
        for (gap, is_open) in [
            (&mut self.siblings, lost(("dataset", "siblings"))),
            (&mut self.upstream, lost(("dataJob", "dataJobInputOutput"))),
            (&mut self.downstream, CONSUMERS.into_iter().any(lost)),
            (&mut self.assertions, entity_type == "assertion"),
        ] {
            if is_open {
                gap.get_or_insert_with(|| cause.clone());
            }
        }
    }

    fn doubt(&self, urn: &Urn, record: &Record) -> Option<&LookupError> {
        let of_record = match &record.versions {
            Lookup::Absent => self.types.get(urn.entity_type()),
            Lookup::Found(it) if it.fields().next().is_some() => self.types.get("schemaField"),
            _ => None,
        };
        self.entities.get(urn).or(of_record)
    }
}

/// A copy that fails the entities which it may have missed.
pub(super) struct Partial<'a> {
    pub copy: &'a dyn Records,
    pub gaps: &'a Gaps,
    pub live: &'a Live,
}

impl Partial<'_> {
    /// The server's search can still say who calls these datasets a sibling.
    fn searched(&self, urns: &[Urn]) -> HashMap<Urn, Result<Vec<Urn>, LookupError>> {
        let Some(cause) = &self.gaps.siblings else { return HashMap::new() };
        let datasets = Vec::from_iter(urns.iter().filter(|it| it.dataset().is_some()).cloned());
        let listings = self.live.attached(&datasets);
        let whole = |listing: Result<Listing, _>| {
            listing.ok().filter(|it| it.complete).map(|it| it.urns).ok_or_else(|| cause.clone())
        };
        paired(datasets, listings, Err).map(|(urn, listing)| (urn, whole(listing))).collect()
    }
}

impl Records for Partial<'_> {
    fn read(&self, urns: &[Urn]) -> Vec<Record> {
        let mut searched = self.searched(urns);
        let checked = |(urn, mut record): (&Urn, Record)| {
            if let Some(cause) = self.gaps.doubt(urn, &record) {
                return Record::failed(cause.clone());
            }
            match searched.remove(urn) {
                Some(Err(cause)) => return Record::failed(cause),
                Some(Ok(more)) => {
                    record.attached = super::distinct(record.attached.into_iter().chain(more));
                }
                None => {}
            }
            record
        };
        urns.iter().zip(self.copy.read(urns)).map(checked).collect()
    }
}
