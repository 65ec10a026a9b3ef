//! Finds where a file spells a value. The YAML reader keeps no positions, and searching a large
//! file afresh for each of its values would be quadratic.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::base::{Text, is_name_char, tail};

pub(super) struct Words<'a> {
    pub(super) text: &'a Text,
    offsets: OnceCell<HashMap<&'a str, Vec<usize>>>,
}

impl<'a> Words<'a> {
    pub(super) fn of(text: &'a Text) -> Self {
        Self { text, offsets: OnceCell::new() }
    }

    /// The first offset of `value`, where it is not part of a longer word.
    pub(super) fn find(&self, value: &str) -> Option<usize> {
        let offsets = self.offsets.get_or_init(|| {
            let mut offsets = HashMap::<_, Vec<_>>::new();
            words(self.text).for_each(|(at, word)| offsets.entry(word).or_default().push(at));
            offsets
        });
        let places = words(value).map(|(inside, word)| (inside, offsets.get(word)));
        let (inside, rarest) = places.min_by_key(|(_, places)| places.map(Vec::len))?;
        let mut starts = rarest?.iter().filter_map(|at| at.checked_sub(inside));
        starts.find(|start| tail(self.text, *start).starts_with(value))
    }

    /// The part of the file that spells `value`, or all of it if the value is escaped or folded.
    pub(super) fn spelling(&self, value: &str) -> Text {
        self.find(value)
            .map_or_else(|| self.text.clone(), |at| self.text.slice(at..at + value.len()))
    }
}

fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c| !is_name_char(c)).filter(|word| !word.is_empty());
    words.map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}
