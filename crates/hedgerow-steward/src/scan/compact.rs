//! Ways to keep a little about each of very many datasets.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use hedgerow_model::Urn;
use string_interner::backend::StringBackend;
use string_interner::{StringInterner, Symbol};

/// The number of a URN among [`Urns`].
pub(super) type Node = string_interner::DefaultSymbol;

/// Numbers URNs, and keeps the text of all in one allocation.
#[derive(Debug, Default)]
pub(super) struct Urns(StringInterner<StringBackend>);

impl Urns {
    pub(super) fn number(&mut self, urn: &Urn) -> Node {
        self.0.get_or_intern(urn.as_str())
    }

    pub(super) fn find(&self, urn: &Urn) -> Option<Node> {
        self.0.get(urn.as_str())
    }

    pub(super) fn text(&self, node: Node) -> &str {
        self.0.resolve(node).unwrap_or_default()
    }

    pub(super) fn urn(&self, node: Node) -> Option<Urn> {
        Urn::parse(self.text(node)).ok()
    }
}

/// Keeps one copy of each value. Most findings say the same as many others.
#[derive(Clone, Debug)]
pub(super) struct Pool<T: ?Sized>(HashSet<Arc<T>>);

impl<T: ?Sized> Default for Pool<T> {
    fn default() -> Self {
        Self(HashSet::new())
    }
}

impl<T: Eq + Hash + ?Sized> Pool<T> {
    pub(super) fn share(&mut self, value: impl Into<Arc<T>>) -> Arc<T> {
        let value = value.into();
        self.0.get(&value).cloned().unwrap_or_else(|| {
            self.0.insert(Arc::clone(&value));
            value
        })
    }
}

/// A value for some of the nodes. Equal values are kept once.
#[derive(Clone, Debug)]
pub(super) struct ByNode<T> {
    values: Vec<Option<Arc<T>>>,
    pool: Pool<T>,
    count: usize,
}

impl<T> Default for ByNode<T> {
    fn default() -> Self {
        Self { values: Vec::new(), pool: Pool::default(), count: 0 }
    }
}

impl<T: Clone + Eq + Hash> ByNode<T> {
    pub(super) fn len(&self) -> usize {
        self.count
    }

    pub(super) fn get(&self, node: Node) -> Option<&T> {
        self.values.get(node.to_usize())?.as_deref()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Node, &T)> {
        let values = self.values.iter().enumerate();
        values.filter_map(|(at, value)| Some((Node::try_from_usize(at)?, value.as_deref()?)))
    }

    pub(super) fn set(&mut self, node: Node, value: T) {
        self.values.resize(self.values.len().max(node.to_usize() + 1), None);
        if let Some(place) = self.values.get_mut(node.to_usize()) {
            self.count += usize::from(place.replace(self.pool.share(value)).is_none());
        }
    }

    /// Changes one node's value, and that of no other that shares it.
    pub(super) fn change(&mut self, node: Node, change: impl FnOnce(&mut T)) {
        if let Some(mut value) = self.get(node).cloned() {
            change(&mut value);
            self.set(node, value);
        }
    }
}
