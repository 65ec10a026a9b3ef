use super::{Detector, unless};

pub(super) const DETECTOR: Detector = Detector {
    name: "missing-property",
    finds: "No value for a structured property that the profile requires",
    points: 10,
    detect: |dataset, profile| {
        let present = dataset.properties.as_ref().map_err(Clone::clone)?;
        let missing = profile.properties(&dataset.asset).iter().filter(|it| !present.contains(it));
        let names: Vec<&str> = missing.map(|urn| urn.id()).collect();
        unless(names.is_empty(), &format!("No value for {}.", names.join(", ")))
    },
    repair: None,
    rule: None,
    unseen_via_mcp: Some("a sibling's"),
};
