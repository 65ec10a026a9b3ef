//! What a catalog search is aimed at. What it excludes does not count.

use hedgerow_model::{Confidence, Intent, Namespace, TableName, Target};

use super::{Entries, urns};
use crate::base::{is_name_char, tail};

/// Each word costs a look-up, and a longer search is a sentence that is aimed at no one.
const MOST_PLAIN_WORDS: usize = 8;

impl Entries<'_, '_> {
    /// Search text, in which names count as well as URNs.
    pub(crate) fn query(&mut self, text: &str) {
        self.scan(text.trim_start().trim_start_matches("/q "), true);
    }

    /// Conditions, as SQL-like text or as JSON.
    pub(crate) fn filter(&mut self, text: &str) {
        self.scan(text, false);
    }

    fn scan(&mut self, text: &str, names_count: bool) {
        let mut urns = urns(text).into_iter().peekable();
        // Whether each open bracket is negated, and whether the condition in hand is.
        let (mut groups, mut negated, mut at, mut words) = (Vec::new(), false, 0, 0);
        while let Some(c) = tail(text, at).chars().next() {
            let rest = tail(text, at);
            let excluded = negated != groups.last().copied().unwrap_or(false);
            if let Some((start, urn)) = urns.next_if(|(start, _)| *start <= at) {
                if !excluded {
                    self.urn(urn, Intent::Search);
                }
                at = start + urn.len();
                negated &= !names_count;
                continue;
            }
            let word =
                rest.split(|c| !is_name_char(c) && !".-*".contains(c)).next().unwrap_or_default();
            let is = |keyword| word.eq_ignore_ascii_case(keyword);
            match c {
                '(' | '[' | '{' => {
                    groups.push(excluded);
                    negated = false;
                }
                ')' | ']' | '}' => {
                    groups.pop();
                    negated = false;
                }
                '!' => negated = !negated,
                '<' if rest.starts_with("<>") => negated = !negated,
                _ if is("-") || is("not") => negated = !negated,
                _ if is("and") || is("or") => negated = false,
                _ if names_count && !word.is_empty() => {
                    let is_field = tail(rest, word.len()).starts_with(':');
                    let name = word.trim_matches('.').trim_start_matches('*');
                    if !excluded && !is_field && name.starts_with(char::is_alphabetic) {
                        words += 1;
                        self.word(name, words <= MOST_PLAIN_WORDS);
                    }
                    negated = is_field && (negated || c == '-');
                }
                _ => {}
            }
            at += word.len().max(c.len_utf8());
        }
    }

    /// A word counts only if the catalog has a table or a database of that name.
    fn word(&mut self, word: &str, plain_counts: bool) {
        let name = word.trim_end_matches(['*', '.', '_', '-']).to_lowercase();
        let database = |name| Target::Namespace(Namespace { database: Some(name), schema: None });
        let table = Target::Table(TableName::dotted(&name));
        let readings = match () {
            () if name.contains("..") || name.len() < 3 => Vec::new(),
            () if name.contains('.') => vec![Target::Table(TableName::dotted(word))],
            () if name.contains(['_', '-']) => vec![table, database(name)],
            // A client's name is rarely a database's without the environment after it.
            () if plain_counts => {
                ["", "_prod", "-prod"].map(|ending| database(format!("{name}{ending}"))).into()
            }
            () => Vec::new(),
        };
        for target in readings {
            self.touch(target, word, Intent::Search, Confidence::Low);
        }
    }
}
