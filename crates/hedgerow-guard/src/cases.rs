//! Puts each workspace that applies on the docket, with its policy.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use hedgerow_model::{Action, ToolCall};
use hedgerow_policy::{Obstacle, Policy};
use hedgerow_workspace::Workspace;

use crate::docket::Docket;

/// A workspace that applies, with its place on the docket.
pub(crate) struct Opened {
    pub case: usize,
    pub workspace: Workspace,
    /// Empty only while the policy is known to have no rules of its own.
    policy: OnceCell<Result<Arc<Policy>, String>>,
}

impl Opened {
    pub(crate) fn policy(&self, docket: &Docket) -> &Result<Arc<Policy>, String> {
        self.policy.get_or_init(|| {
            let policy = Arc::new(self.workspace.policy().map_err(|error| error.to_string())?);
            docket.set_policy(self.case, Arc::clone(&policy));
            Ok(policy)
        })
    }

    /// Whether the action is allowed whatever the rest of the policy holds, even a mistake.
    pub(crate) fn has_nothing_to_say_of(&self, action: &Action) -> bool {
        self.policy.get().is_none() && hedgerow_policy::needs_no_builtin_rule(action)
    }
}

/// Those whose workspaces apply before anything of the call has been read.
pub(crate) fn first_folders<'a>(
    project_dir: &'a Path,
    call: &'a ToolCall,
) -> impl Iterator<Item = &'a Path> {
    let elsewhere = Some(call.cwd.as_path()).filter(|cwd| *cwd != project_dir);
    std::iter::once(project_dir).chain(elsewhere)
}

/// Puts the workspace that holds each path on the docket, unless it is there already.
pub(crate) fn open<'a>(docket: &Docket, paths: impl IntoIterator<Item = &'a Path>) -> Vec<Opened> {
    open_each(docket, paths, |_| None)
}

/// The same, but a policy with no rules of its own is parsed only if the call turns out to need it.
pub(crate) fn open_lazily<'a>(
    docket: &Docket,
    paths: impl IntoIterator<Item = &'a Path>,
) -> Vec<Opened> {
    open_each(docket, paths, Workspace::policy_text_without_rules)
}

fn open_each<'a>(
    docket: &Docket,
    paths: impl IntoIterator<Item = &'a Path>,
    text_for_later: fn(&Workspace) -> Option<String>,
) -> Vec<Opened> {
    let load = |workspace: Workspace| {
        let opened = Opened { case: docket.open(&workspace)?, workspace, policy: OnceCell::new() };
        if let Some(text) = text_for_later(&opened.workspace) {
            docket.set_unparsed(opened.case, text);
        } else {
            opened.policy(docket);
        }
        docket.set_waiting(opened.case, Obstacle::Call);
        Some(opened)
    };
    paths.into_iter().filter_map(Workspace::find).filter_map(load).collect()
}
