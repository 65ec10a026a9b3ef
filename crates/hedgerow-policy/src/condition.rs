//! The ten operators: checked against a field's type at load, and applied to its value later.

use std::borrow::Cow;

use hedgerow_model::Urn;
use regex_lite::{Regex, RegexBuilder};

use crate::error::Place;
use crate::field::{Field, Type, Value};
use crate::format::{At, Operand, TestsFile};
use crate::spelling::{plain, urn_of_type};
use crate::{Policy, PolicyError};

const LISTS: [&str; 5] = [
    "$allowed_domains",
    "$allowed_environments",
    "$sensitive_tags",
    "$protected_terms",
    "$critical_downstream",
];

#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub field: Field,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    Flag(bool),
    /// Some text of the value is among the items, or none is.
    Overlaps {
        items: Vec<Item>,
        wanted: bool,
    },
    Among {
        numbers: Vec<u64>,
        wanted: bool,
    },
    Matches(Regex),
    AtLeast(u64),
    AtMost(u64),
    Exists(bool),
}

#[derive(Clone, Debug)]
enum Item {
    Text(String),
    /// One of [`LISTS`].
    List(&'static str),
}

impl Condition {
    pub(crate) fn compile(name: &At<String>, tests: &TestsFile) -> Result<Vec<Self>, PolicyError> {
        let field = Field::parse(name)?;
        let operands = [
            ("equals", &tests.equals),
            ("not_equals", &tests.not_equals),
            ("in", &tests.among),
            ("not_in", &tests.not_in),
            ("intersects", &tests.intersects),
            ("not_intersects", &tests.not_intersects),
            ("matches", &tests.matches),
            ("gte", &tests.gte),
            ("lte", &tests.lte),
            ("exists", &tests.exists),
        ];
        let mut conditions = Vec::new();
        for (operator, operand) in operands {
            if let Some(operand) = operand {
                conditions.push(Self { field, test: Test::compile(field, operator, operand)? });
            }
        }
        if conditions.is_empty() {
            let error = name.place.error(format!("`{}` has no operator", field.name()));
            return Err(error.help(operators_help(field)));
        }
        Ok(conditions)
    }

    /// What it looks for, if it is an `equals`, an `in` or an `intersects`.
    fn wanted(&self) -> &[Item] {
        match &self.test {
            Test::Overlaps { items, wanted: true } => items,
            _ => &[],
        }
    }

    pub(crate) fn wanted_texts(&self) -> Vec<&str> {
        let texts = self.wanted().iter().filter_map(|item| match item {
            Item::Text(text) => Some(text.as_str()),
            Item::List(_) => None,
        });
        texts.collect()
    }

    /// Every text that it holds for, if they are all written out.
    pub(crate) fn only_texts(&self) -> Option<Vec<&str>> {
        Some(self.wanted_texts()).filter(|all| !all.is_empty() && all.len() == self.wanted().len())
    }

    /// The list that it looks in, if that is all it looks in and the policy leaves it empty.
    pub(crate) fn empty_list(&self, policy: &Policy) -> Option<&'static str> {
        let [Item::List(name)] = self.wanted() else { return None };
        let no_environment = || policy.allowed_environments.as_ref().is_none_or(Vec::is_empty);
        urns_named(name, policy).map_or_else(no_environment, <[Urn]>::is_empty).then_some(name)
    }

    pub(crate) fn regex(&self) -> Option<&Regex> {
        let Test::Matches(anchored) = &self.test else { return None };
        Some(anchored)
    }

    pub(crate) fn numbers(&self) -> Vec<u64> {
        match &self.test {
            Test::Among { numbers, .. } => numbers.clone(),
            Test::AtLeast(bound) | Test::AtMost(bound) => vec![*bound],
            _ => Vec::new(),
        }
    }

    pub(crate) fn holds(&self, value: &Value<'_>, policy: &Policy) -> bool {
        match (&self.test, value) {
            (_, Value::Inapplicable) => false,
            (test, Value::Unknown) => matches!(test, Test::Exists(false)),
            (Test::Flag(wanted), Value::Flag(flag)) => flag == wanted,
            (Test::Among { numbers, wanted }, Value::Number(it)) => numbers.contains(it) == *wanted,
            (Test::AtLeast(bound), Value::Number(number)) => number >= bound,
            (Test::AtMost(bound), Value::Number(number)) => number <= bound,
            (test, Value::Flag(_) | Value::Number(_)) => matches!(test, Test::Exists(true)),
            (test, Value::Text(text)) => test.holds_for_texts(std::slice::from_ref(text), policy),
            (test, Value::List(texts)) => test.holds_for_texts(texts, policy),
        }
    }
}

impl Test {
    fn compile(field: Field, operator: &str, operand: &At<Operand>) -> Result<Self, PolicyError> {
        let (kind, place) = (field.value_type(), operand.place);
        if !operators(kind).contains(&operator) {
            let (name, kind) = (field.name(), kind.describe());
            let error = place.error(format!("`{operator}` does not fit `{name}`, which is {kind}"));
            return Err(error.help(operators_help(field)));
        }
        let wanted = !operator.starts_with("not_");
        let needs = |what: &str| Err(place.error(format!("`{operator}` needs {what} here")));
        let overlaps = |texts: &[String]| {
            let items = texts.iter().map(|text| Item::compile(text, field, place));
            Ok(Self::Overlaps { items: items.collect::<Result<_, _>>()?, wanted })
        };
        match (operator.trim_start_matches("not_"), kind, &operand.value) {
            ("exists", _, Operand::Flag(flag)) => Ok(Self::Exists(*flag)),
            (_, Type::Flag, Operand::Flag(flag)) => Ok(Self::Flag(*flag == wanted)),
            ("exists", ..) | (_, Type::Flag, _) => needs("true or false"),
            ("gte", _, Operand::Number(number)) => Ok(Self::AtLeast(*number)),
            ("lte", _, Operand::Number(number)) => Ok(Self::AtMost(*number)),
            (_, Type::Number, Operand::Number(number)) => {
                Ok(Self::Among { numbers: vec![*number], wanted })
            }
            ("in", Type::Number, Operand::List(texts)) => {
                match texts.iter().map(|text| text.parse()).collect() {
                    Ok(numbers) => Ok(Self::Among { numbers, wanted }),
                    Err(_) => needs("a list of whole numbers"),
                }
            }
            (_, Type::Number, _) => needs("a whole number"),
            ("matches", _, Operand::Text(pattern)) => {
                whole_match(pattern, place).map(Self::Matches)
            }
            ("equals", _, Operand::Text(text)) if text.starts_with('$') => {
                needs("one value").map_err(|error| error.help("use `in` with a list"))
            }
            (_, _, Operand::Text(text)) => overlaps(std::slice::from_ref(text)),
            ("equals" | "matches", ..) => needs("text"),
            (_, _, Operand::List(texts)) if !texts.is_empty() => overlaps(texts),
            _ => needs("a list with something in it"),
        }
    }

    fn holds_for_texts(&self, texts: &[Cow<'_, str>], policy: &Policy) -> bool {
        match self {
            Self::Overlaps { items, wanted } => {
                let listed = |text: &str| items.iter().any(|item| item.is(text, policy));
                texts.iter().any(|text| listed(text)) == *wanted
            }
            Self::Matches(pattern) => texts.iter().any(|text| pattern.is_match(text)),
            Self::Exists(wanted) => texts.iter().any(|text| !text.is_empty()) == *wanted,
            _ => false,
        }
    }
}

impl Item {
    fn compile(text: &str, field: Field, place: Place) -> Result<Self, PolicyError> {
        let text = plain(text, place)?;
        if text.starts_with('$') {
            let list = LISTS.into_iter().find(|list| *list == text);
            let list = list.ok_or_else(|| place.unknown("list", text, &LISTS))?;
            if !fits(list, field) {
                let message = format!("`{}` is never in {list}", field.name());
                return Err(place.error(message).help("compare it with a list of its own kind"));
            }
            return Ok(Self::List(list));
        }
        check_word(text, field.value_type(), place)?;
        if let Some(entity_type) = field.urn_type() {
            urn_of_type(&At { value: text.to_owned(), place }, entity_type)?;
        }
        Ok(Self::Text(text.to_owned()))
    }

    fn is(&self, text: &str, policy: &Policy) -> bool {
        match self {
            Self::Text(own) => own.eq_ignore_ascii_case(text),
            Self::List(name) => match urns_named(name, policy) {
                Some(urns) => urns.iter().any(|urn| urn.as_str().eq_ignore_ascii_case(text)),
                None => policy.lists_environment(text),
            },
        }
    }
}

/// `None` for the one list that holds no URNs.
fn urns_named<'a>(list: &str, policy: &'a Policy) -> Option<&'a [Urn]> {
    match list {
        "$allowed_domains" => Some(&policy.allowed_domains),
        "$sensitive_tags" => Some(&policy.sensitive_tags),
        "$protected_terms" => Some(&policy.protected_terms),
        "$critical_downstream" => Some(&policy.critical_downstream),
        _ => None,
    }
}

fn fits(list: &str, field: Field) -> bool {
    let holds = |entity_type| field == Field::Urn || field.urn_type() == Some(Some(entity_type));
    match list {
        "$allowed_domains" => holds("domain"),
        "$sensitive_tags" => holds("tag"),
        "$protected_terms" => holds("glossaryTerm"),
        "$critical_downstream" => field == Field::Urn,
        _ => matches!(field, Field::Environment | Field::AllowedEnvironments),
    }
}

/// A misspelt word would never match, and so would quietly switch its rule off.
pub(crate) fn check_word(text: &str, kind: Type, place: Place) -> Result<(), PolicyError> {
    match kind {
        Type::Word(words) | Type::Words(words)
            if !words.iter().any(|word| word.eq_ignore_ascii_case(text)) =>
        {
            Err(place.unknown("value", text, words))
        }
        _ => Ok(()),
    }
}

/// Compiles a pattern that must match a whole value, in any letter case and in linear time.
pub(crate) fn whole_match(pattern: &str, place: Place) -> Result<Regex, PolicyError> {
    let pattern = plain(pattern, place)?;
    // Alone first, so that `a)|(b` cannot escape the anchors.
    Regex::new(pattern)
        .and_then(|_| {
            RegexBuilder::new(&format!("^(?:{pattern})$"))
                .case_insensitive(true)
                .dot_matches_new_line(true)
                .build()
        })
        .map_err(|cause| place.error(format!("`{pattern}` is not a regular expression: {cause}")))
}

/// The pattern that [`whole_match`] was given.
pub(crate) fn as_written(anchored: &Regex) -> &str {
    let text = anchored.as_str();
    text.strip_prefix("^(?:").and_then(|rest| rest.strip_suffix(")$")).unwrap_or(text)
}

fn operators(kind: Type) -> &'static [&'static str] {
    match kind {
        Type::Flag => &["equals", "not_equals", "exists"],
        Type::Number => &["equals", "not_equals", "in", "not_in", "gte", "lte", "exists"],
        Type::Text | Type::Word(_) => {
            &["equals", "not_equals", "in", "not_in", "matches", "exists"]
        }
        Type::List => &["intersects", "not_intersects", "matches", "exists"],
        Type::Words(_) => {
            &["intersects", "not_intersects", "equals", "not_equals", "in", "not_in", "exists"]
        }
    }
}

fn operators_help(field: Field) -> String {
    format!("use one of: {}", operators(field.value_type()).join(", "))
}
