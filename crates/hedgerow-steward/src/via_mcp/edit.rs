//! The server's mutating tools as an editor.

use hedgerow_catalog::plain_field_path;
use hedgerow_model::{Approval, Change, Editor, LookupError, Slot, SlotState, Urn, WriteError};
use serde_json::{Value, json};

use super::names::{Labelling, TAGS, TERMS};
use super::read::asset_of;
use super::{Route, list, text};

const NO_VERSION: &str = "unknown (MCP)";

impl Editor for Route {
    fn read(&self, urn: &Urn, slot: &Slot) -> Result<SlotState, LookupError> {
        self.slot(urn, slot).map(|(state, _)| state)
    }

    fn write(&self, approval: Approval) -> Result<String, WriteError> {
        let (urn, Change { slot, before, after: values, .. }) = approval.parts();
        let added: Vec<&String> = values.iter().filter(|it| !before.values.contains(it)).collect();
        let removed: Vec<&String> =
            before.values.iter().filter(|it| !values.contains(it)).collect();
        added.iter().try_for_each(|value| self.check_readable(slot, value)).map_err(refused)?;
        // The tools take no version, so this read is as near to a conditional write as they come.
        let (now, path) = self.slot(urn, slot).map_err(refused)?;
        if now != *before {
            return Err(WriteError::Changed);
        }
        let (verb, changed) = if added.is_empty() { ("remove", &removed) } else { ("add", &added) };
        let (tool, arguments) = match (slot, values.as_slice()) {
            (Slot::Description, []) => {
                ("update_description".into(), json!({ "entity_urn": urn, "operation": "remove" }))
            }
            (Slot::Description, [text]) => (
                "update_description".into(),
                json!({ "entity_urn": urn, "operation": "replace", "description": text }),
            ),
            (Slot::Domains, []) => ("remove_domains".into(), json!({ "entity_urns": [urn] })),
            (Slot::Domains, [domain]) => {
                ("set_domains".into(), json!({ "entity_urns": [urn], "domain_urn": domain }))
            }
            (Slot::Description | Slot::Domains | Slot::Columns { .. } | Slot::Entity, _) => {
                return Err(refused("the MCP server sets only one value"));
            }
            _ if added.is_empty() == removed.is_empty() => {
                return Err(refused("one call of the MCP server either adds or removes"));
            }
            (Slot::Owners, _) => {
                let kind = (!added.is_empty()).then_some("TECHNICAL_OWNER");
                (
                    format!("{verb}_owners"),
                    json!({ "entity_urns": [urn], "owner_urns": changed, "ownership_type": kind }),
                )
            }
            (Slot::ColumnTags { .. }, _) => (
                format!("{verb}_tags"),
                json!({ "entity_urns": [urn], "tag_urns": changed, "column_paths": [path] }),
            ),
            (Slot::ColumnTerms { .. }, _) => (
                format!("{verb}_terms"),
                json!({ "entity_urns": [urn], "term_urns": changed, "column_paths": [path] }),
            ),
        };
        match self.rpc.try_call(&tool, &arguments) {
            Ok(answer) => Ok(format!("{tool} answered {answer}")),
            Err(error) if error.is_refusal => Err(refused(error.cause)),
            Err(error) => Err(WriteError::Uncertain(error.cause.to_string())),
        }
    }
}

impl Route {
    /// With the schema's own path, for a column.
    fn slot(&self, urn: &Urn, slot: &Slot) -> Result<(SlotState, Option<String>), LookupError> {
        let missing = || LookupError::new(format!("the catalog has no dataset {urn}"));
        let entity = self.fetch(urn)?.ok_or_else(missing)?;
        let asset = asset_of(urn, &entity)?;
        let (mut values, path) = match slot {
            Slot::Owners => (asset.owners.iter().map(Urn::to_string).collect(), None),
            Slot::Domains => (asset.domains.iter().map(|it| it.urn.to_string()).collect(), None),
            Slot::Description => {
                let description = text(&entity, "/editableProperties/description");
                (Vec::from_iter(description.map(str::to_owned)), None)
            }
            Slot::Columns { .. } | Slot::Entity => {
                return Err(LookupError::new("this change can be read only by the direct route"));
            }
            Slot::ColumnTags { column } => self.edited(urn, &entity, column, &TAGS)?,
            Slot::ColumnTerms { column } => self.edited(urn, &entity, column, &TERMS)?,
        };
        values.sort();
        values.dedup();
        Ok((SlotState { values, version: NO_VERSION.to_owned() }, path))
    }

    fn edited(
        &self,
        urn: &Urn,
        entity: &Value,
        column: &str,
        kind: &Labelling,
    ) -> Result<(Vec<String>, Option<String>), LookupError> {
        let (fields, wanted) = (self.fields(urn, entity)?, column.to_lowercase());
        let with_paths =
            fields.iter().filter_map(|field| Some((text(field, "/fieldPath")?, field)));
        // The server's order of fields is not the schema's, so the least path is the stable choice.
        let (path, field) = with_paths
            .filter(|(path, _)| plain_field_path(path).to_lowercase() == wanted)
            .min_by_key(|(path, _)| *path)
            .ok_or_else(|| {
                LookupError::new(format!("the schema of {urn} has no column `{column}`"))
            })?;
        let names = list(field, kind.edited).iter().filter_map(Value::as_str);
        let values = names.map(|name| self.label_named(kind, name).map(Urn::to_string));
        Ok((values.collect::<Result<_, _>>()?, Some(path.to_owned())))
    }

    /// A value that no read through this route could confirm is not written.
    fn check_readable(&self, slot: &Slot, value: &str) -> Result<(), LookupError> {
        let unreadable =
            |why: &str| LookupError::new(format!("{why}, so it could not be read back"));
        let kind = match slot {
            Slot::Description if is_altered(value) => {
                return Err(unreadable(
                    "the MCP server strips HTML, images and outer spaces from a text",
                ));
            }
            Slot::Description
            | Slot::Owners
            | Slot::Domains
            | Slot::Columns { .. }
            | Slot::Entity => return Ok(()),
            Slot::ColumnTags { .. } => &TAGS,
            Slot::ColumnTerms { .. } => &TERMS,
        };
        let urn = Urn::parse(value).map_err(LookupError::new)?;
        let label = self.fetch(&urn)?.unwrap_or_default();
        match text(&label, "/properties/name") {
            Some(name) if *self.label_named(kind, name)? == urn => Ok(()),
            _ => Err(unreadable(&format!("{urn} has no display name of its own"))),
        }
    }
}

/// Whether the server would show this description as another text.
pub(super) fn is_altered(text: &str) -> bool {
    let has_tag = text.split('<').skip(1).any(|rest| rest.contains('>'));
    let has_entity = text.split('&').skip(1).any(|rest| {
        let after_name = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
        rest.starts_with('#') || after_name.len() < rest.len() && after_name.starts_with(';')
    });
    has_tag
        || has_entity
        || text.contains("](data:")
        || text.contains(";base64,")
        || text.trim() != text
}

fn refused(cause: impl ToString) -> WriteError {
    WriteError::Refused(cause.to_string())
}
