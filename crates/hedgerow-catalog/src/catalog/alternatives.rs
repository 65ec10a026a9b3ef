//! Looking for a table to use instead, without holding up a verdict for long.

use std::time::Duration;

use hedgerow_model::{Asset, LookupError, Urn};

use super::{Backend, Catalog};
use crate::graph::Graph;
use crate::similar;

const FIRST_LOOK: usize = 3;
/// Longer than any hook runs.
const ONE_CALL: Duration = Duration::from_secs(2);

impl Catalog {
    /// The dataset in or beneath these domains that is most like this one, among those that `suit`.
    pub fn closest(
        &self,
        to: &Asset,
        within: &[Urn],
        mut suits: impl FnMut(&Asset) -> bool,
    ) -> Result<Option<Asset>, LookupError> {
        let features = Vec::from_iter(similar::features_of(to));
        let ranked = |most| {
            self.with_source(|source| {
                let mut shortlist = source.resembling(&features, within)?;
                shortlist.truncate(most);
                similar::ranked(source, &mut Graph::default(), &shortlist, to, within)
            })
        };
        // Reading a dataset is the dear part, and one of the likeliest few nearly always suits.
        let first = match &self.backend {
            Backend::Disk(disk) => self.on_disk(disk, |snapshot, graph| {
                let likeliest = snapshot.shortlist(&features, within, FIRST_LOOK)?;
                similar::ranked(snapshot, graph, &likeliest, to, within)
            })?,
            // A mirror's shortlist has the likeliest first, which a server's search need not.
            Backend::Live(live) if live.has_mirror() => ranked(FIRST_LOOK)?,
            Backend::Live(_) | Backend::Unavailable { .. } => Vec::new(),
        };
        if let Some(found) = first.into_iter().find(&mut suits) {
            return Ok(Some(found));
        }
        Ok(ranked(usize::MAX)?.into_iter().find(suits))
    }

    /// The catalog, having read from a server in one go what could stand in for these assets. It
    /// asks nothing more once this call has made `most_trips` round trips in sequence.
    pub fn ready_for_alternatives(
        &self,
        assets: &[&Asset],
        within: &[Urn],
        most_trips: Option<usize>,
    ) -> Self {
        let mut ready = self.clone();
        if let Backend::Live(live) = &mut ready.backend {
            // A suggestion allows nothing, so what this call has read is fresh enough for one.
            ready.limits.iter_mut().for_each(|it| it.max_age = it.max_age.max(ONE_CALL));
            live.trips.most = most_trips;
            // One search alone has nothing to share its round trips with.
            if !matches!(assets, [only] if only.deprecation.is_none()) {
                live.read_alternatives(ready.limits, assets, within);
            }
        }
        ready
    }

    /// Whether a question went unasked for want of a round trip.
    pub fn ran_out_of_trips(&self) -> bool {
        matches!(&self.backend, Backend::Live(live) if live.trips.ran_out())
    }
}
