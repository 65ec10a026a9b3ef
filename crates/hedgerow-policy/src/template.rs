//! A rule's text, with its placeholders.

use hedgerow_model::text::{clip, escape_controls};

use crate::PolicyError;
use crate::error::Place;
use crate::facts::Facts;
use crate::field::{Field, Value};

const LONGEST_VALUE: usize = 1_000;
const MOST_ITEMS: usize = 12;
const PROBABLY: &str = "probably";

type Filler = fn(&Facts<'_>) -> String;

/// The placeholders that are not fields.
const EXTRAS: [(&str, Filler); 14] = [
    (PROBABLY, |facts| {
        facts.asset().and_then(|it| it.inferred_from()).map_or("", |_| "probably ").into()
    }),
    ("asset.raw", |facts| facts.touch.map_or_else(String::new, |(_, touch)| touch.raw.clone())),
    ("active_client", |facts| shown(&facts.value(Field::ActiveClient))),
    ("active_domain", |facts| shown(&facts.value(Field::ActiveDomain))),
    ("matched_tags", |facts| listed(facts.matched_tags())),
    ("matched_terms", |facts| listed(facts.matched_terms())),
    ("matched_labels", |facts| {
        listed(facts.matched_tags().into_iter().chain(facts.matched_terms()))
    }),
    ("matched_columns", |facts| listed(facts.sensitive_columns())),
    ("downstream_critical", |facts| {
        let paths = facts.critical_paths().unwrap_or_default();
        listed(paths.iter().filter_map(|path| path.0.last()).map(|step| &step.name))
    }),
    ("downstream_critical_count", |facts| shown(&facts.value(Field::CriticalCount))),
    ("sensitivity", |facts| {
        match facts.sensitivity().filter(|_| facts.asset().is_some_and(|it| it.is_inferred())) {
            Some(why) => why.to_owned(),
            None => format!(
                "is marked {}",
                listed(facts.matched_tags().into_iter().chain(facts.matched_terms()))
            ),
        }
    }),
    ("server", |facts| {
        facts
            .placement
            .and_then(|it| it.address.as_ref())
            .map(|it| it.server().to_string())
            .unwrap_or_default()
    }),
    ("paths", |facts| listed(facts.paths())),
    ("cause", |facts| facts.cause().to_owned()),
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Template(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Field(Field),
    Extra(&'static str, Filler),
}

impl Template {
    /// Braces around anything but a single name are plain text.
    pub(crate) fn compile(text: &str, place: Place) -> Result<Self, PolicyError> {
        let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '-');
        let mut parts = text.trim().split('{');
        let mut pieces = vec![Piece::Text(parts.next().unwrap_or_default().to_owned())];
        for part in parts {
            match part.split_once('}') {
                Some((name, rest)) if !name.is_empty() && name.chars().all(is_name) => {
                    pieces.extend([Piece::placeholder(name, place)?, Piece::Text(rest.to_owned())]);
                }
                _ => pieces.push(Piece::Text(format!("{{{part}"))),
            }
        }
        Ok(Self(pieces))
    }

    pub(crate) fn plain(text: &str) -> Self {
        Self(vec![Piece::Text(text.to_owned())])
    }

    pub(crate) fn render(&self, facts: &Facts<'_>) -> String {
        let filled = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Field(field) => safe(&shown(&facts.value(*field))),
            Piece::Extra(_, fill) => safe(&fill(facts)),
        });
        filled.collect()
    }

    pub(crate) fn says_probably(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Extra(PROBABLY, _)))
    }

    pub(crate) fn uses_lineage(&self) -> bool {
        self.0.iter().any(|piece| match piece {
            Piece::Text(_) => false,
            Piece::Field(field) => *field == Field::CriticalCount,
            Piece::Extra(name, _) => name.starts_with("downstream_"),
        })
    }
}

impl Piece {
    fn placeholder(name: &str, place: Place) -> Result<Self, PolicyError> {
        let extra = EXTRAS.into_iter().find(|(extra, _)| *extra == name);
        let piece = extra.map(|(name, fill)| Self::Extra(name, fill));
        piece.or_else(|| Field::named(name).map(Self::Field)).ok_or_else(|| {
            let names = [Field::names(), EXTRAS.map(|(name, _)| name).to_vec()].concat();
            place.unknown("placeholder", name, &names)
        })
    }
}

pub(crate) fn safe(value: &str) -> String {
    escape_controls(&clip(value, LONGEST_VALUE)).into_owned()
}

fn shown(value: &Value<'_>) -> String {
    match value {
        Value::Inapplicable | Value::Unknown => "unknown".to_owned(),
        Value::Flag(flag) => flag.to_string(),
        Value::Number(number) => number.to_string(),
        Value::Text(text) => text.to_string(),
        Value::List(items) => listed(items),
    }
}

pub(crate) fn listed(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    let first: Vec<&str> = items.iter().take(MOST_ITEMS).map(AsRef::as_ref).collect();
    match items.len() - first.len() {
        0 if first.is_empty() => "none".to_owned(),
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}
