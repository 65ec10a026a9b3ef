//! What the person has already agreed to in this session, from the audit trail.

use hedgerow_audit::{AuditError, Record, Trail};
use hedgerow_model::{Action, Match, Mode, Verdict};
use hedgerow_policy::Policy;
use hedgerow_workspace::Home;

/// The matches that were put to a person, in those calls of the session that `is_wanted` picks.
/// `take` is given each with its call.
pub(crate) fn put_to_person<T>(
    home: &Home,
    policy: &Policy,
    session_id: &str,
    is_wanted: impl Fn(&Record) -> bool,
    take: impl Fn(&Match, &Action) -> Vec<T>,
) -> Result<Vec<T>, AuditError> {
    let Some(trail) = Trail::open_existing(home.audit_path())? else { return Ok(Vec::new()) };
    let mut asked = Vec::new();
    for record in trail.asks(&policy.identity(), session_id)? {
        if record.decision.mode != Mode::Audit && is_wanted(&record) {
            let matches = record.decision.matches.iter().filter(|it| it.effect() == Verdict::Ask);
            asked.extend(matches.flat_map(|found| take(found, &record.action)));
        }
    }
    Ok(asked)
}
