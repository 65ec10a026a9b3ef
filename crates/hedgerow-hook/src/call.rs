//! From the guard's decision on a call to the audit trail's row and the host's answer.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hedgerow_catalog::awaits_index;
use hedgerow_guard::deadline::{ANSWER_BY, RECORD_BY, supervise};
use hedgerow_guard::{CallDecision, explain};
use hedgerow_hosts::Answer;
use hedgerow_model::text::escape_controls;
use hedgerow_model::{Evidence, Provider, Verdict};
use jiff::Timestamp;

use crate::approval::settle;
use crate::error::HookError;
use crate::recorder::{AuditRecorder, CallRecord};
use crate::{BackgroundJob, Hook};

/// A wait for a failing server that is longer than this is worth sparing the next hook.
const NOTICED_AFTER: Duration = Duration::from_millis(400);

/// What to print, if anything.
pub(crate) fn answer(
    hook: &Hook,
    record: CallRecord,
    recorder: Option<AuditRecorder>,
) -> Option<String> {
    let (caller, decided) = (record.caller.clone(), Arc::clone(&record.decided));
    let mut answer = in_words(&decided);
    // Indexing that missed the deadline ends with this process, and would miss it on every call.
    for unindexed in
        decided.workspaces.iter().filter(|it| it.evidence.as_deref().is_some_and(awaits_index))
    {
        if let Err(cause) = spawn(hook, BackgroundJob::Index, &unindexed.workspace_root) {
            answer
                .notices
                .push(format!("indexing could not be started; run `hedgerow status`: {cause}"));
        }
    }
    let has_waited = hook.clock.deadline(NOTICED_AFTER).has_passed();
    let is_failing =
        |it: &Evidence| it.provenance.provider == Provider::Live && it.provenance.degraded;
    for waited in decided
        .workspaces
        .iter()
        .filter(|it| has_waited && it.evidence.as_deref().is_some_and(is_failing))
    {
        // If this fails, later hooks wait for the server themselves.
        spawn(hook, BackgroundJob::Watch, &waited.workspace_root).ok();
    }
    if record.worth_keeping().next().is_none() {
        return caller.answer(&answer);
    }
    let recorded = AuditRecorder::record(recorder, hook, record, &hook.clock.deadline(RECORD_BY));
    match &recorded {
        Ok(recorded) => {
            if let Some(id) =
                recorded.requestable.as_ref().filter(|_| answer.verdict == Verdict::Ask)
            {
                answer.reason +=
                    &format!("\nTo ask the asset's owner: `hedgerow request send {id}`");
            }
            if recorded.is_untidy {
                // If this fails, a later hook does the work itself, and reports any fault.
                spawn(hook, BackgroundJob::Tidy, &caller.project_dir).ok();
            }
        }
        Err(cause) => answer
            .notices
            .push(format!("this call was not recorded: {}", escape_controls(&cause.to_string()))),
    }
    if answer.verdict == Verdict::Ask && !caller.can_ask() {
        settle(&mut answer, recorded.map(|it| it.admission));
    }
    caller.answer(&answer)
}

fn in_words(decided: &CallDecision) -> Answer {
    let verdict = decided.verdict();
    let stop = decided.deciding().filter(|_| verdict != Verdict::Allow);
    let mut reason = String::new();
    if let Some(deciding) = stop {
        reason = explain(&deciding.decision, &decided.action, Timestamp::now());
        if decided.workspaces.len() > 1 {
            reason += "\nWorkspace: ";
            reason += &escape_controls(&deciding.workspace_root.to_string_lossy());
        }
    }
    Answer { verdict, reason, notices: decided.notices.clone() }
}

fn spawn(hook: &Hook, job: BackgroundJob, root: &Path) -> Result<(), HookError> {
    let (spawn, root) = (hook.spawn, root.to_owned());
    Ok(supervise(&hook.clock.deadline(ANSWER_BY), move || spawn(job, &root))??)
}
