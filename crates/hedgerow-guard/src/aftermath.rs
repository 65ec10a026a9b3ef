//! The events that follow calls. They get no answer, whatever happens.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use hedgerow_audit::Trail;
use hedgerow_workspace::{Home, Settings, Workspace};
use jiff::Timestamp;

use crate::hosts::Aftermath;
use crate::write_back::{Finalizer, WriteBackError};

/// Work that takes longer than a hook may.
#[derive(Clone, Copy, Debug)]
pub enum Chore {
    /// Writing what is due to DataHub.
    WriteBack,
    /// Indexing the catalog's files.
    Index,
    /// Emptying the audit trail's log, which syncs the disk.
    Tidy,
}

/// Starts a process that outlives the hook, to do the chore for the workspace at this root.
pub type HandOver = fn(Chore, &Path) -> io::Result<()>;

pub(crate) type Fault = Box<dyn std::error::Error + Send + Sync>;

pub(crate) fn attend(event: Aftermath, project: &Path, hand_over: HandOver) -> Result<(), Fault> {
    let trail = Trail::open_existing(Home::from_env()?.audit_path())?;
    // Without a trail nothing was ever decided, so there is nothing to note or to write.
    let Some(mut trail) = trail else { return Ok(()) };
    match event {
        Aftermath::Outcome { session_id, tool_use_id, outcome } => {
            trail.record_outcome(&session_id, &tool_use_id, outcome, Timestamp::now())?;
            Ok(())
        }
        Aftermath::Pause { session_id } => {
            let reached = trail.activity(Some(&session_id))?;
            let workspaces = reached.iter().filter_map(|it| Workspace::at(&it.workspace_root));
            let mut seen = BTreeSet::<PathBuf>::new();
            let settings = Settings::from_env()?;
            // A fault in one workspace does not keep the next from being written.
            (Workspace::find(project).into_iter().chain(workspaces))
                .filter(|workspace| seen.insert(workspace.root.clone()))
                .map(|workspace| write_back(&settings, &workspace, &session_id, hand_over))
                .fold(Ok(()), Result::and)
        }
    }
}

fn write_back(
    settings: &Settings,
    workspace: &Workspace,
    session_id: &str,
    hand_over: HandOver,
) -> Result<(), Fault> {
    let finalizer = match Finalizer::new(settings, workspace) {
        // Nothing is to be written. Where that is a fault, each call on data has already said so.
        Err(WriteBackError::Off | WriteBackError::Source(_) | WriteBackError::Policy(_)) => {
            return Ok(());
        }
        other => other?,
    };
    if finalizer.enqueue(session_id)? {
        hand_over(Chore::WriteBack, &workspace.root)?;
    }
    Ok(())
}
