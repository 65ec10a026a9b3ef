//! The events that follow calls. They get no answer, whatever happens.

use std::path::Path;

use hedgerow_audit::Trail;
use hedgerow_hosts::FollowUp;
use hedgerow_review::{Finalizer, WriteBackError};
use hedgerow_workspace::Workspace;
use itertools::Itertools;
use jiff::Timestamp;

use crate::error::HookError;
use crate::{BackgroundJob, Hook};

pub(crate) fn follow_up(hook: &Hook, event: FollowUp, project: &Path) -> Result<(), HookError> {
    let trail = Trail::open_existing(hook.settings()?.home.audit_path())?;
    // Without a trail nothing was ever decided, so there is nothing to note or to write.
    let Some(mut trail) = trail else { return Ok(()) };
    match event {
        FollowUp::Outcome { session_id, tool_use_id, outcome } => {
            trail.record_outcome(&session_id, &tool_use_id, outcome, Timestamp::now())?;
            Ok(())
        }
        FollowUp::Pause { session_id } => {
            let (reached, settings) = (trail.activity(Some(&session_id))?, hook.settings()?);
            let workspaces = reached.iter().filter_map(|it| {
                settings
                    .workspace(&it.workspace_root)
                    .filter(|found| found.root == it.workspace_root)
            });
            // A fault in one workspace does not keep the next from being written.
            (settings.workspace(project).into_iter().chain(workspaces))
                .unique_by(|workspace| workspace.root.clone())
                .map(|workspace| write_back(hook, &workspace, &session_id))
                .fold(Ok(()), Result::and)
        }
    }
}

fn write_back(hook: &Hook, workspace: &Workspace, session_id: &str) -> Result<(), HookError> {
    let finalizer = match Finalizer::new(hook.settings()?, workspace) {
        // Nothing is to be written. Where that is a fault, each call on data has already said so.
        Err(WriteBackError::Off | WriteBackError::Source(_) | WriteBackError::Policy(_)) => {
            return Ok(());
        }
        other => other?,
    };
    if finalizer.enqueue(session_id)? {
        (hook.spawn)(BackgroundJob::WriteBack, &workspace.root)?;
    }
    Ok(())
}
