//! Asks the catalog about an action, and then the policy.

use hedgerow_catalog::{Catalog, LineageRequest};
use hedgerow_model::{Action, Decision, Evidence, Touch};
use hedgerow_policy::{DecisionContext, Policy};

use crate::placing::Placer;

/// A policy with its catalog: all that is needed to decide about an action.
pub(crate) struct Evaluator<'a> {
    pub policy: &'a Policy,
    pub catalog: &'a Catalog,
    pub placer: &'a Placer<'a>,
    pub when: DecisionContext<'a>,
}

impl Evaluator<'_> {
    pub(crate) fn decide(&self, action: &Action) -> (Decision, Evidence) {
        let wanted = |touch: &Touch| self.policy.wants_lineage(action, touch, self.when.hook_event);
        let lineage =
            LineageRequest { critical: &self.policy.critical_downstream, wanted: &wanted };
        let mut evidence = self.catalog.evidence(&action.touches, &lineage);
        for (touch, resolution) in action.touches.iter().zip(&mut evidence.resolutions) {
            self.placer.place(touch, resolution, evidence.provenance.provider);
        }
        (
            self.policy.decide(&self.placer.without_harmless_gaps(action), &evidence, self.when),
            evidence,
        )
    }
}
