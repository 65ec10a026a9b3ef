//! Writes a call's rulings to the audit trail, on a thread that can open it while the call is judged.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Instant;

use hedgerow_audit::{Admission, Entry, Identity, Trail};
use hedgerow_model::{Provider, Verdict};
use hedgerow_workspace::Home;
use jiff::Timestamp;

use crate::aftermath::Fault;
use crate::approval::seal;
use crate::docket::{Judgement, Ruling};
use crate::hosts::{Caller, Request};
use crate::overflow;
use crate::request::questions;
use crate::supervisor::{Failure, Work};

pub(crate) struct Clerk {
    desk: SyncSender<Case>,
    work: Work<Result<Recorded, Fault>>,
}

pub(crate) struct Case {
    pub caller: Caller,
    /// `None` if the payload never came.
    pub request: Option<Arc<Request>>,
    pub judgement: Arc<Judgement>,
}

#[derive(Default)]
pub(crate) struct Recorded {
    /// There is one if the call is an ask that only `approve` can let through.
    pub admission: Option<Admission>,
    /// The id of an ask that an owner could approve.
    pub requestable: Option<String>,
    pub is_untidy: bool,
}

impl Clerk {
    pub(crate) fn start() -> Self {
        let (desk, cases) = sync_channel::<Case>(1);
        let work = Work::start(move || {
            let home = Home::from_env()?;
            home.create().map_err(|cause| format!("{}: {cause}", home.dir().display()))?;
            let mut trail = Trail::open_to_record(home.audit_path())?;
            let recorded = cases.recv()?.write(&mut trail);
            // The row is committed, and the process is about to end.
            std::mem::forget(trail);
            recorded
        });
        Self { desk, work }
    }

    pub(crate) fn record(self, case: Case, deadline: Instant) -> Result<Recorded, String> {
        // After an abort, waiting on any thread ends at once, so the work is done on this one.
        let Self { desk, work } = if overflow::count() > 0 { Self::start() } else { self };
        // Nobody is at the desk if the trail could not be opened, and the work then says why.
        desk.send(case).ok();
        match work.finish(deadline) {
            Ok(recorded) => recorded.map_err(|fault| fault.to_string()),
            Err(Failure::Late) => Err("the audit trail did not answer in time".to_owned()),
            Err(Failure::Crashed(cause)) => Err(cause),
        }
    }
}

impl Judgement {
    pub(crate) fn rulings_for_the_record(&self) -> impl Iterator<Item = &Ruling> {
        let is_stop = |ruling: &Ruling| ruling.decision.policy_verdict != Verdict::Allow;
        self.rulings.iter().filter(move |ruling| self.action.touches_data() || is_stop(ruling))
    }
}

impl Case {
    fn write(&self, trail: &mut Trail) -> Result<Recorded, Fault> {
        let Self { caller, request, judgement } = self;
        let request = request.as_deref();
        let needs_approval = judgement.verdict() == Verdict::Ask && !caller.can_ask();
        let seal = request.filter(|_| needs_approval).and_then(|request| seal(request, judgement));
        let rulings = judgement.rulings_for_the_record();
        let rulings: Vec<_> =
            rulings.map(|it| (it, it.policy.as_ref().map(|policy| policy.identity()))).collect();
        let (mut recorded, mut asks) = (Recorded::default(), Vec::new());
        for (ruling, workspace) in &rulings {
            let entry = Entry {
                time: Timestamp::now(),
                host: caller.name(),
                session_id: request.and_then(|request| request.session_id.as_deref()),
                tool_use_id: request.and_then(|request| request.tool_use_id.as_deref()),
                workspace_root: &ruling.workspace_root,
                workspace: workspace.as_ref(),
                call: request.map(|request| &request.call),
                action: &judgement.action,
                decision: &ruling.decision,
            };
            if seal.is_some() && ruling.decision.verdict == Verdict::Ask {
                asks.push(entry);
            } else {
                recorded.offer(&entry, &trail.record(&entry)?);
            }
        }
        let admit =
            |seal| trail.admit(&asks, Identity { seal, part_of: caller.part_of.as_deref() });
        let admission = seal.as_deref().map(admit).transpose()?;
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
