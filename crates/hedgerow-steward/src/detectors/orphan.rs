use super::{Detector, unless};

pub(super) const DETECTOR: Detector = Detector {
    name: "orphan",
    finds: "No table-level lineage of its own in either direction",
    points: 5,
    detect: |dataset, _| match (&dataset.upstream, &dataset.downstream) {
        (Ok(edges), _) | (_, Ok(edges)) if !edges.is_empty() => Ok(None),
        (Err(cause), _) | (_, Err(cause)) => Err(cause.clone()),
        _ => unless(false, "No lineage in either direction."),
    },
    repair: None,
    rule: None,
    unseen_via_mcp: Some("lineage that the search index lacks"),
};
