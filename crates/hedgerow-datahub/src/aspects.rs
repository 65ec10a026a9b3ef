//! Changing an aspect safely: read it with its version, and write it back on that condition.

use std::collections::{BTreeMap, HashMap};

use hedgerow_model::{Approval, Slot, Urn};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use crate::{Client, ErrorKind, ServerError};

const BATCH: usize = 100;
pub(crate) const ABSENT_VERSION: &str = "-1";
/// Rows from before DataHub kept versions have none, and count as the first.
const FIRST_VERSION: &str = "1";

/// One aspect as the server holds it, with every field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stored {
    pub urn: Urn,
    /// Whether anyone ever wrote the entity. A write to one that nobody did would create it.
    pub exists: bool,
    /// Whether it is a document that was deleted, which reads as usual.
    pub is_removed: bool,
    pub value: Option<Value>,
    /// For [`Write::if_version`], even when the aspect is absent.
    pub version: String,
    /// The server's own record of who last changed the aspect, and when.
    pub audit_stamp: Option<Value>,
}

/// Replaces a whole aspect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub urn: Urn,
    pub aspect: String,
    pub value: Value,
    pub if_version: Option<String>,
}

impl Client {
    /// One answer for each URN, in the same order.
    pub fn read_aspect(&self, urns: &[Urn], aspect: &str) -> Result<Vec<Stored>, ServerError> {
        let mut found: HashMap<String, Map<String, Value>> = HashMap::new();
        for (entity_type, urns) in by_type(urns, |urn| urn) {
            let key = key_aspect(entity_type);
            let path = format!("/openapi/v3/entity/{entity_type}/batchGet?systemMetadata=true");
            for batch in urns.chunks(BATCH) {
                let status = if entity_type == "document" { "status" } else { aspect };
                let body = Vec::from_iter(
                    batch.iter().map(|urn| json!({ "urn": urn, &key: {}, status: {}, aspect: {} })),
                );
                for entity in self.post::<Vec<Map<String, Value>>>(&path, &body)? {
                    let urn = entity.get("urn").and_then(Value::as_str).unwrap_or_default();
                    found.insert(urn.to_owned(), entity);
                }
            }
        }
        let stored = |urn: &Urn| {
            let entity = found.get(urn.as_str());
            let part = |pointer| entity?.get(aspect)?.pointer(pointer);
            let unversioned = if part("/value").is_some() { FIRST_VERSION } else { ABSENT_VERSION };
            Stored {
                urn: urn.clone(),
                exists: entity.is_some(),
                is_removed: entity
                    .and_then(|it| it.get("status")?.pointer("/value/removed")?.as_bool())
                    == Some(true),
                value: part("/value").cloned(),
                version: part("/systemMetadata/version")
                    .and_then(Value::as_str)
                    .unwrap_or(unversioned)
                    .to_owned(),
                audit_stamp: part("/auditStamp").cloned(),
            }
        };
        Ok(urns.iter().map(stored).collect())
    }

    /// A repair. `value` is the whole aspect with the approved change made, and `paths` has the column of each of its parts.
    pub fn write_approved(
        &self,
        approval: Approval,
        aspect: &str,
        value: Value,
        paths: &[Option<String>],
    ) -> Result<(), ServerError> {
        let (urn, change) = approval.parts();
        // A domain has no status, so it cannot be soft-deleted.
        let is_domain = urn.entity_type() == "domain";
        if is_domain && change.after.is_empty() {
            let path = format!(
                "/openapi/v3/entity/domain/{}",
                utf8_percent_encode(urn.as_str(), NON_ALPHANUMERIC)
            );
            return self.send("DELETE", &path, None).map(drop);
        }
        let write = |aspect: &str, value, if_version| Write {
            urn: urn.clone(),
            aspect: aspect.to_owned(),
            value,
            if_version,
        };
        let mut writes = vec![write(aspect, value, Some(change.before.version.clone()))];
        // Undoing a creation is a soft delete, which an administrator can reverse.
        writes.extend(
            (change.slot == Slot::Entity && !is_domain)
                .then(|| write("status", json!({ "removed": change.after.is_empty() }), None)),
        );
        let written = self.write(&writes);
        // That write needs Edit Entity on every dataset, which a table's owner lacks.
        let is_forbidden = written.as_ref().is_err_and(|it| it.kind == ErrorKind::Forbidden);
        // One call on several columns would keep only the last.
        let calls = change
            .parts()
            .into_iter()
            .zip(paths)
            .map(|(part, path)| crate::mutations::of(urn, &part, path.as_deref()));
        let Some(calls) = calls.collect::<Option<Vec<_>>>().filter(|_| is_forbidden) else {
            return written;
        };
        for (done, (name, input_type, input)) in calls.into_iter().enumerate() {
            let query = format!("mutation($input: {input_type}!) {{ {name}(input: $input) }}");
            // After the first, a refusal no longer means that nothing was written.
            let failed = |error: ServerError| {
                if done == 0 { error } else { ServerError { kind: ErrorKind::Server, ..error } }
            };
            self.graphql::<IgnoredAny>(&query, json!({ "input": input })).map_err(failed)?;
        }
        Ok(())
    }

    /// Write-back, which needs no approval and so may touch only hedgerow's own records.
    pub fn write_own(&self, writes: &[Write]) -> Result<(), ServerError> {
        let is_own = |it: &&Write| match it.urn.entity_type() {
            "document" | "structuredProperty" => it.urn.id().starts_with("hedgerow"),
            _ => it.aspect == "structuredProperties",
        };
        match writes.iter().find(|it| !is_own(it)) {
            Some(other) => Err(self.error(
                ErrorKind::Setup,
                format!("may not be sent {} of {}", other.aspect, other.urn),
            )),
            None => self.write(writes),
        }
    }

    /// Any write, which `clippy.toml` allows only here and in `demo seed`.
    ///
    /// Synchronous, and one transaction for each entity type. An acknowledgement is not proof:
    /// only a fresh read shows that a write was kept.
    pub fn write(&self, writes: &[Write]) -> Result<(), ServerError> {
        for (entity_type, writes) in by_type(writes, |write| &write.urn) {
            let entity = |write: &&Write| {
                // As an HTTP header, the condition would be ignored.
                let aspect = match &write.if_version {
                    Some(version) => {
                        json!({ "value": write.value, "headers": { "If-Version-Match": version } })
                    }
                    None => json!({ "value": write.value }),
                };
                json!({ "urn": write.urn, &write.aspect: aspect })
            };
            let body: Vec<Value> = writes.iter().map(entity).collect();
            self.post::<Vec<IgnoredAny>>(
                &format!("/openapi/v3/entity/{entity_type}?async=false"),
                &body,
            )?;
        }
        Ok(())
    }
}

/// The aspect that every stored entity of this type has.
pub fn key_aspect(entity_type: &str) -> String {
    match entity_type {
        "corpuser" => "corpUserKey".to_owned(),
        _ => format!("{entity_type}Key"),
    }
}

fn by_type<T>(items: &[T], urn: impl Fn(&T) -> &Urn) -> BTreeMap<&str, Vec<&T>> {
    let mut groups: BTreeMap<&str, Vec<&T>> = BTreeMap::new();
    for item in items {
        groups.entry(urn(item).entity_type()).or_default().push(item);
    }
    groups
}
