//! Which tags and terms say that something holds personal data.

use std::collections::HashMap;

use hedgerow_model::{Asset, Inventory, Label, LookupError, Urn};
use hedgerow_pii::says_personal;

use crate::Profile;

/// Asks the catalog for each label's name at most once.
pub(crate) struct Labels<'a> {
    inventory: &'a dyn Inventory,
    by_name: HashMap<Urn, Result<Option<bool>, LookupError>>,
}

impl<'a> Labels<'a> {
    pub(crate) fn new(inventory: &'a dyn Inventory) -> Self {
        Self { inventory, by_name: HashMap::new() }
    }

    /// Whether a label is, or is a kind of, a configured one. Names also count, as they do for the
    /// guard, unless the profile says which label personal data must have.
    pub(crate) fn classify<'l>(
        &mut self,
        labels: impl Iterator<Item = &'l Label>,
        profile: &Profile,
        asset: &Asset,
    ) -> Result<bool, LookupError> {
        let (configured, mut answer) = (profile.pii_labels(asset), Ok(false));
        for label in labels {
            if label.meanings().any(|urn| configured.contains(&urn)) {
                return Ok(true);
            } else if profile.requires_a_pii_label(asset) {
                continue;
            }
            let known = label.first_answer(says_personal).map(|(_, is_personal)| Ok(is_personal));
            let mut unnamed = label.meanings().filter(|urn| !label.names.contains_key(urn));
            match known.or_else(|| unnamed.find_map(|urn| self.named(urn).transpose())) {
                Some(Ok(true)) => return Ok(true),
                Some(Err(cause)) => answer = Err(cause),
                Some(Ok(false)) | None => {}
            }
        }
        answer
    }

    /// A label made in DataHub's interface has a random id, and not every route gives its name.
    fn named(&mut self, urn: &Urn) -> Result<Option<bool>, LookupError> {
        let read = || {
            (self.inventory.entity(urn).answers().map_err(Clone::clone))
                .map(|found| found.iter().find_map(|label| says_personal(&label.name)))
        };
        self.by_name.entry(urn.clone()).or_insert_with(read).clone()
    }
}
