//! Writes decisions to the audit trail, on a thread that can open it while the guard is deciding.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};

use hedgerow_audit::{Admission, Entry, Identity, Trail};
use hedgerow_disk::FileError;
use hedgerow_guard::deadline::{Failure, Work, abort};
use hedgerow_guard::{CallDecision, WorkspaceDecision};
use hedgerow_hosts::{CallEvent, Caller};
use hedgerow_model::time::Deadline;
use hedgerow_model::{Action, Provider, Verdict, WorkspaceIdentity};
use hedgerow_review::questions;
use hedgerow_workspace::Home;
use jiff::Timestamp;

use crate::Hook;
use crate::approval::call_digest;
use crate::error::HookError;

pub(crate) struct AuditRecorder {
    sender: SyncSender<CallRecord>,
    work: Work<Result<Recorded, HookError>>,
}

pub(crate) struct CallRecord {
    pub caller: Caller,
    /// `None` if the payload never came.
    pub call: Option<Arc<CallEvent>>,
    pub decided: Arc<CallDecision>,
}

#[derive(Default)]
pub(crate) struct Recorded {
    /// There is one if the call is an ask that only `approve` can let through.
    pub admission: Option<Admission>,
    /// The id of an ask that an owner could approve.
    pub requestable: Option<String>,
    pub is_untidy: bool,
}

impl AuditRecorder {
    pub(crate) fn start(hook: &Hook) -> Self {
        let (sender, records) = sync_channel::<CallRecord>(1);
        let home = hook.settings().map(|settings| settings.home.clone());
        let work = Work::start(move || {
            let mut trail = open(&home?)?;
            records.recv().map_or(Ok(Recorded::default()), |record| record.write(&mut trail))
        });
        Self { sender, work }
    }

    pub(crate) fn record(
        started: Option<Self>,
        hook: &Hook,
        record: CallRecord,
        deadline: &Deadline,
    ) -> Result<Recorded, HookError> {
        // After an abort, waiting on any thread ends at once, so the work is done on this one.
        let started = started.filter(|_| abort::count() == 0);
        let Self { sender, work } = started.unwrap_or_else(|| Self::start(hook));
        // Nobody receives it if the trail could not be opened, and the work then says why.
        sender.send(record).ok();
        work.finish(deadline).map_err(|failure| match failure {
            Failure::Late => HookError::TrailLate,
            crash => crash.into(),
        })?
    }
}

impl CallRecord {
    /// Safe work that touches no data leaves no record.
    pub(crate) fn worth_keeping(&self) -> impl Iterator<Item = &WorkspaceDecision> {
        let touches_data = self.decided.action.touches_data();
        self.decided
            .workspaces
            .iter()
            .filter(move |it| touches_data || it.decision.policy_verdict != Verdict::Allow)
    }

    fn write(&self, trail: &mut Trail) -> Result<Recorded, HookError> {
        let (Self { caller, decided, .. }, call) = (self, self.call.as_deref());
        let needs_approval = decided.verdict() == Verdict::Ask && !caller.can_ask();
        let digest = call.filter(|_| needs_approval).and_then(|call| call_digest(call, decided));
        let workspaces: Vec<_> = self.worth_keeping().map(|it| (it, identity(it))).collect();
        let (mut recorded, mut asks) = (Recorded::default(), Vec::new());
        for (workspace, identity) in &workspaces {
            let entry = Entry {
                session_id: call.and_then(|it| it.session_id.as_deref()),
                tool_use_id: call.and_then(|it| it.tool_use_id.as_deref()),
                call: call.map(|it| &it.call),
                ..entry(caller, &decided.action, workspace, identity.as_ref())
            };
            if digest.is_some() && workspace.decision.verdict == Verdict::Ask {
                asks.push(entry);
            } else {
                recorded.offer(&entry, &trail.record(&entry)?);
            }
        }
        let part_of = call.and_then(|it| it.part_of.as_deref());
        let admission = digest
            .map(|digest| trail.admit(&asks, Identity { digest: &digest, part_of }))
            .transpose()?;
        if let (Some(Admission::Refused(ids)), [ask]) = (&admission, asks.as_slice()) {
            ids.iter().for_each(|id| recorded.offer(ask, id));
        }
        Ok(Recorded { admission, is_untidy: trail.is_untidy(), ..recorded })
    }
}

impl Recorded {
    /// Only a server can carry a request.
    fn offer(&mut self, entry: &Entry<'_>, id: &str) {
        let decision = entry.decision;
        if decision.verdict == Verdict::Ask
            && decision.provenance.provider == Provider::Live
            && !questions(decision).is_empty()
        {
            self.requestable.get_or_insert_with(|| id.to_owned());
        }
    }
}

/// For a decision about a result or a change of settings.
pub(crate) fn record_event(
    home: &Home,
    caller: &Caller,
    session_id: Option<&str>,
    decided: &CallDecision,
) -> Result<(), HookError> {
    let mut trail = open(home)?;
    for workspace in &decided.workspaces {
        trail.record(&Entry {
            session_id,
            ..entry(caller, &decided.action, workspace, identity(workspace).as_ref())
        })?;
    }
    Ok(())
}

fn open(home: &Home) -> Result<Trail, HookError> {
    home.create().map_err(FileError::at(home.dir()))?;
    Ok(Trail::open_to_record(home.audit_path())?)
}

fn identity(of: &WorkspaceDecision) -> Option<WorkspaceIdentity> {
    of.policy.as_ref().map(|policy| policy.identity())
}

fn entry<'a>(
    caller: &Caller,
    action: &'a Action,
    of: &'a WorkspaceDecision,
    workspace: Option<&'a WorkspaceIdentity>,
) -> Entry<'a> {
    Entry {
        time: Timestamp::now(),
        host: caller.host.name(),
        session_id: None,
        tool_use_id: None,
        workspace_root: &of.workspace_root,
        workspace,
        call: None,
        action,
        decision: &of.decision,
    }
}
