//! Incidents under an id of our choosing, so that raising one twice makes only one.

use std::time::{SystemTime, UNIX_EPOCH};

use hedgerow_model::Urn;
use serde_json::{Value, json};

use crate::aspects::ABSENT_VERSION;
use crate::{Client, ErrorKind, ServerError, Stored, Write};

const ASPECT: &str = "incidentInfo";
/// Whom the server names after an asynchronous write, whoever sent it.
const SYSTEM_ACTOR: &str = "urn:li:corpuser:__datahub_system";
/// Room for a slow request, and for a client's clock that is a little wrong.
const SAME_WRITE_MS: u64 = 60_000;

#[derive(Clone, Copy, Debug)]
pub struct NewIncident<'a> {
    /// Of the form `urn:li:incident:ID`.
    pub urn: &'a Urn,
    pub asset: &'a Urn,
    /// DataHub shows this as the incident's type.
    pub category: &'a str,
    pub title: &'a str,
    pub description: &'a str,
    pub assignees: &'a [Urn],
    /// The caller, from [`Client::me`].
    pub by: &'a Urn,
}

/// Anyone who may edit an incident can forge all of it but [`Incident::status_set_by`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Incident {
    pub urn: Urn,
    pub title: String,
    pub description: String,
    pub assignees: Vec<Urn>,
    pub is_resolved: bool,
    /// What was said with the latest status.
    pub message: String,
    /// `None` unless the server's own stamp shows who set the status.
    pub status_set_by: Option<Stamp>,
    value: Value,
    version: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub actor: Urn,
    /// By the server's clock.
    pub time_ms: i64,
}

impl Client {
    /// Those that exist, in the order asked.
    pub fn incidents(&self, urns: &[Urn]) -> Result<Vec<Incident>, ServerError> {
        Ok(self.read_aspect(urns, ASPECT)?.into_iter().filter_map(Incident::read).collect())
    }

    pub fn incident(&self, urn: &Urn) -> Result<Option<Incident>, ServerError> {
        Ok(self.incidents(std::slice::from_ref(urn))?.pop())
    }

    /// The incident as a fresh read shows it, and whether this call made it. One that was there
    /// already is left as it is.
    pub fn raise_incident(&self, new: &NewIncident<'_>) -> Result<(Incident, bool), ServerError> {
        if let Some(found) = self.incident(new.urn)? {
            return Ok((found, false));
        }
        let stamp = stamp_now(new.by);
        let assignee = |actor| json!({ "actor": actor, "assignedAt": stamp });
        let value = json!({
            "type": "CUSTOM",
            "customType": new.category,
            "title": new.title,
            "description": new.description,
            "entities": [new.asset],
            "assignees": Value::from_iter(new.assignees.iter().map(assignee)),
            "status": { "state": "ACTIVE", "lastUpdated": stamp },
            "source": { "type": "MANUAL" },
            "created": stamp,
        });
        let is_new = match self.write_incident(new.urn, value, ABSENT_VERSION) {
            Ok(()) => true,
            Err(error) if error.kind == ErrorKind::Conflict => false,
            Err(error) => return Err(error),
        };
        Ok((self.incident(new.urn)?.ok_or_else(|| self.dropped(new.urn))?, is_new))
    }

    /// Resolves it as the caller `by`, unless it has changed since it was read, and reads it back.
    pub fn resolve_incident(
        &self,
        incident: &Incident,
        message: &str,
        by: &Urn,
    ) -> Result<Incident, ServerError> {
        let status =
            json!({ "state": "RESOLVED", "message": message, "lastUpdated": stamp_now(by) });
        let mut value = incident.value.as_object().cloned().unwrap_or_default();
        value.insert("status".to_owned(), status.clone());
        self.write_incident(&incident.urn, value.into(), &incident.version)?;
        let fresh = self.incident(&incident.urn)?;
        fresh
            .filter(|it| it.value.get("status") == Some(&status))
            .ok_or_else(|| self.dropped(&incident.urn))
    }

    fn write_incident(&self, urn: &Urn, value: Value, version: &str) -> Result<(), ServerError> {
        let if_version = Some(version.to_owned());
        self.write(&[Write { urn: urn.clone(), aspect: ASPECT.to_owned(), value, if_version }])
    }

    fn dropped(&self, urn: &Urn) -> ServerError {
        let problem = format!("acknowledged a write to {urn}, but a fresh read does not show it");
        self.error(ErrorKind::Server, problem)
    }
}

impl Incident {
    fn read(stored: Stored) -> Option<Self> {
        let Stored { urn, value, version, audit_stamp, .. } = stored;
        let value = value?;
        let text = |at| value.pointer(at).and_then(Value::as_str).unwrap_or_default().to_owned();
        let assignees = value.get("assignees").and_then(Value::as_array).into_iter().flatten();
        let claimed = value.pointer("/status/lastUpdated").and_then(Stamp::read);
        let witnessed = audit_stamp.as_ref().and_then(Stamp::read);
        Some(Self {
            urn,
            title: text("/title"),
            description: text("/description"),
            assignees: assignees.filter_map(actor).collect(),
            is_resolved: text("/status/state") == "RESOLVED",
            message: text("/status/message"),
            status_set_by: witnessed.filter(|it| claimed.is_some_and(|claim| it.confirms(&claim))),
            value,
            version,
        })
    }
}

impl Stamp {
    fn read(stamp: &Value) -> Option<Self> {
        Some(Self { actor: actor(stamp)?, time_ms: stamp.get("time")?.as_i64()? })
    }

    /// The server stamps a change to any part, so its stamp alone may be for an edit of the title.
    fn confirms(&self, claim: &Self) -> bool {
        self.actor == claim.actor
            && self.actor.as_str() != SYSTEM_ACTOR
            && self.time_ms.abs_diff(claim.time_ms) <= SAME_WRITE_MS
    }
}

fn actor(holder: &Value) -> Option<Urn> {
    holder.get("actor")?.as_str()?.parse().ok()
}

fn stamp_now(actor: &Urn) -> Value {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    json!({ "actor": actor, "time": u64::try_from(since_epoch.as_millis()).unwrap_or(u64::MAX) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_servers_stamp_says_who_set_a_status() {
        let (ada, bob) = ("urn:li:corpuser:ada", "urn:li:corpuser:bob");
        for (claimed, witnessed, time, is_known) in [
            (ada, ada, 900, true),
            (ada, bob, 900, false),
            (ada, ada, 3_600_000, false),
            (SYSTEM_ACTOR, SYSTEM_ACTOR, 900, false),
        ] {
            let status = json!({ "lastUpdated": { "actor": claimed, "time": 0 } });
            let incident = Incident::read(Stored {
                urn: "urn:li:incident:a".parse().unwrap(),
                exists: true,
                value: Some(json!({ "status": status })),
                version: "1".to_owned(),
                audit_stamp: Some(json!({ "actor": witnessed, "time": time })),
            });
            assert_eq!(incident.unwrap().status_set_by.is_some(), is_known, "{witnessed} {time}");
        }
    }
}
