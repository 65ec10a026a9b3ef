//! Which tags and terms say that something holds personal data.

use std::collections::HashMap;

use hedgerow_model::{Inventory, Label, LookupError, Urn};

/// Asks the catalog for each label's name at most once.
pub(super) struct Labels<'a> {
    inventory: &'a dyn Inventory,
    by_name: HashMap<Urn, Result<Option<bool>, LookupError>>,
}

impl<'a> Labels<'a> {
    pub(super) fn new(inventory: &'a dyn Inventory) -> Self {
        Self { inventory, by_name: HashMap::new() }
    }

    /// Whether a label is, or is a kind of, a configured one. With none configured, names decide.
    pub(super) fn classify<'l>(
        &mut self,
        labels: impl Iterator<Item = &'l Label>,
        configured: &[&Urn],
    ) -> Result<bool, LookupError> {
        if !configured.is_empty() {
            return Ok(labels.flat_map(Label::meanings).any(|urn| configured.contains(&urn)));
        }
        let mut answer = Ok(false);
        for label in labels {
            match label.meanings().find_map(|urn| self.says(urn).transpose()) {
                Some(Ok(true)) => return Ok(true),
                Some(Err(cause)) => answer = Err(cause),
                Some(Ok(false)) | None => {}
            }
        }
        answer
    }

    /// A label made in DataHub's interface has a random id, so its name has to be read.
    fn says(&mut self, urn: &Urn) -> Result<Option<bool>, LookupError> {
        let read = || match says_personal(&urn.id().replace("%20", " ")) {
            None => (self.inventory.entity(urn).answers().map_err(Clone::clone))
                .map(|found| found.iter().find_map(|label| says_personal(&label.name))),
            answer => Ok(answer),
        };
        self.by_name.entry(urn.clone()).or_insert_with(read).clone()
    }
}

/// `None` if the name does not speak of personal data, and `false` if it rules it out.
fn says_personal(name: &str) -> Option<bool> {
    const NEGATIONS: [&str; 7] = ["non", "not", "no", "none", "without", "free", "false"];
    const SUBJECTS: [&str; 4] = ["pii", "personaldata", "personalinfo", "personallyidentif"];
    let words = words(name);
    let begins_subject = |at: usize| {
        let pair = words.iter().skip(at).take(2).map(String::as_str).collect::<String>();
        SUBJECTS.iter().any(|subject| pair.starts_with(subject))
    };
    let is_negated = words.iter().any(|word| NEGATIONS.contains(&word.as_str()));
    (0..words.len()).any(begins_subject).then_some(!is_negated)
}

fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if c.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|it| !it.is_empty())
        .map(Into::into)
        .collect()
}
