//! What the model and the user are told when a session begins, and what keeps the hooks on until it ends.

mod connections;
mod prompt;
mod settings;

use std::path::Path;

use hedgerow_hosts::Reply;
use hedgerow_model::Mode;
use hedgerow_model::text::{clip, escape_controls};
use hedgerow_workspace::{Settings, Workspace};

pub(crate) use prompt::caution;
pub(crate) use settings::{denial, remember_settings, weakened_settings};

/// The boundary, from the policy and `clients.yaml` alone.
pub(crate) fn briefing(workspace: &Workspace, settings: &Settings, cwd: &Path) -> Reply {
    let policy = match workspace.policy() {
        Ok(policy) => policy,
        Err(error) => {
            let context = format!(
                "hedgerow guards this workspace, but its policy could not be loaded: {}\n\
                 Every call on data needs approval until a person mends it. Tell the user.",
                shown(&error.to_string())
            );
            return Reply::Start { context, title: None, notice: None };
        }
    };
    let client = shown(&policy.active_client);
    let domains: Vec<_> = policy.allowed_domains.iter().map(|urn| urn.as_str()).collect();
    let changes = match &policy.allowed_environments {
        Some(names) => format!("outside [{}]", shown(&names.join(", "))),
        None => "in production".to_owned(),
    };
    let effect = match policy.mode {
        Mode::Audit => {
            "It is in audit mode: a call that crosses this line is recorded, not stopped."
        }
        _ => {
            "If a call is stopped, use the alternative given or ask the user; do not work round it."
        }
    };
    let context = format!(
        "hedgerow guards this workspace, which is for {client}.\n\
         Use only data in these catalog domains and beneath them: [{}]. Other domains are other \
         clients'.\nChanges to data {changes} need the user's approval.\n{effect}",
        shown(&domains.join(", "))
    );
    let file = workspace.policy_source();
    let notice = (policy.mode == Mode::Audit).then(|| {
        format!(
            "hedgerow is in audit mode for {client}: nothing is being stopped, and calls are only \
             recorded. To stop them, set `mode: enforce` in {}.",
            shown(&file.to_string_lossy())
        )
    });
    let context = context + &connections::for_the_model(workspace, &policy);
    let notices = Vec::from_iter(
        notice.into_iter().chain(connections::warnings(workspace, &policy, settings, cwd)),
    );
    let notice = (!notices.is_empty()).then(|| notices.join("\n"));
    Reply::Start { context, title: Some(format!("{client} (hedgerow)")), notice }
}

fn shown(text: &str) -> String {
    escape_controls(&clip(text, 400)).into_owned()
}
