use hedgerow_model::rule_id;

use super::{Detector, Need, unless};
use crate::Measure;

pub(super) const DETECTOR: Detector = Detector {
    name: "missing-domain",
    finds: "No domain on it, a sibling or a container",
    points: 30,
    detect: |it, _| {
        unless(Measure::Domain.is_met(&it.asset), "No domain on it, a sibling or a container.")
    },
    repair: Some(Need::Domain),
    rule: Some(rule_id::NO_DOMAIN),
    unseen_via_mcp: Some("a sibling's or a container's"),
};
