use super::{Detector, Need, unless};
use crate::Measure;

pub(super) const DETECTOR: Detector = Detector {
    name: "missing-description",
    finds: "No description, ingested or edited",
    points: 10,
    detect: |it, _| {
        unless(Measure::Description.is_met(&it.asset), "No description on it or on a sibling.")
    },
    repair: Some(Need::Description),
    rule: None,
    unseen_via_mcp: Some("a sibling's"),
};
