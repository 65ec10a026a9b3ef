//! Which tag or term a display name means. The server gives a column's labels by name alone.

use std::collections::HashMap;

use hedgerow_model::{LookupError, Urn};

use super::{Route, text};

/// A kind of label, and the keys under which a field lists it.
pub(super) struct Labelling {
    entity_type: &'static str,
    pub ingested: &'static str,
    pub edited: &'static str,
}

pub(super) const TAGS: Labelling =
    Labelling { entity_type: "tag", ingested: "/tags", edited: "/editedTags" };
pub(super) const TERMS: Labelling = Labelling {
    entity_type: "glossaryTerm",
    ingested: "/glossaryTerms",
    edited: "/editedGlossaryTerms",
};

/// By entity type and name.
pub(super) type Names = HashMap<(&'static str, String), Vec<Urn>>;

impl Route {
    /// The one label that has this name. The names are read once in a run.
    pub(super) fn label_named(&self, kind: &Labelling, name: &str) -> Result<&Urn, LookupError> {
        let names = self.names.get_or_init(|| self.read_names()).as_ref().map_err(Clone::clone)?;
        let bearers =
            names.get(&(kind.entity_type, name.to_owned())).map_or(&[][..], Vec::as_slice);
        match bearers {
            [urn] => Ok(urn),
            _ => Err(LookupError::new(format!(
                "the MCP server gives a {} only as `{name}`, and search finds {} of that name",
                kind.entity_type,
                bearers.len()
            ))),
        }
    }

    fn read_names(&self) -> Result<Names, LookupError> {
        let mut names = Names::default();
        for Labelling { entity_type, .. } in [TAGS, TERMS] {
            let (urns, outcome) = self.search(entity_type);
            outcome?;
            for (urn, label) in self.fetch_all(&urns) {
                if let Some(name) = label?.as_ref().and_then(|it| text(it, "/properties/name")) {
                    names.entry((entity_type, name.to_owned())).or_default().push(urn.clone());
                }
            }
        }
        Ok(names)
    }
}
