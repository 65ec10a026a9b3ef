//! A scan's findings, of which there may be millions.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::compact::{Node, Urns};
use crate::{Factor, Finding, Kind, Severity};

/// A finding without its dataset, which it therefore shares with many others.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Ranked {
    pub kind: Kind,
    pub column: Option<Arc<str>>,
    pub evidence: Arc<str>,
    pub score: u32,
    pub ranking: Arc<[Factor]>,
    pub client: Option<Arc<str>>,
    pub client_is_probable: bool,
}

/// The most pressing first. Each [`Finding`] is put together only when it is asked for.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    urns: Arc<Urns>,
    rows: Vec<(Node, Arc<Ranked>)>,
}

impl Findings {
    pub(super) fn new(urns: Arc<Urns>, mut rows: Vec<(Node, Arc<Ranked>)>) -> Self {
        rows.sort_unstable_by(|(node, it), (other_node, other)| {
            ((Reverse(it.score), it.kind).cmp(&(Reverse(other.score), other.kind)))
                .then_with(|| urns.text(*node).cmp(urns.text(*other_node)))
                .then_with(|| it.column.cmp(&other.column))
        });
        Self { urns, rows }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = Finding> {
        self.rows.iter().filter_map(|row| self.finding(row))
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.rows.iter().map(|(_, it)| it.kind)
    }

    /// At most `count`, from an offset on.
    pub fn page(&self, offset: usize, count: usize) -> Self {
        self.with(self.rows.iter().skip(offset).take(count).cloned().collect())
    }

    pub fn filter(&self, is_wanted: &dyn Fn(&Finding) -> bool) -> Self {
        let wanted =
            self.rows.iter().filter(|row| self.finding(row).is_some_and(|it| is_wanted(&it)));
        self.with(wanted.cloned().collect())
    }

    fn with(&self, rows: Vec<(Node, Arc<Ranked>)>) -> Self {
        Self { urns: Arc::clone(&self.urns), rows }
    }

    fn finding(&self, (node, it): &(Node, Arc<Ranked>)) -> Option<Finding> {
        let urn = self.urns.urn(*node)?;
        Some(Finding {
            id: Finding::id_of(it.kind, &urn, it.column.as_deref()),
            kind: it.kind,
            urn,
            column: it.column.clone(),
            severity: Severity::of(it.score),
            evidence: Arc::clone(&it.evidence),
            score: it.score,
            ranking: Arc::clone(&it.ranking),
            client: it.client.clone(),
            client_is_probable: it.client_is_probable,
        })
    }
}

impl Serialize for Findings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
