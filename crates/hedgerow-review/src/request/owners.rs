//! The people who answer for an asset, read afresh.

use std::collections::BTreeSet;

use hedgerow_catalog::Catalog;
use hedgerow_datahub::Client;
use hedgerow_model::{Asset, Urn};
use serde::Deserialize;
use serde_json::{Value, json};

use super::RequestError;

const PAGE: usize = 500;
const MOST_MEMBERS: usize = 100_000;
const MEMBERS: &str = "query($urn: String!, $start: Int, $count: Int) { corpGroup(urn: $urn) {
    relationships(input: { types: [\"IsMemberOfGroup\", \"IsMemberOfNativeGroup\"],
        direction: INCOMING, start: $start, count: $count, includeSoftDelete: false }) {
        relationships { entity { urn } } } } }";

pub(super) fn read_asset(client: &Client, urn: &Urn) -> Result<Asset, RequestError> {
    let shown = Catalog::uncached(client.clone()).show(urn.as_str());
    let found = shown.answers().map_err(Clone::clone)?.first();
    found.cloned().ok_or_else(|| RequestError::NoAsset(urn.clone()))
}

/// The asset's owners, else those of the nearest domain at or above `domain` that has some.
pub(super) fn people(
    client: &Client,
    found: &Asset,
    domain: Option<&Urn>,
) -> Result<BTreeSet<Urn>, RequestError> {
    let mut owners = found.owners.clone();
    let deciding = found.domains.iter().find(|it| Some(&it.urn) == domain);
    if let Some(domain) = deciding.or(found.domains.first()).filter(|_| owners.is_empty()) {
        let chain: Vec<Urn> = domain.chain().cloned().collect();
        let stored = client.read_aspect(&chain, "ownership")?;
        let mut listed = stored.iter().map(|it| urns(it.value.as_ref(), "/owners", "/owner"));
        owners = listed.find(|owners| !owners.is_empty()).unwrap_or_default();
    }
    let mut people = BTreeSet::new();
    for owner in owners {
        match owner.entity_type() {
            "corpGroup" => people.extend(members(client, &owner)?),
            _ => people.extend([owner]),
        }
    }
    Ok(people)
}

fn members(client: &Client, group: &Urn) -> Result<BTreeSet<Urn>, RequestError> {
    let mut members = BTreeSet::new();
    for start in (0..=MOST_MEMBERS).step_by(PAGE) {
        let variables = json!({ "urn": group, "start": start, "count": PAGE });
        let data: Value = client.graphql(MEMBERS, variables)?;
        let page = urns(Some(&data), "/corpGroup/relationships/relationships", "/entity/urn");
        let (is_full, before) = (page.len() >= PAGE, members.len());
        members.extend(page);
        if !is_full || members.len() == before {
            return Ok(members);
        }
    }
    let problem = format!("lists members of {group} over the limit of {MOST_MEMBERS}");
    Err(client.error(hedgerow_datahub::ErrorKind::NotDataHub, problem).into())
}

fn urns(value: Option<&Value>, list: &str, field: &str) -> Vec<Urn> {
    let items = value.and_then(|value| value.pointer(list)?.as_array()).into_iter().flatten();
    items.filter_map(|item| Urn::deserialize(item.pointer(field)?).ok()).collect()
}
