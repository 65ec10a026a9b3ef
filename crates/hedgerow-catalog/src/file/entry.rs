//! What a record comes to, whatever its form.

use hedgerow_model::Urn;
use serde::Deserialize;

use crate::aspects::{Aspects, PackedSchema, Patch};

#[derive(Debug)]
pub(crate) enum Entry {
    Change(Change),
    /// An old record of usage, which is about no aspect.
    Usage,
    /// What makes a file a fixture, as JSON.
    Stamp(String),
}

#[derive(Debug)]
pub(crate) struct Change {
    pub urn: Urn,
    pub kind: ChangeType,
    pub subject: Subject,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum ChangeType {
    #[default]
    Upsert,
    Update,
    Restate,
    /// Only if the aspect does not exist yet.
    Create,
    /// Only if the entity does not exist yet.
    CreateEntity,
    Patch,
    Delete,
}

#[derive(Debug)]
pub(crate) enum Subject {
    /// The entity as a whole, which its key aspect also stands for.
    Entity,
    Unused(String),
    Aspect(&'static str, Content),
}

#[derive(Debug)]
pub(crate) enum Content {
    Deleted,
    /// Only the aspect concerned is set.
    Whole(Box<Aspects>),
    Schema(PackedSchema),
    Patch(Patch),
}

impl Subject {
    /// `content` is called only for an aspect that we use.
    pub(super) fn named<E>(
        name: Option<&str>,
        content: impl FnOnce(&'static str) -> Result<Content, E>,
    ) -> Result<Self, E> {
        let Some(name) = name.filter(|name| !name.ends_with("Key")) else {
            return Ok(Self::Entity);
        };
        // Skipping `GlobalTags` as unknown would lose its tags.
        match Aspects::NAMES.iter().find(|it| it.eq_ignore_ascii_case(name)) {
            Some(name) => Ok(Self::Aspect(name, content(name)?)),
            None => Ok(Self::Unused(name.to_owned())),
        }
    }
}

impl Content {
    /// A schema is packed at once, so that its many small parts never cross to another thread.
    pub(super) fn parse(name: &str, json: &str) -> serde_json::Result<Self> {
        let mut aspects = Box::<Aspects>::default();
        aspects.set(name, json)?;
        match aspects.schema.take() {
            Some(schema) => PackedSchema::of(&schema).map(Self::Schema),
            None => Ok(Self::Whole(aspects)),
        }
    }
}

/// A snapshot names an aspect's class, such as `com.linkedin.pegasus2avro.common.GlobalTags`.
pub(super) fn aspect_name(class: &str) -> String {
    let class = class.rsplit('.').next().unwrap_or(class);
    let capitals = if class.starts_with("ML") { 2 } else { 1 };
    let lower = |(at, c): (usize, char)| if at < capitals { c.to_ascii_lowercase() } else { c };
    class.chars().enumerate().map(lower).collect()
}
