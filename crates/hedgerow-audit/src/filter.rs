//! Which rows are meant, and above all which are one workspace's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use hedgerow_model::{Verdict, WorkspaceIdentity};
use jiff::Timestamp;
use rusqlite::{Connection, Row};
use serde_json::json;

use crate::Problem;
use crate::row::stored_path;

/// Holds for the rows that a [`Filter`], bound to the first four parameters, selects.
///
/// A row that was written under a broken policy goes with the last policy that its folder had.
pub(crate) const SELECTED: &str = "(?1 IS NULL OR coalesce(policy_hash,
        (SELECT policy_hash FROM decisions AS earlier WHERE earlier.seq < decisions.seq
            AND earlier.workspace_root = decisions.workspace_root AND policy_hash NOT NULL
            ORDER BY seq DESC LIMIT 1),
        workspace_root) IN (SELECT value FROM json_each(?1)))
    AND (?2 IS NULL OR session_id = ?2) AND (?3 IS NULL OR policy_verdict = ?3)
    AND (?4 IS NULL OR time_ms < ?4)";

/// Each policy that was used under this id or in this folder. Format 1 has no column for the
/// client, but the built-in rules name it in their words.
const POLICIES: &str = "SELECT policy_hash, workspace_id, workspace_root, max(client), max(domain),
        max(CASE WHEN format = 1 AND json_valid(decision) THEN
            (SELECT max(value ->> 'explanation') FROM json_each(decision, '$.matches')
             WHERE value ->> 'rule_id' IN ('ZR-001', 'ZR-002', 'ZR-003', 'ZR-009', 'ZR-010')) END)
    FROM decisions WHERE policy_hash NOT NULL AND (workspace_id = ?1 OR workspace_root = ?2)
    GROUP BY 1, 2, 3 ORDER BY max(seq)";

/// Which decisions are meant. The default is all of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter<'a> {
    pub workspace: Option<&'a WorkspaceKey>,
    pub session_id: Option<&'a str>,
    /// What the rules said, whether or not audit mode let the call through.
    pub policy_verdict: Option<Verdict>,
    pub before: Option<Timestamp>,
}

/// Selects what was recorded for this client, under this workspace's id or in its folder.
#[derive(Clone, Debug)]
pub struct WorkspaceKey {
    pub root: PathBuf,
    /// `None` if the policy is broken. The last one that the folder had then stands for it.
    pub identity: Option<WorkspaceIdentity>,
}

pub(crate) type Values = (Option<String>, Option<String>, Option<&'static str>, Option<i64>);

/// One policy in one folder, as the trail remembers it.
struct Use {
    hash: String,
    id: String,
    root: String,
    client: Option<String>,
    domain: Option<String>,
}

impl Filter<'_> {
    pub(crate) fn values(&self, connection: &Connection) -> Result<Values, Problem> {
        Ok((
            self.workspace.map(|it| it.keys(connection)).transpose()?,
            self.session_id.map(str::to_owned),
            self.policy_verdict.map(|it| it.into_str()),
            self.before.map(Timestamp::as_millisecond),
        ))
    }
}

impl WorkspaceKey {
    /// A JSON list of the workspace's folder and the hash of each policy that it has had.
    fn keys(&self, connection: &Connection) -> Result<String, Problem> {
        let root = stored_path(&self.root);
        let uses = |id: Option<&str>| -> Result<Vec<Use>, Problem> {
            connection.prepare(POLICIES)?.query_and_then((id, &root), Use::read)?.collect()
        };
        let identity = match &self.identity {
            Some(identity) => Some(identity.clone()),
            None => uses(None)?.pop().map(Use::into_identity),
        };
        let Some(own) = identity else { return Ok(json!([root]).to_string()) };
        let uses = uses(Some(&own.id))?;
        let is_own =
            |it: &Use| it.client.as_ref().map(|name| own.is_for(name, it.domain.as_deref()));
        // Where no row names the client, the other policies under that id in that folder decide.
        let is_own_by_place = |unnamed: &Use| {
            let beside = uses.iter().filter(|it| it.id == unnamed.id && it.root == unnamed.root);
            let is_here = unnamed.root == root && unnamed.id == own.id;
            beside.filter_map(is_own).min().unwrap_or(is_here)
        };
        let hashes = uses.iter().filter(|it| is_own(it).unwrap_or_else(|| is_own_by_place(it)));
        let keys: BTreeSet<_> =
            hashes.map(|it| &it.hash).chain([&own.policy_hash, &root]).collect();
        Ok(json!(keys).to_string())
    }
}

impl Use {
    fn read(row: &Row) -> Result<Self, Problem> {
        let named_in = |words: String| {
            let reading =
                words.rsplit_once(". This workspace is for ").map(|it| it.1.strip_suffix('.'));
            let inside = || words.split_once(" is inside ")?.1.strip_suffix("'s boundary.");
            reading.flatten().or_else(inside).map(str::to_owned)
        };
        Ok(Self {
            hash: row.get(0)?,
            id: row.get(1)?,
            root: row.get(2)?,
            client: row.get::<_, Option<_>>(3)?.or(row.get::<_, Option<_>>(5)?.and_then(named_in)),
            domain: row.get(4)?,
        })
    }

    fn into_identity(self) -> WorkspaceIdentity {
        WorkspaceIdentity {
            id: self.id,
            client: self.client.unwrap_or_default(),
            domain: self.domain.and_then(|it| it.parse().ok()),
            policy_hash: self.hash,
        }
    }
}
