//! The state of one judgement, kept where a supervisor can finish it if the work fails.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hedgerow_model::{Action, Decision, Evidence, Mode, Verdict};
use hedgerow_policy::{Obstacle, Policy, unjudged};
use hedgerow_workspace::Workspace;

use crate::supervisor::Failure;

/// What the guard made of one call.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    pub action: Arc<Action>,
    /// One for each workspace that applies. With none, the call is not the guard's business.
    pub rulings: Vec<Ruling>,
    /// What went wrong without changing the verdict, for the user.
    pub notices: Vec<String>,
}

/// One workspace's decision.
#[derive(Clone, Debug)]
pub struct Ruling {
    pub workspace_root: PathBuf,
    /// `None` if it could not be loaded.
    pub policy: Option<Arc<Policy>>,
    pub decision: Decision,
    /// `None` if no catalog was asked.
    pub evidence: Option<Evidence>,
}

impl Judgement {
    /// The strictest ruling, and among equals the first.
    pub fn deciding(&self) -> Option<&Ruling> {
        let severity = |ruling: &&Ruling| (ruling.decision.verdict, ruling.decision.policy_verdict);
        self.rulings.iter().rev().max_by_key(severity)
    }

    pub fn verdict(&self) -> Verdict {
        self.deciding().map_or(Verdict::Allow, |ruling| ruling.decision.verdict)
    }
}

/// A judgement in the making. Each workspace's ruling is an ask until its real one replaces it.
#[derive(Clone, Default)]
pub(crate) struct Docket(Arc<Mutex<Draft>>);

#[derive(Default)]
struct Draft {
    action: Arc<Action>,
    cases: Vec<Case>,
    notices: Vec<String>,
}

struct Case {
    root: PathBuf,
    policy: Option<Arc<Policy>>,
    /// What the work is waiting on, until there is a decision.
    state: Result<(Decision, Option<Evidence>), Obstacle>,
}

impl Docket {
    /// Notes that a workspace applies, and returns its case number unless it was noted before.
    pub(crate) fn open(&self, workspace: &Workspace) -> Option<usize> {
        let cases = &mut self.draft().cases;
        if cases.iter().any(|case| case.root == workspace.root) {
            return None;
        }
        cases.push(Case {
            root: workspace.root.clone(),
            policy: None,

            state: Err(Obstacle::Policy),
        });
        Some(cases.len() - 1)
    }

    pub(crate) fn set_policy(&self, case: usize, policy: Arc<Policy>) {
        self.update(case, |case| case.policy = Some(policy));
    }

    pub(crate) fn set_waiting(&self, case: usize, on: Obstacle) {
        self.update(case, |case| case.state = Err(on));
    }

    pub(crate) fn set_decision(&self, case: usize, decision: Decision, evidence: Option<Evidence>) {
        self.update(case, |case| case.state = Ok((decision, evidence)));
    }

    pub(crate) fn set_action(&self, action: Arc<Action>) {
        self.draft().action = action;
    }

    pub(crate) fn notify(&self, notice: String) {
        self.draft().notices.push(notice);
    }

    /// Ends the judgement. `failure` is why any case is still undecided.
    pub(crate) fn close(&self, failure: Option<&Failure>) -> Judgement {
        let Draft { action, cases, notices } = std::mem::take(&mut *self.draft());
        let rule = |case: Case| {
            // No mode lets tampering through.
            let policy = case.policy.as_ref().filter(|_| action.tampering.is_empty());
            let mode = policy.map_or(Mode::Enforce, |policy| policy.mode);
            let (decision, evidence) =
                case.state.unwrap_or_else(|waiting| (unfinished(waiting, failure, mode), None));
            Ruling { workspace_root: case.root, policy: case.policy, decision, evidence }
        };
        let rulings = cases.into_iter().map(rule).collect();
        Judgement { action, rulings, notices }
    }

    fn update(&self, case: usize, change: impl FnOnce(&mut Case)) {
        self.draft().cases.get_mut(case).map(change);
    }

    fn draft(&self) -> MutexGuard<'_, Draft> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn unfinished(waiting: Obstacle, failure: Option<&Failure>, mode: Mode) -> Decision {
    let decision = match (failure, waiting) {
        (Some(Failure::Crashed(cause)), _) => unjudged(Obstacle::Crash, cause),
        (_, Obstacle::Catalog) => {
            unjudged(waiting, "the catalog did not answer within the 2 s deadline")
        }
        (_, Obstacle::Policy) => {
            unjudged(waiting, "the policy was not read within the 2 s deadline")
        }
        _ => unjudged(waiting, "it was not read within the 2 s deadline"),
    };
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
