//! A YAML tree that remembers where each key and value is.
//!
//! Settings files may hold tokens, so errors are made from places and never quote a value.

use std::fmt;
use std::path::Path;

use hedgerow_model::text::unseen_space;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Location, Spanned, UserMessageFormatter};

use crate::WorkspaceError;

pub(crate) type Field = (Spanned<String>, Spanned<Node>);

pub(crate) enum Node {
    Null,
    Flag(bool),
    Integer(u64),
    Text(String),
    List(Vec<Spanned<Node>>),
    Map(Vec<Field>),
    /// A scalar of a type that no setting has.
    Other,
}

impl Node {
    /// `None` unless it is a mapping, or was left blank.
    pub(crate) fn fields(&self) -> Option<&[Field]> {
        match self {
            Self::Map(fields) => Some(fields),
            Self::Null => Some(&[]),
            _ => None,
        }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Spanned<Self>> {
        self.fields()?.iter().find(|(name, _)| name.value == key).map(|(_, value)| value)
    }
}

pub(crate) fn parse(file: &Path, text: &str) -> Result<Node, WorkspaceError> {
    let tree: Result<Option<Node>, _> = serde_saphyr::from_str(text);
    tree.map(|node| node.unwrap_or(Node::Null)).map_err(|error| {
        let rendered = error.without_snippet().render_with_formatter(&UserMessageFormatter);
        let message = rendered.rsplit_once(" at line ").map_or(&*rendered, |(cause, _)| cause);
        let place = error.location().map(place);
        let help = place.and_then(|(line, _)| unseen_space(text, line));
        WorkspaceError { place, help, ..WorkspaceError::new(file, message) }
    })
}

pub(crate) fn fault<T>(file: &Path, at: &Spanned<T>, message: impl Into<String>) -> WorkspaceError {
    WorkspaceError { place: Some(place(at.referenced)), ..WorkspaceError::new(file, message) }
}

fn place(location: Location) -> (u64, u64) {
    (location.line(), location.column())
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Node, E> {
        Ok(Node::Flag(flag))
    }

    fn visit_f64<E>(self, _: f64) -> Result<Node, E> {
        Ok(Node::Other)
    }

    fn visit_i64<E>(self, number: i64) -> Result<Node, E> {
        Ok(u64::try_from(number).map_or(Node::Other, Node::Integer))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node, E> {
        Ok(Node::Integer(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Node, A::Error> {
        let fields = std::iter::from_fn(|| fields.next_entry().transpose());
        fields.collect::<Result<_, _>>().map(Node::Map)
    }
}
