//! The decisions on a call while they are being made, kept where they outlive work that fails.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hedgerow_model::{Action, Decision, Evidence, Mode, Verdict};
use hedgerow_policy::{Obstacle, Policy, unjudged};
use hedgerow_workspace::{Settings, Workspace};
use itertools::Itertools;

use crate::deadline::Failure;
use crate::{CallDecision, LoadedWorkspace, WorkspaceDecision};

/// Each workspace's decision is an ask until its real one replaces it. Clones share their state.
#[derive(Clone, Default)]
pub struct PendingDecisions(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    action: Arc<Action>,
    workspaces: Vec<PendingDecision>,
    notices: Vec<String>,
}

struct PendingDecision {
    root: PathBuf,
    policy: Option<Arc<Policy>>,
    /// What the work is waiting on, until there is a decision.
    made: Result<(Decision, Option<Arc<Evidence>>), Obstacle>,
}

impl PendingDecisions {
    /// Adds the workspace that holds each path, and gives those that are new.
    pub fn load<'a>(
        &self,
        settings: &Settings,
        paths: impl IntoIterator<Item = &'a Path>,
    ) -> Vec<LoadedWorkspace> {
        paths
            .into_iter()
            .dedup()
            .filter_map(|path| self.load_one(settings.workspace(path)?))
            .collect()
    }

    pub(crate) fn load_one(&self, workspace: Workspace) -> Option<LoadedWorkspace> {
        let loaded = self.add(&workspace.root).then(|| LoadedWorkspace::load(workspace))?;
        self.update(&loaded, |it| {
            (it.policy, it.made) = (loaded.policy.clone().ok(), Err(Obstacle::Call))
        });
        Some(loaded)
    }

    /// Notes that a workspace applies, before its policy is read. False if that was known.
    pub fn add(&self, root: &Path) -> bool {
        let known = &mut self.state().workspaces;
        let is_new = known.iter().all(|it| it.root != root);
        known.extend(is_new.then(|| PendingDecision {
            root: root.to_owned(),
            policy: None,
            made: Err(Obstacle::Policy),
        }));
        is_new
    }

    pub(crate) fn await_catalog(&self, of: &LoadedWorkspace) {
        self.update(of, |it| it.made = Err(Obstacle::Catalog));
    }

    pub(crate) fn set(
        &self,
        of: &LoadedWorkspace,
        decision: &Decision,
        evidence: Option<&Arc<Evidence>>,
    ) {
        let made = Ok((decision.clone(), evidence.cloned()));
        self.update(of, |it| it.made = made);
    }

    pub(crate) fn set_action(&self, action: Arc<Action>) {
        self.state().action = action;
    }

    pub(crate) fn notify(&self, notice: &str) {
        self.state().notices.push(hedgerow_model::text::escape_controls(notice).into_owned());
    }

    /// `failure` is why any workspace is still undecided.
    pub fn close(&self, failure: Option<&Failure>) -> CallDecision {
        let State { action, workspaces, notices } = std::mem::take(&mut *self.state());
        let close = |PendingDecision { root, policy, made }| {
            // No mode lets tampering through.
            let mode = policy.as_ref().filter(|_| action.tampering.is_empty()).map(|it| it.mode);
            let (decision, evidence) = made.unwrap_or_else(|waiting| {
                (unfinished(waiting, failure, mode.unwrap_or_default()), None)
            });
            WorkspaceDecision { workspace_root: root, policy, decision, evidence }
        };
        CallDecision { workspaces: workspaces.into_iter().map(close).collect(), action, notices }
    }

    fn update(&self, of: &LoadedWorkspace, change: impl FnOnce(&mut PendingDecision)) {
        self.state().workspaces.iter_mut().find(|it| it.root == of.workspace.root).map(change);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn unfinished(waiting: Obstacle, failure: Option<&Failure>, mode: Mode) -> Decision {
    let (obstacle, cause) = match (failure, waiting) {
        (Some(Failure::Crashed(cause)), _) => (Obstacle::Crash, cause.as_str()),
        (_, Obstacle::Catalog) => (waiting, "the catalog did not answer within the deadline"),
        (_, Obstacle::Policy) => (waiting, "the policy was not read within the 2 s deadline"),
        _ => (waiting, "it was not read within the deadline"),
    };
    let decision = unjudged(obstacle, cause);
    let verdict = if mode == Mode::Audit { Verdict::Allow } else { decision.verdict };
    Decision { verdict, mode, ..decision }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unfinished_work_asks_unless_the_policy_only_records() {
        let crash = Failure::Crashed("it panicked".into());
        for (failure, mode, verdict, rule) in [
            (&Failure::Late, Mode::Enforce, Verdict::Ask, "ZR-017"),
            (&crash, Mode::Enforce, Verdict::Ask, "ZR-000"),
            (&crash, Mode::Audit, Verdict::Allow, "ZR-000"),
        ] {
            let decision = unfinished(Obstacle::Catalog, Some(failure), mode);
            assert_eq!((decision.verdict, decision.rule_id()), (verdict, Some(rule)));
            assert_eq!(decision.policy_verdict, Verdict::Ask);
        }
    }
}
