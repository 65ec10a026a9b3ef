use super::{Detector, unless};

pub(super) const DETECTOR: Detector = Detector {
    name: "missing-assertion",
    finds: "No assertion, where the profile requires one",
    points: 10,
    detect: |it, _| {
        unless(it.has_assertion.clone()?, "No assertion, and the profile requires one.")
    },
    repair: None,
    rule: None,
    unseen_via_mcp: None,
};
