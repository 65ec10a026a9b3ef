//! One run of the hook: a payload in, exactly one answer out.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use hedgerow_audit::{Entry, Trail};
use hedgerow_model::Verdict;
use hedgerow_model::text::inert;
use hedgerow_workspace::{Home, Settings};
use jiff::Timestamp;

use crate::docket::{Docket, Judgement, Ruling};
use crate::hosts::{Answer, Host, Request};
use crate::judge::{ANSWER_BY, DECIDE_BY, Guard, open};
use crate::overflow;
use crate::payload::Payload;
use crate::reason::explain;
use crate::supervisor::{Failure, supervise};

/// What the work has learnt that the record needs, even if the work then fails.
#[derive(Default)]
struct Learnt {
    home: OnceLock<Home>,
    request: OnceLock<Request>,
}

/// Answers the event on stdin. The only error is a stdout that cannot be written.
pub fn run_hook(host: Host) -> io::Result<()> {
    let started = Instant::now();
    overflow::survive(host.last_words());
    // The default report quotes the panic's message, which may hold part of the call.
    std::panic::set_hook(Box::new(|_| {}));

    let (docket, learnt) = (Docket::default(), Arc::new(Learnt::default()));
    let (shared_docket, shared_learnt) = (docket.clone(), Arc::clone(&learnt));
    let outcome =
        supervise(started + DECIDE_BY, move || hear(host, &shared_docket, &shared_learnt, started));
    let judgement = match outcome {
        Ok(Ok(false)) => return Ok(()),
        Ok(Ok(true)) => docket.close(None),
        Ok(Err(cause)) => docket.close(Some(&Failure::Crashed(cause))),
        Err(failure) => docket.close(Some(&failure)),
    };

    let mut answer = answer(&judgement);
    if judgement.rulings.iter().any(|ruling| belongs_on_record(&judgement, ruling)) {
        let recorded = supervise(started + ANSWER_BY, move || record(host, &judgement, &learnt));
        let fault = match recorded {
            Ok(written) => written.err(),
            Err(Failure::Late) => Some("the audit trail did not answer in time".to_owned()),
            Err(Failure::Crashed(cause)) => Some(cause),
        };
        answer
            .notices
            .extend(fault.map(|cause| format!("this call was not recorded: {}", inert(&cause))));
    }
    match host.render(&answer) {
        Some(text) if overflow::claim_output() => writeln!(io::stdout().lock(), "{text}"),
        _ => Ok(()),
    }
}

/// `Ok(false)` for an event that needs no answer.
fn hear(host: Host, docket: &Docket, learnt: &Learnt, started: Instant) -> Result<bool, String> {
    // A folder that has been deleted has no name, and may still be inside a workspace.
    let own_dir =
        std::env::current_dir().ok().or_else(|| std::env::var_os("PWD").map(PathBuf::from));
    let project_dir = host.project_dir().or_else(|| own_dir.clone()).unwrap_or_default();
    let opened = open(docket, [project_dir.as_path()]);

    let payload = Payload::read(io::stdin().lock());
    let Some(request) = host.request(payload, own_dir.unwrap_or_else(|| project_dir.clone()))
    else {
        return Ok(false);
    };
    let request = learnt.request.get_or_init(|| request);
    let guard = Guard::new(Settings::from_env().map_err(|error| error.to_string())?, project_dir);
    learnt.home.get_or_init(|| guard.settings().home.clone());
    guard.hear(docket, opened, &request.call, request.fault.clone(), started);
    Ok(true)
}

fn answer(judgement: &Judgement) -> Answer {
    let verdict = judgement.verdict();
    let stop = judgement.deciding().filter(|_| verdict != Verdict::Allow);
    let reason = stop.map(|ruling| {
        let reason = explain(&ruling.decision, &judgement.action, Timestamp::now());
        match judgement.rulings.len() {
            1 => reason,
            _ => {
                format!("{reason}\nWorkspace: {}", inert(&ruling.workspace_root.to_string_lossy()))
            }
        }
    });
    Answer { verdict, reason: reason.unwrap_or_default(), notices: judgement.notices.clone() }
}

fn belongs_on_record(judgement: &Judgement, ruling: &Ruling) -> bool {
    judgement.action.touches_data() || ruling.decision.policy_verdict != Verdict::Allow
}

fn record(host: Host, judgement: &Judgement, learnt: &Learnt) -> Result<(), String> {
    let home =
        learnt.home.get().cloned().map_or_else(Home::from_env, Ok).map_err(|it| it.to_string())?;
    home.create().map_err(|cause| format!("{}: {cause}", home.dir().display()))?;
    let mut trail = Trail::open(home.audit_path()).map_err(|error| error.to_string())?;
    let request = learnt.request.get();
    for ruling in judgement.rulings.iter().filter(|ruling| belongs_on_record(judgement, ruling)) {
        let policy_hash = ruling.policy.as_ref().map(|policy| policy.hash());
        let entry = Entry {
            time: Timestamp::now(),
            host: host.name(),
            session_id: request.and_then(|request| request.session_id.as_deref()),
            tool_use_id: request.and_then(|request| request.tool_use_id.as_deref()),
            workspace_id: ruling.policy.as_ref().map_or("", |policy| &policy.workspace_id),
            workspace_root: &ruling.workspace_root,
            policy_hash: policy_hash.as_deref(),
            call: request.map(|request| &request.call),
            action: &judgement.action,
            decision: &ruling.decision,
        };
        trail.record(&entry).map_err(|error| error.to_string())?;
    }
    Ok(())
}
