use hedgerow_model::rule_id;

use super::{Detector, Need, unless};
use crate::Measure;

pub(super) const DETECTOR: Detector = Detector {
    name: "missing-owner",
    finds: "No owner",
    points: 25,
    detect: |it, _| unless(Measure::Owner.is_met(&it.asset), "No owner on it or on a sibling."),
    repair: Some(Need::Owner),
    rule: Some(rule_id::UNOWNED),
    unseen_via_mcp: Some("a sibling's"),
};
