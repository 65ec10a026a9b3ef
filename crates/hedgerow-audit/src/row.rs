//! One row of the trail: how an entry is written to it, and how a record is read from it.

use std::collections::BTreeSet;
use std::path::Path;

use hedgerow_model::{Action, Decision, Verdict};
use jiff::Timestamp;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib;
use rusqlite::types::Value as Stored;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{CallApproval, Entry, Problem, Record, redact};

/// Crockford's base 32, which leaves out the letters that are mistaken for digits.
const ID_ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

const ID_LENGTH: usize = 12;

/// Longer JSON, such as that of a whole dbt build, is stored compressed.
const LONGEST_PLAIN: usize = 16 << 10;

pub(crate) const INSERT: &str = "INSERT INTO decisions (id, time_ms, host, session_id, tool_use_id,
        fingerprint, workspace_id, workspace_root, policy_hash, verdict,
        policy_verdict, rule_id, excerpt, action, decision, seal, refused, client, domain, format)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 2)
    ON CONFLICT (session_id, tool_use_id, workspace_root, fingerprint) DO NOTHING";

/// Each rule that asks, with what it asks about, as the trail would store them.
pub(crate) type Questions = BTreeSet<Vec<String>>;

/// An entry made ready for the file before any lock is taken.
pub(crate) struct Prepared<'a> {
    pub(crate) entry: &'a Entry<'a>,
    id: String,
    excerpt: String,
    action: String,
    /// The action and the decision, as they are stored.
    stored: [Stored; 2],
    pub(crate) questions: Questions,
}

/// Marks an ask that nobody could be asked.
#[derive(Clone, Copy)]
pub(crate) struct Refusal<'a> {
    pub(crate) digest: &'a str,
    /// How often this call has been approved. After each time it is a new decision.
    pub(crate) round: i64,
    pub(crate) is_lifted: bool,
}

impl<'a> Prepared<'a> {
    pub(crate) fn of(entry: &'a Entry<'a>) -> Result<Self, Problem> {
        let (mut action, mut decision) = (entry.action.clone(), entry.decision.clone());
        let excerpt = redact::call(entry.call, &mut action, &mut decision);
        let action = redact::addresses_in(to_json(&action)?);
        let stored = [packed(&action), packed(&redact::addresses_in(to_json(&decision)?))];
        Ok(Self { entry, id: new_id()?, excerpt, action, stored, questions: questions(&decision) })
    }

    pub(crate) fn insert(
        &self,
        connection: &Connection,
        refusal: Option<Refusal>,
    ) -> Result<String, Problem> {
        let Self { entry, id, excerpt, action, stored, questions } = self;
        let verdict = entry.decision.verdict.into_str();
        let mark =
            refusal.map(|it| format!("{} {} {} {questions:?}", it.digest, it.round, it.is_lifted));
        let parts = [excerpt, action, verdict, mark.as_deref().unwrap_or_default()];
        let fingerprint = hedgerow_disk::stable_hash(parts.into_iter().flat_map(str::bytes));
        let (session, tool_use) = (stored_id(entry.session_id), stored_id(entry.tool_use_id));
        let root = stored_path(entry.workspace_root);
        let row = params![
            id,
            entry.time.as_millisecond(),
            entry.host,
            session,
            tool_use,
            fingerprint,
            entry.workspace.map_or("", |it| &it.id),
            root,
            entry.policy_hash(),
            verdict,
            entry.decision.policy_verdict.into_str(),
            entry.decision.rule_id(),
            excerpt,
            stored[0],
            stored[1],
            refusal.map(|it| it.digest),
            refusal.is_some_and(|it| !it.is_lifted),
            entry.workspace.map(|it| &it.client),
            entry.workspace.and_then(|it| Some(it.domain.as_ref()?.as_str())),
        ];
        if connection.prepare_cached(INSERT)?.execute(row)? == 1 {
            return Ok(id.clone());
        }
        let first = "SELECT id FROM decisions WHERE session_id = ? AND tool_use_id = ?
            AND workspace_root = ? AND fingerprint = ?";
        let key = params![session, tool_use, root, fingerprint];
        connection.query_row(first, key, |row| row.get(0)).optional()?.ok_or(Problem::Locked)
    }
}

/// An empty id is no id, or all the calls that lack one would count as the same call.
pub(crate) fn stored_id(id: Option<&str>) -> Option<&str> {
    id.filter(|id| !id.is_empty())
}

pub(crate) fn stored_path(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn new_id() -> Result<String, Problem> {
    let mut random = [0; ID_LENGTH];
    getrandom::fill(&mut random).map_err(Problem::other)?;
    let digits = random.iter().filter_map(|byte| ID_ALPHABET.get(usize::from(byte % 32)));
    Ok(digits.copied().map(char::from).collect())
}

fn to_json(value: &impl Serialize) -> Result<String, Problem> {
    serde_json::to_string(value).map_err(Problem::other)
}

fn packed(json: &str) -> Stored {
    // The best level is slow, and a hook has a deadline.
    let level = if json.len() <= 1 << 20 { 9 } else { 4 };
    if json.len() > LONGEST_PLAIN {
        compress_to_vec_zlib(json.as_bytes(), level).into()
    } else {
        json.to_owned().into()
    }
}

fn unpacked(id: &str, stored: Stored) -> Result<String, Problem> {
    let json = match stored {
        Stored::Text(json) => Some(json),
        Stored::Blob(packed) => {
            decompress_to_vec_zlib(&packed).ok().and_then(|it| it.try_into().ok())
        }
        _ => None,
    };
    json.ok_or_else(|| {
        Problem::Damaged(format!("decision {id} cannot be read: it does not decompress"))
    })
}

pub(crate) fn read_record(row: &Row) -> Result<Record, Problem> {
    fn parse<T: DeserializeOwned>(id: &str, json: &str) -> Result<T, Problem> {
        serde_json::from_str(json)
            .map_err(|error| Problem::Damaged(format!("decision {id} cannot be read: {error}")))
    }
    let time = |ms| Timestamp::from_millisecond(ms).map_err(|e| Problem::Damaged(e.to_string()));
    let id: String = row.get("id")?;
    let word = |word: String| Value::String(word).to_string();
    let outcome: Option<String> = row.get("outcome")?;
    let approval = |decision_id| -> Result<_, Problem> {
        Ok(CallApproval {
            decision_id,
            by: row.get("approved_by")?,
            time: time(row.get("approved_ms")?)?,
            used_time: row.get::<_, Option<i64>>("used_ms")?.map(time).transpose()?,
        })
    };
    let (action, decision, mut excerpt): (String, String, String) = (
        unpacked(&id, row.get("action")?)?,
        unpacked(&id, row.get("decision")?)?,
        row.get("excerpt")?,
    );
    let mut action: Action = parse(&id, &redact::addresses_in(action))?;
    let mut decision: Decision = parse(&id, &redact::addresses_in(decision))?;
    if row.get::<_, i64>("format")? == 1 {
        excerpt = redact::excerpt(&excerpt, &mut action, &mut decision);
    }
    Ok(Record {
        refused: row.get("refused")?,
        approval: row.get::<_, Option<String>>("approval_id")?.map(approval).transpose()?,
        time: time(row.get("time_ms")?)?,
        verdict: parse(&id, &word(row.get("verdict")?))?,
        policy_verdict: parse(&id, &word(row.get("policy_verdict")?))?,
        rule_id: row.get("rule_id")?,
        host: row.get("host")?,
        session_id: row.get("session_id")?,
        tool_use_id: row.get("tool_use_id")?,
        workspace_id: row.get("workspace_id")?,
        workspace_root: row.get("workspace_root")?,
        policy_hash: row.get("policy_hash")?,
        client: row.get("client")?,
        domain: row.get("domain")?,
        excerpt,
        outcome: outcome.map(|outcome| parse(&id, &word(outcome))).transpose()?,
        outcome_time: row.get::<_, Option<i64>>("outcome_ms")?.map(time).transpose()?,
        action,
        decision,
        id,
    })
}

pub(crate) fn questions(decision: &Decision) -> Questions {
    let asks = decision.matches.iter().filter(|found| found.effect() != Verdict::Allow);
    asks.map(|found| {
        let urns = found.subject.urns.iter().map(ToString::to_string);
        let parts = [found.rule_id.clone(), found.subject.name.clone()].into_iter().chain(urns);
        parts.map(|part| redact::without_credentials(&part)).collect()
    })
    .collect()
}
