//! What a table's rows are about, from its name and its columns.

use crate::terms::{Term, terms};
use crate::vocabulary::{Need, Role};

/// Whose data a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    Person,
    /// Something of a person's, such as an order or a visit.
    Personal,
    /// A firm or a place.
    Place,
    Thing,
    Unknown,
}

impl Owner {
    pub(crate) fn named_by(term: &Term) -> Option<Self> {
        let roles = [
            (Role::Person, Self::Person),
            (Role::Personal, Self::Personal),
            (Role::Place, Self::Place),
            (Role::Thing, Self::Thing),
        ];
        roles.into_iter().find(|(role, _)| term.meaning.is(*role)).map(|(_, owner)| owner)
    }
}

pub(crate) struct Table {
    pub(crate) owner: Owner,
    /// What shows that the rows concern people; empty if nothing does.
    pub(crate) evidence: String,
    pub(crate) is_clinical: bool,
    /// The last word of the table's name that says what its rows are.
    pub(crate) head: Option<Term>,
    /// A first word that most columns share, such as `cst` or `ca`.
    pub(crate) prefix: Option<String>,
}

impl Table {
    pub(crate) fn read(name: &str, columns: &[Vec<Term>]) -> Self {
        let mut words = terms(own_name(name));
        words.retain(|term| {
            !term.meaning.is_any(&[Role::Layer, Role::Filler, Role::Carrier]) && term.text.len() > 1
        });
        let (owner, evidence) = owner(&words, columns);
        let keys = columns.iter().filter_map(|column| key_of_person(column));
        let is_clinical = words.iter().chain(keys).any(|term| term.meaning.is(Role::Clinical));
        Self { owner, evidence, is_clinical, head: words.pop(), prefix: shared_prefix(columns) }
    }
}

/// The name without its database, schema, folder or file extension.
fn own_name(name: &str) -> &str {
    const EXTENSIONS: [&str; 8] = ["", "csv", "tsv", "json", "jsonl", "parquet", "avro", "gz"];
    name.rsplit(['.', '/']).find(|part| !EXTENSIONS.contains(part)).unwrap_or(name)
}

fn owner(words: &[Term], columns: &[Vec<Term>]) -> (Owner, String) {
    let by_name = |term: &Term| format!("the table's name has \"{}\"", term.text);
    let by_column = |term: &Term| format!("the table has a column for \"{}\"", term.text);
    let kind = |term: &Term| term.meaning.sign.map(|(category, _)| category.name);
    // A school has a `gender` and a head with a surname, but only a person has a trait and a birth or a passport too.
    let all_traits = || columns.iter().filter_map(|column| trait_of_person(column));
    if let Some(term) =
        all_traits().find(|term| matches!(kind(term), Some("birth" | "government_id")))
        && all_traits().any(|other| kind(other) != kind(term))
    {
        return (Owner::Person, by_column(term));
    }
    let one_trait = all_traits().next();
    let named = words.iter().rev().find_map(|term| Some((Owner::named_by(term)?, term)));
    let person = words.iter().find(|term| term.meaning.is(Role::Person));
    let is_head = |term: &Term| {
        words.last().is_some_and(|last| last.text == term.text || last.meaning.is_sign_of("name"))
    };
    let key = || columns.iter().find_map(|column| key_of_person(column));
    let has_bare = |name| {
        columns
            .iter()
            .any(|column| matches!(column.as_slice(), [term] if term.meaning.is_sign_of(name)))
    };
    match (named, person) {
        // Romance languages put the head first: `tipo_cliente` lists kinds, not customers.
        (Some((Owner::Person, term)), _)
            if is_head(term) && !words.iter().any(|term| term.meaning.is(Role::About)) =>
        {
            (Owner::Person, by_name(term))
        }
        (_, Some(term)) if one_trait.is_some() => (Owner::Person, by_name(term)),
        (Some((Owner::Place, term)), _) if person.is_none() || is_head(term) => {
            (Owner::Place, String::new())
        }
        (_, Some(term)) | (Some((Owner::Personal, term)), _) => (Owner::Personal, by_name(term)),
        (Some((Owner::Thing, term)), _) if is_head(term) && key().is_none() => {
            (Owner::Thing, String::new())
        }
        _ => match (one_trait, key()) {
            (Some(term), _) if kind(term) != Some("credential") => (Owner::Person, by_column(term)),
            (_, Some(term)) => (Owner::Personal, by_column(term)),
            _ if columns.iter().flatten().any(|term| term.meaning.is(Role::Landmark)) => {
                (Owner::Place, String::new())
            }
            // With no sign of a person, what has a name and an address is most often a place.
            _ if has_bare("name") && has_bare("address") => (Owner::Place, String::new()),
            _ => (Owner::Unknown, String::new()),
        },
    }
}

/// A term such as `surname` or `birth date`, if the column gives it no other owner than the row.
fn trait_of_person(column: &[Term]) -> Option<&Term> {
    if column.iter().any(|term| term.segment > 0 || Owner::named_by(term).is_some()) {
        return None;
    }
    column.last().filter(|term| term.meaning.sign.is_some_and(|(_, need)| need == Need::Sure))
}

/// The person in `customer_id`, `id_cliente` or a bare `patient`.
fn key_of_person(column: &[Term]) -> Option<&Term> {
    let is_key =
        |term: &Term| ["id", "key", "sk", "uuid", "nr", "no"].contains(&term.text.as_str());
    let person = match column {
        [person] => person,
        [.., person, key] | [key, person] if is_key(key) => person,
        _ => return None,
    };
    person.meaning.is(Role::Person).then_some(person)
}

fn shared_prefix(columns: &[Vec<Term>]) -> Option<String> {
    let prefix = &columns.get(columns.len() / 2)?.first()?.text;
    let sharing = columns
        .iter()
        .filter(|column| matches!(column.as_slice(), [first, _, ..] if first.text == *prefix));
    (columns.len() > 2 && sharing.count() * 3 > columns.len() * 2).then(|| prefix.clone())
}
