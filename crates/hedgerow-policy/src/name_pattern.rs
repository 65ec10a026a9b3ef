//! The policy's patterns over datasets. Only a catalog can show that one matches nothing.

use hedgerow_model::{NameFilter, Urn};
use regex_lite::Regex;

use crate::Policy;
use crate::condition::as_written;
use crate::field::Field;

pub struct NamePattern<'a> {
    /// The rule that has it. `None` for one under `environments`.
    pub rule_id: Option<&'a str>,
    regex: &'a Regex,
}

impl Policy {
    pub fn name_patterns(&self) -> Vec<NamePattern<'_>> {
        let of_corrections =
            self.corrections.iter().map(|(regex, _)| NamePattern { rule_id: None, regex });
        let of_rules = self.own_rules.iter().filter(|rule| rule.enabled).flat_map(|rule| {
            let on_names = rule.conditions.iter().filter(|it| it.field == Field::Name);
            on_names
                .filter_map(|it| Some(NamePattern { rule_id: Some(&rule.id), regex: it.regex()? }))
        });
        of_corrections.chain(of_rules).collect()
    }
}

impl NamePattern<'_> {
    pub fn text(&self) -> &str {
        as_written(self.regex)
    }

    /// Lower-cased text that begins every name that it matches. It may be empty.
    pub fn start(&self) -> String {
        let names =
            NameFilter { allow: Some(vec![self.text().to_owned()]), ..NameFilter::default() };
        names.starts().unwrap_or_default().concat()
    }

    pub fn matches(&self, dataset: &Urn) -> bool {
        self.regex.is_match(dataset.short_name())
    }
}
