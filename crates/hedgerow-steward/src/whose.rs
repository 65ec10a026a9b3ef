//! Which client a dataset belongs to.

use hedgerow_clients::{Client, Clients, Owner};
use hedgerow_model::wildcard::matches_stars;
use hedgerow_model::{Address, Claim, Domain, ServerKind, Urn};
use itertools::Itertools;

/// The id of the listed client that has one of these domains, or else that of the top domain.
pub(crate) fn by_domain<'a>(clients: &'a Clients, domains: &'a [Domain]) -> Option<&'a str> {
    let mut chains = domains.iter().flat_map(Domain::chain);
    let listed = chains.find_map(|urn| clients.clients.iter().find(|it| it.domain == *urn));
    listed.map(|it| it.id.as_str()).or_else(|| Some(domains.first()?.chain().last()?.id()))
}

/// What `clients.yaml` suggests of a dataset that has no domain.
pub(crate) struct Hint<'a> {
    pub client: &'a Client,
    pub why: String,
    /// The catalog's own evidence counts for more than such a hint.
    pub is_weak: bool,
}

/// A URN holds no host, so a claim is matched by its database, its project or its bucket.
pub(crate) fn by_claims<'a>(clients: &'a Clients, urn: &Urn) -> Option<Hint<'a>> {
    let (key, above) = (urn.dataset()?, &above(urn, 1)?);
    let claims = || claims_on(clients, key.platform);
    let hint =
        |owner: Owner<'a>, why, is_weak| Some(Hint { client: owner.client()?, why, is_weak });

    let nearest = nearest(claims(), above);
    if let Some((owner, claim)) = nearest.first() {
        let owner = nearest.iter().all(|it| it.0 == *owner).then_some(*owner)?;
        return hint(
            owner,
            format!("clients.yaml gives {} to {}.", claim.at, owner.client()?.name),
            false,
        );
    }
    let words = |text: &str| format!("_{}_", text.to_lowercase().replace(['-', '.'], "_"));
    if let Ok(client) = clients
        .clients
        .iter()
        .filter(|it| words(&above.join(".")).contains(&words(&it.id)))
        .exactly_one()
    {
        return hint(
            Owner::Client(client),
            format!(
                "Its database or schema is named after {}, a client in clients.yaml.",
                client.name
            ),
            true,
        );
    }
    let owner = claims().map(|(owner, _)| owner).all_equal_value().ok()?;
    claims().find(|(_, it)| it.at.path.is_empty() && !is_named_by_place(&it.at))?;
    hint(
        owner,
        format!(
            "In clients.yaml, only {} has a connection to {}.",
            owner.client()?.name,
            key.platform
        ),
        true,
    )
}

fn is_named_by_place(address: &Address) -> bool {
    address.kind.is_store() || address.kind == ServerKind::Bigquery
}

/// Whether `clients.yaml` gives a part of a container to someone who does not have all of it. The
/// container is so many levels above the dataset.
pub(crate) fn is_divided(clients: &Clients, dataset: &Urn, levels: usize) -> bool {
    let Some((key, container)) = dataset.dataset().zip(above(dataset, levels)) else {
        return false;
    };
    let holders = nearest(claims_on(clients, key.platform), &container);
    let is_inside = |claim: &Address| {
        spellings(claim).any(|it| it.len() > container.len() && agree(&it, &container))
    };
    let mut parts = claims_on(clients, key.platform).filter(|(_, it)| is_inside(&it.at));
    !container.is_empty() && parts.any(|(owner, _)| holders.iter().all(|it| it.0 != owner))
}

/// The folders, or the database and schema, that are left of a dataset's name without its last parts.
fn above(dataset: &Urn, levels: usize) -> Option<Vec<String>> {
    let is_path =
        ServerKind::of_scheme(dataset.dataset()?.platform).is_some_and(ServerKind::is_store);
    let parts = dataset.short_name().split(if is_path { '/' } else { '.' });
    let mut parts = parts.map(str::to_lowercase).collect_vec();
    parts.truncate(parts.len().checked_sub(levels)?);
    Some(parts)
}

type Held<'a> = (Owner<'a>, &'a Claim);

fn claims_on<'a>(clients: &'a Clients, platform: &str) -> impl Iterator<Item = Held<'a>> {
    let kind = ServerKind::of_scheme(platform);
    clients.claims().filter(move |(_, it)| Some(it.at.kind) == kind)
}

/// The most specific claims that cover these parts of a name.
fn nearest<'a>(claims: impl Iterator<Item = Held<'a>>, parts: &[String]) -> Vec<Held<'a>> {
    let covers = |it: Vec<&String>| it.len() <= parts.len() && agree(&it, parts);
    claims
        .filter(|(_, it)| spellings(&it.at).any(covers))
        .max_set_by_key(|(_, it)| it.at.path.len())
}

/// How the names under a claim may begin. A platform instance, which may be named after the
/// account, comes before the database.
fn spellings(claim: &Address) -> impl Iterator<Item = Vec<&String>> {
    let whole = [&claim.place].into_iter().chain(&claim.path).collect();
    let bare = (!is_named_by_place(claim)).then(|| claim.path.iter().collect());
    [whole].into_iter().chain(bare).filter(|it: &Vec<_>| it.iter().any(|part| *part != "*"))
}

/// As far as both go.
fn agree(wanted: &[&String], parts: &[String]) -> bool {
    wanted.iter().zip(parts).all(|(it, part)| matches_stars(it, part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claims_and_names_suggest_a_client_only_where_they_agree() {
        let text = "version: 1\nclients:\n\
            - {id: acme, connections: [{at: 'snowflake://xy1/sales'}, {at: 'bigquery://ap'}, {at: 'postgres://a/app'}, {at: 'mysql://a'}]}\n\
            - {id: birch, connections: [{at: 'snowflake://xy1/sales/b'}, {at: 's3://lake/b'}, {at: 'postgres://b/app'}]}\n\
            shared: {connections: [{at: 'snowflake://xy1/open'}]}";
        let clients = Clients::parse(text, None, std::path::Path::to_owned).unwrap();
        for (platform, name, wanted) in [
            ("snowflake", "SALES.a.t", Some("acme")),
            ("snowflake", "xy1.sales.b.t", Some("birch")),
            ("snowflake", "open.acme.t", None),
            ("snowflake", "birch_prod.a.t", Some("birch")),
            ("snowflake", "birchwood.a.acme", None),
            ("bigquery", "ap.a.t", Some("acme")),
            ("bigquery", "other.a.t", None),
            ("s3", "lake/b/t.csv", Some("birch")),
            ("postgres", "app.public.t", None),
            ("mysql", "shop.t", Some("acme")),
        ] {
            let urn = Urn::for_dataset(platform, name, "PROD").unwrap();
            assert_eq!(by_claims(&clients, &urn).map(|it| it.client.id.as_str()), wanted, "{name}");
        }
    }
}
