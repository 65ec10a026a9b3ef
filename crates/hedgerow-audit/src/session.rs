//! The trail seen by agent session.

use std::path::PathBuf;

use hedgerow_model::WorkspaceIdentity;
use rusqlite::{Row, params_from_iter};
use serde::{Deserialize, Serialize};

use crate::row::read_record;
use crate::{AuditError, Problem, Record, Trail};

/// How far a session has got. Each new decision or outcome makes it greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision {
    /// The time of the latest decision or outcome.
    pub latest_ms: i64,
    /// How many decisions and outcomes there are.
    pub events: i64,
}

/// What one session did in one workspace's folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activity {
    pub session_id: String,
    pub workspace_root: PathBuf,
    pub revision: Revision,
    owner: Owner,
}

/// Whose a row is. Format 1 has only the id.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Owner {
    workspace_id: String,
    client: Option<String>,
    domain: Option<String>,
}

impl Activity {
    pub fn is_in(&self, workspace: &WorkspaceIdentity) -> bool {
        self.owner.is(workspace)
    }
}

impl Owner {
    fn read(row: &Row) -> Result<Self, Problem> {
        let (client, domain) = (row.get("client")?, row.get("domain")?);
        Ok(Self { workspace_id: row.get("workspace_id")?, client, domain })
    }

    fn is(&self, workspace: &WorkspaceIdentity) -> bool {
        let is_for = |client: &String| workspace.is_for(client, self.domain.as_deref());
        self.workspace_id == workspace.id && self.client.as_ref().is_none_or(is_for)
    }
}

impl Revision {
    /// The revision of two sets of decisions taken together.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        Self { latest_ms: self.latest_ms.max(other.latest_ms), events: self.events + other.events }
    }
}

impl Record {
    pub fn revision(&self) -> Revision {
        let latest = self.outcome_time.map_or(self.time, |then| then.max(self.time));
        let events = 1 + i64::from(self.outcome_time.is_some());
        Revision { latest_ms: latest.as_millisecond(), events }
    }
}

impl Trail {
    /// The activity of one session, which is read by index, or of all. Oldest first.
    pub fn activity(&self, session_id: Option<&str>) -> Result<Vec<Activity>, AuditError> {
        let which = if session_id.is_some() { "= ?" } else { "IS NOT NULL" };
        let select = format!(
            "SELECT session_id, workspace_root, workspace_id, client, domain,
                max(max(time_ms, coalesce(outcome_ms, 0))), count(*) + count(outcome_ms)
            FROM decisions WHERE session_id {which} GROUP BY 1, 2, 3, 4, 5 ORDER BY 6"
        );
        let read = |row: &Row| -> Result<_, Problem> {
            Ok(Activity {
                session_id: row.get(0)?,
                workspace_root: row.get::<_, String>(1)?.into(),
                owner: Owner::read(row)?,
                revision: Revision { latest_ms: row.get(5)?, events: row.get(6)? },
            })
        };
        self.database.run(|connection| {
            let mut statement = connection.prepare(&select)?;
            statement.query_and_then(params_from_iter(session_id), read)?.collect()
        })
    }

    /// One session's asks in one workspace, but for those that were refused unasked.
    pub fn asks(
        &self,
        workspace: &WorkspaceIdentity,
        session_id: &str,
    ) -> Result<Vec<Record>, AuditError> {
        self.in_session(workspace, session_id, "policy_verdict = 'ask' AND NOT refused")
    }

    /// One session's decisions in one workspace, oldest first, as of one moment.
    pub fn session(
        &self,
        workspace: &WorkspaceIdentity,
        session_id: &str,
    ) -> Result<Vec<Record>, AuditError> {
        self.in_session(workspace, session_id, "true")
    }

    fn in_session(
        &self,
        workspace: &WorkspaceIdentity,
        session_id: &str,
        condition: &str,
    ) -> Result<Vec<Record>, AuditError> {
        let select =
            format!("SELECT * FROM decisions WHERE session_id = ? AND {condition} ORDER BY seq");
        let read =
            |row: &Row| Owner::read(row)?.is(workspace).then(|| read_record(row)).transpose();
        self.database.run(|connection| {
            let mut statement = connection.prepare(&select)?;
            statement.query_and_then([session_id], read)?.filter_map(Result::transpose).collect()
        })
    }
}
