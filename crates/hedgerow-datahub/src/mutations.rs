//! A repair through GraphQL, which takes the narrow privileges that a table's owner has.
//!
//! These mutations have no condition, so they serve only when the conditional write is forbidden.

use hedgerow_model::{Change, Slot, Urn};
use serde_json::{Value, json};

/// The mutation's name, the type of its input, and the input. `None` if no one mutation makes exactly
/// this change. `path` is the column as the server spells it.
pub(crate) fn of(
    urn: &Urn,
    change: &Change,
    path: Option<&str>,
) -> Option<(&'static str, &'static str, Value)> {
    let (before, after) = (&change.before.values, &change.after);
    let (added, removed) = (
        Vec::from_iter(after.iter().filter(|it| !before.contains(it))),
        Vec::from_iter(before.iter().filter(|it| !after.contains(it))),
    );
    let (table, column) = (
        json!([{ "resourceUrn": urn }]),
        json!([{ "resourceUrn": urn, "subResource": path, "subResourceType": "DATASET_FIELD" }]),
    );
    Some(match (&change.slot, added.as_slice(), removed.as_slice()) {
        (Slot::Description, ..) => (
            "updateDescription",
            "DescriptionUpdateInput",
            json!({ "resourceUrn": urn, "description": after.concat() }),
        ),
        // It replaces all of a table's domains.
        (Slot::Domains, ..) if after.len() < 2 => (
            "batchSetDomain",
            "BatchSetDomainInput",
            json!({ "domainUrn": after.first(), "resources": table }),
        ),
        (Slot::Owners, [owner], []) => {
            let kind =
                if owner.starts_with("urn:li:corpGroup:") { "CORP_GROUP" } else { "CORP_USER" };
            let owner = json!({ "ownerUrn": owner, "ownerEntityType": kind, "ownershipTypeUrn": "urn:li:ownershipType:__system__technical_owner" });
            (
                "batchAddOwners",
                "BatchAddOwnersInput",
                json!({ "owners": [owner], "resources": table }),
            )
        }
        (Slot::Owners, [], _) => (
            "batchRemoveOwners",
            "BatchRemoveOwnersInput",
            json!({ "ownerUrns": removed, "resources": table }),
        ),
        (Slot::ColumnTags { .. }, _, []) => {
            ("batchAddTags", "BatchAddTagsInput", json!({ "tagUrns": added, "resources": column }))
        }
        (Slot::ColumnTags { .. }, [], _) => (
            "batchRemoveTags",
            "BatchRemoveTagsInput",
            json!({ "tagUrns": removed, "resources": column }),
        ),
        (Slot::ColumnTerms { .. }, _, []) => (
            "batchAddTerms",
            "BatchAddTermsInput",
            json!({ "termUrns": added, "resources": column }),
        ),
        (Slot::ColumnTerms { .. }, [], _) => (
            "batchRemoveTerms",
            "BatchRemoveTermsInput",
            json!({ "termUrns": removed, "resources": column }),
        ),
        _ => return None,
    })
}
