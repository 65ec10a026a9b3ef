//! An aspect with a long list, kept apart by key while patches come, so that each costs only what it changes.

use indexmap::IndexMap;
use serde_json::{Result, Value};

use super::patch::key_of;
use super::{Aspects, Patch};

const SHORTEST: usize = 64;

pub(crate) struct LongList {
    name: &'static str,
    /// The aspect, with the list emptied.
    rest: Value,
    list: String,
    key: String,
    items: IndexMap<String, Vec<Value>>,
    /// By then it may have doubled, and is checked against the limit on an aspect's size again.
    patches_left: usize,
}

impl LongList {
    /// The list that a patch has just changed, if it is long.
    pub(crate) fn after(
        patch: &Patch,
        aspects: &Aspects,
        name: &'static str,
    ) -> Result<Option<Self>> {
        let Some((list, key, _)) = patch.addressed().and_then(|mut it| it.pop()) else {
            return Ok(None);
        };
        let (key, aspect) = (key.to_owned(), aspects.get(name)?);
        let patches_left = aspect.get(&list).and_then(Value::as_array).map_or(0, Vec::len);
        let mut long =
            Self { name, rest: Value::Null, list, key, items: IndexMap::new(), patches_left };
        long.split(aspect);
        Ok((patches_left >= SHORTEST).then_some(long))
    }

    /// False if the patch needs the whole aspect, and so was not applied.
    pub(crate) fn apply(&mut self, patch: &Patch) -> Result<bool> {
        let is_ours =
            |(list, key, _): &(String, &str, String)| *list == self.list && *key == self.key;
        let Some(addressed) =
            patch.addressed().filter(|it| self.patches_left > 0 && it.iter().all(is_ours))
        else {
            return Ok(false);
        };
        self.patches_left -= 1;
        let items = addressed
            .iter()
            .filter_map(|(.., id)| self.items.get_mut(id).map(std::mem::take))
            .flatten()
            .collect();
        let mut part = self.holding(items)?;
        patch.apply(&mut part, self.name)?;
        self.split(part.get(self.name)?);
        Ok(true)
    }

    /// The one aspect, whole.
    pub(crate) fn join(mut self) -> Result<Aspects> {
        let items = std::mem::take(&mut self.items).into_values().flatten().collect();
        self.holding(items)
    }

    fn holding(&self, items: Vec<Value>) -> Result<Aspects> {
        let (mut aspect, mut aspects) = (self.rest.clone(), Aspects::default());
        if let Some(fields) = aspect.as_object_mut() {
            fields.insert(self.list.clone(), items.into());
        }
        aspects.set(self.name, &aspect.to_string()).map(|()| aspects)
    }

    fn split(&mut self, mut aspect: Value) {
        let items = aspect.get_mut(&self.list).and_then(Value::as_array_mut).map(std::mem::take);
        for item in items.unwrap_or_default() {
            self.items.entry(key_of(&item, &self.key).to_owned()).or_default().push(item);
        }
        self.rest = aspect;
    }
}
