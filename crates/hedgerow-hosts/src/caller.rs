//! Who really sent a payload. Other agents also run the hooks that were installed for Claude Code.

use std::path::{Path, PathBuf};

use hedgerow_model::Verdict;
use serde_json::Value;

use crate::answer::refuse_in_every_form;
use crate::known::HOSTS;
use crate::signs::SenderSigns;
use crate::{Answer, Event, Host, Payload, Variable};

#[derive(Clone)]
pub struct Caller {
    pub host: &'static dyn Host,
    /// Where the search for a workspace starts. The model cannot choose it.
    pub project_dir: PathBuf,
    /// Nothing is known of which answers such an event takes.
    unknown_event: Option<String>,
    silence: Option<&'static str>,
}

impl Caller {
    /// `named` is the host on the hook's command line, and `dir` is the hook's own folder.
    pub fn of(
        named: &'static dyn Host,
        payload: &Payload,
        variable: Variable,
        dir: Option<&Path>,
    ) -> Self {
        let host = recognise(named, &SenderSigns { payload, variable });
        let project = host.project_variable().and_then(variable).filter(|it| !it.is_empty());
        let project_dir = host
            .project(payload)
            .or(project.map(PathBuf::from))
            .or(dir.map(Path::to_owned))
            .unwrap_or_default();
        Self { host, project_dir, unknown_event: None, silence: named.silence() }
    }

    /// The same, with what the payload says.
    pub fn read(
        named: &'static dyn Host,
        mut payload: Payload,
        variable: Variable,
        dir: Option<&Path>,
    ) -> (Self, Event) {
        let mut caller = Self::of(named, &payload, variable, dir);
        let (part_of, kind) =
            (caller.host.first_half(&payload), caller.host.normalise(&mut payload));
        let mut event = Event::read(kind, payload, dir.unwrap_or(&caller.project_dir).to_owned());
        if let Event::Call(call) = &mut event {
            (call.part_of, caller.unknown_event) = (part_of, call.unknown_event.clone());
        }
        (caller, event)
    }

    /// Whether an ask is sure to reach a person.
    pub fn can_ask(&self) -> bool {
        self.host.can_ask() && self.unknown_event.is_none()
    }

    /// What to print, if anything.
    pub fn answer(&self, answer: &Answer) -> Option<String> {
        let Some(mut output) = self.host.answer(answer) else {
            return self.silence.map(str::to_owned);
        };
        if let (Some(event), Verdict::Deny, Some(fields)) =
            (&self.unknown_event, answer.verdict, output.as_object_mut())
            && let Value::Object(every_form) = refuse_in_every_form(event, answer)
        {
            fields.extend(every_form);
        }
        Some(output.to_string())
    }

    /// The answer to a call when the hook can do nothing more.
    pub fn crash_answer(&self) -> Option<String> {
        let (verdict, opening) = match self.can_ask() {
            true => (Verdict::Ask, "asks before this call runs"),
            false => (Verdict::Deny, "refused this call"),
        };
        let reason =
            format!("hedgerow {opening}. ZR-000: hedgerow failed, and the call was not checked.");
        self.answer(&Answer { verdict, reason, notices: Vec::new() })
    }
}

/// Hosts add keys often and inherit each other's variables, so no one sign decides. Another host
/// needs two signs, and more than there are of Claude Code.
fn recognise(named: &'static dyn Host, signs: &SenderSigns<'_>) -> &'static dyn Host {
    if HOSTS.first().is_some_and(|usual| usual.name() != named.name()) {
        return named;
    }
    let count =
        |host: &&dyn Host| host.signs(signs).into_iter().filter(|sign| *sign).count().max(1);
    HOSTS.iter().copied().rev().max_by_key(count).unwrap_or(named)
}
