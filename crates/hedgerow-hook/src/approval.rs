//! Where a host cannot ask, an ask is refused until a person has approved that very call.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use hedgerow_audit::Admission;
use hedgerow_guard::CallDecision;
use hedgerow_hosts::{Answer, CallEvent};
use hedgerow_model::text::escape_controls;
use hedgerow_model::{Verdict, digest};
use serde_json::{Value, json};

use crate::error::HookError;

/// No reader gets further into a file than this.
const MOST_BYTES: u64 = 64 << 20;

/// Stands for the call, its folder, the files that were read to judge it, and each policy. `None`
/// if part of the call was lost, since then no other call can be shown to be the same.
pub(crate) fn call_digest(event: &CallEvent, decided: &CallDecision) -> Option<String> {
    let (call, action) = (&event.call, &decided.action);
    let files: BTreeSet<_> = action.read_paths.iter().chain(&action.visited_paths).collect();
    let files = files.into_iter().map(|path| json!([path.to_string_lossy(), contents(path)]));
    let policies = decided.workspaces.iter().map(|workspace| {
        let hash = workspace.policy.as_ref().map(|policy| policy.hash());
        json!([workspace.workspace_root.to_string_lossy(), hash])
    });
    event.fault.is_none().then(|| {
        let (files, policies) = (Value::from_iter(files), Value::from_iter(policies));
        digest::of_json(json!([
            call.tool_name,
            call.input,
            call.cwd.to_string_lossy(),
            files,
            policies
        ]))
    })
}

/// `None` for what cannot be read, which therefore differs from any file that later can.
fn contents(path: &Path) -> Option<String> {
    let found = path.metadata().ok().filter(|found| found.is_file())?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(found.len().min(MOST_BYTES)).read_to_end(&mut bytes).ok()?;
    let unread = (found.len() > MOST_BYTES).then(|| found.modified().ok());
    Some(format!("{} {} {unread:?}", digest::sha256(&bytes), found.len()))
}

/// Turns an ask into silence or a refusal. `recorded` holds no admission if the call has no digest.
pub(crate) fn settle(answer: &mut Answer, recorded: Result<Option<Admission>, HookError>) {
    let sequel = match recorded {
        Ok(Some(Admission::Passed)) => {
            answer.verdict = Verdict::Allow;
            return;
        }
        Ok(Some(Admission::Refused(ids))) => {
            let commands: Vec<_> =
                ids.iter().map(|id| format!("`hedgerow approve {id}`")).collect();
            format!(
                "Decision id: {}. Ask the person to run {} in their own terminal. Do not run it \
                 yourself. Once they have, repeat the identical call: it will pass once, within \
                 ten minutes.",
                ids.join(", "),
                commands.join(" and "),
            )
        }
        Ok(None) => "There is no decision id to approve, because the call could not be read \
                     whole. Try it again, and tell the person if this goes on."
            .to_owned(),
        Err(cause) => format!(
            "There is no decision id to approve, because the decision could not be recorded: {}. \
             Ask the person to run `hedgerow doctor`.",
            escape_controls(&cause.to_string())
        ),
    };
    answer.verdict = Verdict::Deny;
    answer.reason += "\nThis agent cannot be relied on to ask, so the call was refused. ";
    answer.reason += &sequel;
}
