//! The trail seen by agent session.

use std::path::{Path, PathBuf};

use rusqlite::{Row, params_from_iter};
use serde::{Deserialize, Serialize};

use crate::trail::{read_record, stored_path};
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
    pub workspace_id: String,
    pub workspace_root: PathBuf,
    pub revision: Revision,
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
            "SELECT session_id, workspace_id, workspace_root,
                max(max(time_ms, coalesce(outcome_ms, 0))), count(*) + count(outcome_ms)
             FROM decisions WHERE session_id {which} GROUP BY 1, 2, 3 ORDER BY 4"
        );
        let read = |row: &Row| -> Result<_, Problem> {
            Ok(Activity {
                session_id: row.get(0)?,
                workspace_id: row.get(1)?,
                workspace_root: row.get::<_, String>(2)?.into(),
                revision: Revision { latest_ms: row.get(3)?, events: row.get(4)? },
            })
        };
        self.database.run(|connection| {
            connection
                .prepare(&select)?
                .query_and_then(params_from_iter(session_id), read)?
                .collect()
        })
    }

    /// One session's asks in one workspace, but for those that were refused unasked.
    pub fn asks(&self, workspace_root: &Path, session_id: &str) -> Result<Vec<Record>, AuditError> {
        let key = [stored_path(workspace_root), session_id.to_owned()];
        let select = "SELECT * FROM decisions
            WHERE workspace_root = ? AND session_id = ? AND policy_verdict = 'ask' AND NOT refused";
        self.database.run(|connection| {
            let mut statement = connection.prepare(select)?;
            statement.query_and_then(params_from_iter(&key), read_record)?.collect()
        })
    }

    /// One session's decisions under one workspace id, oldest first, as of one moment.
    pub fn session(&self, workspace_id: &str, session_id: &str) -> Result<Vec<Record>, AuditError> {
        let key = [workspace_id, session_id];
        let select =
            "SELECT * FROM decisions WHERE workspace_id = ? AND session_id = ? ORDER BY seq";
        self.database.run(|connection| {
            let mut statement = connection.prepare(select)?;
            statement.query_and_then(params_from_iter(&key), read_record)?.collect()
        })
    }
}
