//! What the person has already agreed to in this session, from the audit trail.

use std::path::Path;

use hedgerow_audit::{AuditError, Record, Trail};
use hedgerow_model::{Match, Mode, Verdict};
use hedgerow_workspace::Home;

/// The matches that were put to a person, in those calls of the session that `is_wanted` picks.
pub(crate) fn put_to_person(
    home: &Home,
    workspace_root: &Path,
    session_id: &str,
    is_wanted: impl Fn(&Record) -> bool,
) -> Result<Vec<Match>, AuditError> {
    let Some(trail) = Trail::open_existing(home.audit_path())? else { return Ok(Vec::new()) };
    let mut asked = Vec::new();
    for record in trail.asks(workspace_root, session_id)? {
        if record.decision.mode != Mode::Audit && is_wanted(&record) {
            let matches = record.decision.matches.into_iter();
            asked.extend(matches.filter(|found| found.effect() == Verdict::Ask));
        }
    }
    Ok(asked)
}
