//! Decisions for when the engine cannot run. None of them allows a call that may reach data.

use hedgerow_model::text::escape_controls;
use hedgerow_model::{
    Action, Decision, Evidence, Match, Mode, Provenance, Risk, Standing, Subject, Verdict, rule_id,
};

use crate::{DecisionContext, Policy};

/// What kept a call from being judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The host's payload, or the call inside it.
    Call,
    Policy,
    Catalog,
    /// A fault in hedgerow.
    Crash,
}

/// An ask that gives the cause.
pub fn unjudged(obstacle: Obstacle, cause: &str) -> Decision {
    let (rule_id, title, remediation) = match obstacle {
        Obstacle::Call => (
            rule_id::UNREADABLE,
            "The call could not be read in full",
            "Read it yourself before you agree.",
        ),
        Obstacle::Policy => (
            rule_id::FAILED,
            "The policy could not be loaded",
            "A person must mend the policy. `hedgerow policy validate` shows the fault.",
        ),
        Obstacle::Catalog => (
            rule_id::CATALOG_FAILED,
            "The catalog could not be checked",
            "Go on only if you know whose data this is.",
        ),
        Obstacle::Crash => (
            rule_id::FAILED,
            "hedgerow failed",
            "Read the call yourself before you agree, and please report this fault.",
        ),
    };
    let stop = Match {
        rule_id: rule_id.to_owned(),
        title: title.to_owned(),
        verdict: Verdict::Ask,
        risk: Risk::High,
        standing: Standing::Applies,
        explanation: format!(
            "This call was not checked: {}.",
            escape_controls(cause.trim_end_matches('.'))
        ),
        remediation: remediation.to_owned(),
        required_approver: None,
        subject: Subject::default(),
        alternative: None,
    };
    Decision {
        verdict: Verdict::Ask,
        policy_verdict: Verdict::Ask,
        mode: Mode::Enforce,
        matches: vec![stop],
        evidence_urns: Vec::new(),
        provenance: Provenance { degraded: true, ..Provenance::default() },
    }
}

/// Under a broken policy, tampering is still denied, data is asked about, and the rest is silent.
pub fn decide_without_policy(action: &Action, cause: &str, when: DecisionContext<'_>) -> Decision {
    if action.tampering.is_empty() && action.touches_data() {
        return unjudged(Obstacle::Policy, cause);
    }
    let tampering = Action { tampering: action.tampering.clone(), ..Action::default() };
    let no_evidence = Evidence { provenance: Provenance::default(), resolutions: Vec::new() };
    Policy::default().decide(&tampering, &no_evidence, when)
}
