//! Ways to keep a little about each of very many datasets.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

/// Keeps one copy of each value. Most findings say the same as many others.
pub(super) struct Pool<T: ?Sized>(HashSet<Arc<T>>);

impl<T: ?Sized> Default for Pool<T> {
    fn default() -> Self {
        Self(HashSet::new())
    }
}

impl<T: Eq + Hash + ?Sized> Pool<T> {
    pub(super) fn share<'a>(&mut self, value: &'a T) -> Arc<T>
    where
        Arc<T>: From<&'a T>,
    {
        self.0.get(value).cloned().unwrap_or_else(|| {
            let shared = Arc::from(value);
            self.0.insert(Arc::clone(&shared));
            shared
        })
    }
}

/// A list of names in one allocation.
#[derive(Default)]
pub(super) struct Names(Box<[u8]>);

/// UTF-8 never has this byte.
const END: u8 = 0xFF;

impl Names {
    pub(super) fn of<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        let parts = names.into_iter().flat_map(|name| [name.as_bytes(), &[END]]);
        Self(Vec::from_iter(parts).concat().into())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.utf8_chunks().map(|chunk| chunk.valid())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_come_back_as_they_went_in() {
        let names = ["é", "", "", "a\0b", ""].map(str::to_owned);
        assert_eq!(Vec::from_iter(super::Names::of(&names).iter()), names);
    }
}
