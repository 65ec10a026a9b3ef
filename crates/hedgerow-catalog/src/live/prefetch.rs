//! Questions that will probably come next, and so go to the server with the round in hand.
//!
//! They only decide when an entity is read. A wrong guess costs a larger request, and a missing one
//! another round.

use std::collections::HashSet;

use hedgerow_model::Urn;

use super::question::{Ask, about};
use crate::source::{Listing, NameQuery};

/// Hints are costly for a server, and a longer list is a whole namespace that shares most of them.
const MOST_SCOUTED: usize = 25;

#[derive(Default)]
pub(super) struct Prefetch {
    /// Entities whose dependencies have been hinted at already.
    hinted: HashSet<Urn>,
    entities: Vec<Urn>,
    scouts: Vec<Ask>,
}

impl Prefetch {
    /// A search shows all that a dataset depends on, but only the nearest terms above a term.
    pub(super) fn follow(&mut self, ask: &Ask, listing: &Listing) {
        let is_by_name = matches!(ask, Ask::Name(NameQuery::Named(..) | NameQuery::Whole(_)));
        if is_by_name || !listing.hints.is_empty() {
            let urns = [listing.urns.as_slice(), &listing.hints].concat();
            self.hinted.extend(urns.iter().filter(|urn| urn.dataset().is_some()).cloned());
            self.expect(&urns);
        }
    }

    /// Takes the reply to a question of [`Self::scout`].
    pub(super) fn follow_hints(&mut self, hints: &[Urn]) {
        self.hinted.extend(hints.iter().filter(|urn| has_hints(urn)).cloned());
        self.entities.extend_from_slice(hints);
    }

    fn expect(&mut self, urns: &[Urn]) {
        self.scout(urns);
        self.entities.extend_from_slice(urns);
    }

    /// These are about to be read. For any that no search led to, asks what it depends on.
    pub(super) fn scout(&mut self, urns: &[Urn]) {
        let unhinted = urns.iter().filter(|urn| has_hints(urn) && !self.hinted.contains(urn));
        if unhinted.clone().count() <= MOST_SCOUTED {
            self.scouts.extend(unhinted.cloned().map(Ask::Hints));
        }
    }

    /// Leaves nothing expected.
    pub(super) fn take(&mut self) -> impl Iterator<Item = Ask> + use<> {
        let (entities, scouts) =
            (std::mem::take(&mut self.entities), std::mem::take(&mut self.scouts));
        entities.into_iter().flat_map(|urn| about(&urn)).chain(scouts)
    }
}

fn has_hints(urn: &Urn) -> bool {
    matches!(urn.entity_type(), "dataset" | "glossaryTerm")
}
