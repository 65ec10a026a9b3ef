//! Recording decisions, and finding them again.

use std::path::Path;

use hedgerow_model::{Action, Decision};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::approval::{Questions, questions};
use crate::database::{Database, LONG_LOG, RETRY_PAUSE};
use crate::filter::SELECTED;
use crate::{AuditError, CallApproval, Entry, Filter, Outcome, Problem, Record, redact};

/// Crockford's base 32, which leaves out the letters that are mistaken for digits.
const ID_ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const ID_LENGTH: usize = 12;

/// Long reads and deletions go this many rows at a time, so that hooks can write in between.
const BATCH: u16 = 500;

const INSERT: &str = "INSERT INTO decisions (id, time_ms, host, session_id, tool_use_id,
        fingerprint, workspace_id, workspace_root, policy_hash, verdict,
        policy_verdict, rule_id, excerpt, action, decision, seal, refused, client, domain, format)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 2)
    ON CONFLICT (session_id, tool_use_id, workspace_root, fingerprint) DO NOTHING";

pub struct Trail {
    pub(crate) database: Database,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    NewestFirst,
    OldestFirst,
}

impl Trail {
    /// Creates the file if need be, readable by the user alone.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, AuditError> {
        Database::open(path.as_ref()).map(|database| Self { database })
    }

    /// Opens the trail, and does all that [`Self::record`] can do before it has an entry.
    pub fn open_to_record(path: impl AsRef<Path>) -> Result<Self, AuditError> {
        let database = Database::open(path.as_ref())?;
        database.run(|connection| Ok(connection.prepare_cached(INSERT).map(drop)?))?;
        Ok(Self { database })
    }

    /// `None` if nothing was ever recorded there. It creates nothing.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Option<Self>, AuditError> {
        let path = path.as_ref();
        let exists = path.try_exists().map_err(|error| Problem::other(error).at(path))?;
        exists.then(|| Self::open(path)).transpose()
    }

    /// Returns the decision's id.
    ///
    /// A hook that is installed twice sees each call twice, and gets the first row's id again. If a
    /// host reuses a tool use id for a different call, that call still gets a row of its own.
    pub fn record(&mut self, entry: &Entry) -> Result<String, AuditError> {
        let row = Prepared::of(entry).map_err(|problem| self.database.error(problem))?;
        self.database.write(|connection| row.insert(connection, None))
    }

    /// Whether it is time to [`Self::tidy`], which takes too long for a hook to wait for.
    pub fn is_untidy(&self) -> bool {
        self.database.log_size() > LONG_LOG
    }

    /// Makes the trail quick to open again.
    pub fn tidy(&mut self) -> Result<(), AuditError> {
        self.database.tidy()
    }

    /// Notes what became of a call, and returns how many decisions there were about it.
    ///
    /// A host without ids has each attempt at a call recorded as `CALL/ATTEMPT`. Then `CALL` means
    /// the latest attempt that was let through.
    pub fn record_outcome(
        &mut self,
        session_id: &str,
        tool_use_id: &str,
        outcome: Outcome,
        time: Timestamp,
    ) -> Result<usize, AuditError> {
        let (session, tool_use) = (stored_id(Some(session_id)), stored_id(Some(tool_use_id)));
        let values = params![outcome.as_str(), time.as_millisecond(), session, tool_use];
        let update = "UPDATE decisions SET outcome = ?1, outcome_ms = ?2
            WHERE session_id = ?3 AND NOT refused AND tool_use_id = coalesce(
                (SELECT tool_use_id FROM decisions WHERE session_id = ?3
                    AND tool_use_id > ?4 || '/' AND tool_use_id < ?4 || '0'
                    AND NOT refused AND verdict != 'deny' ORDER BY seq DESC LIMIT 1), ?4)";
        self.database.write(|connection| Ok(connection.execute(update, values)?))
    }

    /// The decisions whose id begins with `prefix`: at most five, which is enough to tell none
    /// from one from several.
    pub fn find(&self, prefix: &str) -> Result<Vec<Record>, AuditError> {
        let prefix = prefix.trim().to_lowercase().replace('o', "0").replace(['i', 'l'], "1");
        let select = "SELECT * FROM decisions WHERE id >= ?1 AND id < ?1 || '~' LIMIT 5";
        self.database.run(|connection| {
            connection.prepare(select)?.query_and_then([&prefix], read_record)?.collect()
        })
    }

    /// Streams decisions in the order in which they were recorded, or its reverse. A row that
    /// cannot be read is an error in its place, and the rows after it still follow.
    pub fn records<'a>(
        &'a self,
        filter: Filter<'a>,
        order: Order,
    ) -> impl Iterator<Item = Result<Record, AuditError>> + 'a {
        let (beyond, direction, start) = match order {
            Order::NewestFirst => ('<', "DESC", i64::MAX),
            Order::OldestFirst => ('>', "ASC", i64::MIN),
        };
        let select = format!(
            "SELECT * FROM decisions WHERE {SELECTED} AND seq {beyond} ?5
             ORDER BY seq {direction} LIMIT {BATCH}"
        );
        let (mut cursor, mut values) = (Some(start), None);
        let batches = std::iter::from_fn(move || {
            let after = cursor.take()?;
            let batch = self.database.run(|connection| {
                let known = values.take().map_or_else(|| filter.values(connection), Ok)?;
                let (root, session, verdict, before) = values.insert(known).clone();
                let mut statement = connection.prepare(&select)?;
                let rows = statement.query_map((root, session, verdict, before, after), |row| {
                    let record = read_record(row).map_err(|problem| self.database.error(problem));
                    Ok((row.get::<_, i64>("seq")?, record))
                })?;
                Ok(rows.collect::<Result<Vec<_>, _>>()?)
            });
            Some(match batch {
                Ok(rows) => {
                    cursor = rows.get(usize::from(BATCH) - 1).map(|(seq, _)| *seq);
                    rows.into_iter().map(|(_, record)| record).collect()
                }
                Err(error) => vec![Err(error)],
            })
        });
        batches.flatten()
    }

    pub fn count(&self, filter: Filter) -> Result<usize, AuditError> {
        let select = format!("SELECT count(*) FROM decisions WHERE {SELECTED}");
        self.database.run(|connection| {
            let values = filter.values(connection)?;
            let count: i64 = connection.query_row(&select, values, |row| row.get(0))?;
            usize::try_from(count).map_err(Problem::other)
        })
    }

    /// Deletes decisions, overwriting their bytes, and returns how many.
    pub fn prune(&mut self, filter: Filter) -> Result<usize, AuditError> {
        let delete = format!(
            "DELETE FROM decisions WHERE seq IN
             (SELECT seq FROM decisions WHERE {SELECTED} ORDER BY seq DESC LIMIT {BATCH})"
        );
        // Newest first, and with one set of values, since a row's workspace may follow from others.
        let (values, mut total) = (self.database.run(|connection| filter.values(connection))?, 0);
        loop {
            let deleted = self.database.write(|connection| {
                connection.query_row("PRAGMA secure_delete = ON", [], |_| Ok(()))?;
                Ok(connection.execute(&delete, values.clone())?)
            })?;
            total += deleted;
            if deleted < usize::from(BATCH) {
                return self.database.empty_log().map(|()| total);
            }
            std::thread::sleep(2 * RETRY_PAUSE);
        }
    }
}

/// An entry made ready for the file before any lock is taken.
pub(crate) struct Prepared<'a> {
    pub(crate) entry: &'a Entry<'a>,
    id: String,
    excerpt: String,
    action: String,
    decision: String,
    pub(crate) questions: Questions,
}

/// Marks an ask that nobody could be asked.
#[derive(Clone, Copy)]
pub(crate) struct Refusal<'a> {
    pub(crate) seal: &'a str,
    /// How often this call has been approved. After each time it is a new decision.
    pub(crate) round: i64,
    pub(crate) is_lifted: bool,
}

impl<'a> Prepared<'a> {
    pub(crate) fn of(entry: &'a Entry<'a>) -> Result<Self, Problem> {
        let (mut action, mut decision) = (entry.action.clone(), entry.decision.clone());
        Ok(Self {
            entry,
            id: new_id()?,
            excerpt: redact::call(entry.call, &mut action, &mut decision),
            action: redact::addresses_in(to_json(&action)?),
            decision: redact::addresses_in(to_json(&decision)?),
            questions: questions(&decision),
        })
    }

    pub(crate) fn insert(
        &self,
        connection: &Connection,
        refusal: Option<Refusal>,
    ) -> Result<String, Problem> {
        let Self { entry, id, excerpt, action, decision, questions } = self;
        let verdict = entry.decision.verdict.as_str();
        let mark =
            refusal.map(|it| format!("{} {} {} {questions:?}", it.seal, it.round, it.is_lifted));
        let fingerprint = fingerprint(&[excerpt, action, verdict, &mark.unwrap_or_default()]);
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
            entry.decision.policy_verdict.as_str(),
            entry.decision.rule_id(),
            excerpt,
            action,
            decision,
            refusal.map(|it| it.seal),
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

fn fingerprint(parts: &[&str]) -> i64 {
    hedgerow_disk::stable_hash(parts.iter().flat_map(|part| part.bytes()))
}

fn to_json(value: &impl Serialize) -> Result<String, Problem> {
    serde_json::to_string(value).map_err(Problem::other)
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
    let (action, decision, mut excerpt): (String, String, String) =
        (row.get("action")?, row.get("decision")?, row.get("excerpt")?);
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
        excerpt,
        outcome: outcome.map(|outcome| parse(&id, &word(outcome))).transpose()?,
        outcome_time: row.get::<_, Option<i64>>("outcome_ms")?.map(time).transpose()?,
        action,
        decision,
        id,
    })
}
