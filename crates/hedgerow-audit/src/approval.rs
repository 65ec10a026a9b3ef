//! Asks that were refused because the host cannot ask, and a person's approval of them.

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, Transaction, TransactionBehavior, params};

use crate::row::{Prepared, Refusal, questions, read_record, stored_id, stored_path};
use crate::{AuditError, CallApproval, Entry, Problem, Record, Trail};

pub const APPROVAL_LASTS: SignedDuration = SignedDuration::from_mins(10);

/// What makes two calls the same call.
#[derive(Clone, Copy, Debug)]
pub struct Identity<'a> {
    /// A digest of everything that the verdict was drawn from, but for the catalog.
    /// Its column is named `seal`.
    pub digest: &'a str,
    /// The tool use id of the call that this one is the second half of.
    pub part_of: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Admission {
    Passed,
    /// The ids of the decisions that are still to be approved.
    Refused(Vec<String>),
}

/// Not yet used, and given for this very call.
const UNUSED: &str = "refused AND used_ms IS NULL AND seal = ?4";

/// The call is under way, and is shown to us again: to a second copy of the hook, or as its own
/// second half. An id that the refused call had too tells no calls apart, and so proves nothing.
const UNDER_WAY: &str =
    "NOT refused AND outcome IS NULL AND (tool_use_id = ?6 AND policy_hash IS ?7
    OR tool_use_id = ?5 AND seal = ?4
        AND ?5 IS NOT (SELECT tool_use_id FROM decisions WHERE id = this.approval_id))";

impl Trail {
    /// Records one call's asks, one for each workspace. If all were approved, the same transaction
    /// uses the approvals up.
    pub fn admit(&mut self, asks: &[Entry], identity: Identity) -> Result<Admission, AuditError> {
        let rows: Result<Vec<_>, _> = asks.iter().map(Prepared::of).collect();
        let rows = rows.map_err(|problem| self.database.error(problem))?;
        self.database.write(|connection| {
            let transaction =
                Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            let approvals = rows.iter().map(|row| find_approval(&transaction, row, identity));
            let approvals = approvals.collect::<Result<Vec<_>, _>>()?;
            let passes = approvals.iter().all(Option::is_some);
            let mut waiting = Vec::new();
            for (row, approval) in rows.iter().zip(approvals) {
                let (digest, time) = (identity.digest, row.entry.time);
                let round = approvals_given(&transaction, row.entry, digest)?;
                let refusal = Refusal { digest, round, is_lifted: passes };
                let id = row.insert(&transaction, Some(refusal))?;
                match approval {
                    Some(approval) if passes => use_up(&transaction, &approval, &id, time)?,
                    Some(_) => {}
                    None => waiting.push(id),
                }
            }
            transaction.commit()?;
            Ok(if passes { Admission::Passed } else { Admission::Refused(waiting) })
        })
    }

    /// False if the decision is no refused ask, or has been approved before.
    pub fn approve(&mut self, id: &str, by: &str, time: Timestamp) -> Result<bool, AuditError> {
        let update = "UPDATE decisions SET approval_id = id, approved_by = ?, approved_ms = ?
            WHERE id = ? AND refused AND approval_id IS NULL";
        let values = params![by, time.as_millisecond(), id];
        self.database.write(|connection| Ok(connection.execute(update, values)? == 1))
    }
}

fn find_approval(
    connection: &Connection,
    Prepared { entry: ask, questions: asked, .. }: &Prepared,
    identity: Identity,
) -> Result<Option<CallApproval>, Problem> {
    let lasts = APPROVAL_LASTS.as_millis();
    for standing in [UNDER_WAY, UNUSED] {
        // The time is read before the lock is won, so an approval may be a moment younger than it.
        let select = format!(
            "SELECT *, ?7 FROM decisions AS this WHERE session_id IS ?1 AND workspace_root = ?2
             AND ?3 - approved_ms BETWEEN -2000 AND {lasts} AND {standing} ORDER BY seq"
        );
        let values = params![
            stored_id(ask.session_id),
            stored_path(ask.workspace_root),
            ask.time.as_millisecond(),
            identity.digest,
            stored_id(ask.tool_use_id),
            stored_id(identity.part_of),
            ask.policy_hash(),
        ];
        for record in connection.prepare(&select)?.query_and_then(values, read_record)? {
            let Record { decision, approval, .. } = record?;
            if asked.is_subset(&questions(&decision)) {
                return Ok(approval);
            }
        }
    }
    Ok(None)
}

fn approvals_given(connection: &Connection, ask: &Entry, digest: &str) -> Result<i64, Problem> {
    let count =
        "SELECT count(*) FROM decisions WHERE session_id IS ? AND seal = ? AND approval_id = id";
    Ok(connection.query_row(count, params![stored_id(ask.session_id), digest], |row| row.get(0))?)
}

fn use_up(
    connection: &Connection,
    approval: &CallApproval,
    passing_id: &str,
    now: Timestamp,
) -> Result<(), Problem> {
    let update = "UPDATE decisions SET approval_id = ?1, approved_by = ?2, approved_ms = ?3,
        used_ms = ?4 WHERE id IN (?1, ?5)";
    let CallApproval { decision_id, by, time, used_time } = approval;
    let used = used_time.unwrap_or(now).as_millisecond();
    connection
        .execute(update, params![decision_id, by, time.as_millisecond(), used, passing_id])?;
    Ok(())
}
