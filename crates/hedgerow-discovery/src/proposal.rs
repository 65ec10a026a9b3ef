//! From where each address was seen to whose it is, and which environment.

use hedgerow_clients::Clients;
use hedgerow_model::wildcard::matches_stars;
use hedgerow_model::{Address, Claim, DEVELOPMENT, PRODUCTION, ServerKind};
use itertools::Itertools;

use crate::files::listed;
use crate::sighting::{Sighting, Sign};
use crate::survey::Laptop;

/// A folder with such a name gives nothing away when a host has the same word.
const COMMON_WORDS: &str = "app api web www data analytics warehouse internal cloud client project shop main prod dev test staging sandbox \
    default example com net org aws google azure postgres mysql snowflake databricks supabase the new old";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposed {
    pub claim: Claim,
    pub found_in: String,
}

/// An address that is left for a person to assign.
#[derive(Clone, Debug)]
pub struct Unclaimed {
    pub at: Address,
    pub found_in: String,
    /// What assigning it would add.
    pub claims: Vec<Proposed>,
}

pub struct Proposal {
    /// In the order of the clients that were given.
    pub connections: Vec<Vec<Proposed>>,
    pub unclaimed: Vec<Unclaimed>,
}

/// Whether a host's, a profile's or a domain's name has the client's id, or its first word, among its words.
pub fn is_named_after(name: &str, id: &str) -> bool {
    let words = |text: &str| {
        text.to_lowercase()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
            .collect_vec()
    };
    let (name, id) = (words(name), words(id));
    let is_telling = |word: &&String| word.len() > 2 && !listed(COMMON_WORDS, word);
    id.first().into_iter().chain([&id.concat()]).filter(is_telling).any(|word| name.contains(word))
}

/// `known` holds the claims that stand, which a proposal must not cover for another client. With
/// `uses_saved`, a saved connection that no folder uses goes to the client that it is named after.
pub fn propose(
    clients: &[(&str, &[Sighting])],
    known: &Clients,
    laptop: &Laptop,
    uses_saved: bool,
) -> Proposal {
    let namesake = |name: &str| {
        clients.iter().positions(|(id, _)| is_named_after(name, id)).exactly_one().ok()
    };
    let mut seen = Vec::from_iter(clients.iter().enumerate().flat_map(|(at, (id, all))| {
        all.iter().map(move |it| {
            (Some(at).filter(|_| !it.is_commented || is_at_home(&it.address, id, all)), it.clone())
        })
    }));
    for saved in laptop.saved.iter().filter(|_| uses_saved) {
        let client = namesake(&saved.address.place).or_else(|| namesake(&saved.name));
        seen.extend(laptop.sightings_of(saved, &saved.source).into_iter().map(|it| (client, it)));
    }
    let mut proposal =
        Proposal { connections: vec![Vec::new(); clients.len()], unclaimed: Vec::new() };
    for server in seen.iter().map(|(_, it)| it.address.server()).unique() {
        let here = seen.iter().filter(|(_, it)| it.address.server() == server).collect_vec();
        let owner = namesake(&server.place);
        let users = |all: &[&(Option<usize>, Sighting)]| {
            all.iter().filter_map(|(client, _)| *client).chain(owner).unique().collect_vec()
        };
        let holders = known
            .claims()
            .filter(|(_, it)| server.covers(&it.at))
            .map(|(holder, _)| holder.client().map(|it| it.id.as_str()))
            .collect_vec();
        let is_alone =
            |user: usize| holders.iter().all(|it| *it == clients.get(user).map(|(id, _)| *id));
        let is_whole = match users(&here).as_slice() {
            [] => true,
            [only] => is_alone(*only),
            _ => false,
        };
        let databases =
            here.iter().map(|(_, it)| it.database().filter(|_| !is_whole)).unique().collect_vec();
        for database in databases {
            let group = here
                .iter()
                .copied()
                .filter(|(_, it)| is_whole || it.database() == database)
                .collect_vec();
            let sightings = group.iter().map(|(_, it)| it).collect_vec();
            let claims = claims(&server, database, &sightings);
            let user = match users(&group).as_slice() {
                // Another client's folder may hold a stale line, but a server has its owner's name.
                [_, _, ..] => {
                    owner.filter(|it| group.iter().any(|(client, _)| *client == Some(*it)))
                }
                [only] => {
                    Some(*only).filter(|it| is_whole || database.is_some() || Some(*it) == owner)
                }
                [] => None,
            };
            match user.and_then(|it| proposal.connections.get_mut(it)) {
                Some(own) => own.extend(claims),
                None => {
                    let named = sightings
                        .iter()
                        .filter_map(|it| it.database())
                        .unique()
                        .exactly_one()
                        .ok()
                        .filter(|_| !server.kind.is_store() || !is_whole);
                    let at = Address { path: Vec::from_iter(named.cloned()), ..server.clone() };
                    let found_in = group
                        .iter()
                        .unique_by(|(client, _)| client)
                        .map(|(_, it)| &it.found_in)
                        .join("; ");
                    proposal.unclaimed.push(Unclaimed { at, found_in, claims });
                }
            }
        }
    }
    // A claim with no port covers them all.
    for own in &mut proposal.connections {
        let all = own.iter().map(|it| it.claim.clone()).collect_vec();
        own.retain(|Proposed { claim, .. }| {
            claim.at.port.is_none()
                || !all.contains(&Claim {
                    at: Address { port: None, ..claim.at.clone() },
                    ..claim.clone()
                })
        });
    }
    proposal
}

/// Whether a host has the client's name, or is in one domain with another of theirs. A cloud's own domains are deeper.
fn is_at_home(address: &Address, id: &str, seen: &[Sighting]) -> bool {
    let domain = |it: &Address| {
        it.place
            .split_once('.')
            .map(|(_, rest)| rest.to_owned())
            .filter(|it| it.contains('.') && it.matches('.').count() < 3)
    };
    is_named_after(&address.place, id)
        || domain(address).is_some()
            && seen.iter().any(|it| !it.is_commented && domain(&it.address) == domain(address))
}

/// A claim on the server, or on one of its databases, and the narrower ones whose environment differs.
fn claims(server: &Address, only: Option<&String>, seen: &[&Sighting]) -> Vec<Proposed> {
    let (place, mut claims) = (Sign::of_place(server), Vec::<Proposed>::new());
    let mut add =
        |path: Vec<String>, is_development: bool, sighting: &Sighting| {
            let environment = if is_development { DEVELOPMENT } else { PRODUCTION }.to_owned();
            let claim = Claim { at: Address { path, ..server.clone() }, environment };
            if claims.iter().rfind(|it| it.claim.at.covers(&claim.at)).is_none_or(|it| {
                it.claim.environment != claim.environment && it.claim.at != claim.at
            }) {
                claims.push(Proposed { claim, found_in: sighting.found_in.clone() });
            }
        };
    let says = |group: &[&Sighting], sign| group.iter().any(|it| it.sign == Some(sign));
    let Some(first) = seen.first() else { return Vec::new() };
    if only.is_none() {
        // A login for development says nothing of the other databases on its server, or in a Snowflake account.
        let is_undivided =
            server.kind != ServerKind::Snowflake && seen.iter().all(|it| it.database().is_none());
        let by_name = is_undivided && place.is_none() && says(seen, Sign::Development);
        add(
            Vec::new(),
            (place == Some(Sign::Development) || by_name)
                && !(is_undivided && says(seen, Sign::Production)),
            first,
        );
    }
    for database in seen.iter().map(|it| it.database()).unique() {
        let group = seen.iter().copied().filter(|it| it.database() == database).collect_vec();
        let path = Vec::from_iter(database.cloned());
        if let Some((name, first)) =
            database.zip(group.iter().find(|it| it.sign.is_some()).or(group.first()))
        {
            let sign =
                Sign::of_database(server, name)
                    .or(place)
                    .or(says(&group, Sign::Development).then_some(Sign::Development));
            add(
                path.clone(),
                sign == Some(Sign::Development) && !says(&group, Sign::Production),
                first,
            );
        }
        let (targets, others): (Vec<&Sighting>, Vec<&Sighting>) =
            group.iter().partition(|it| it.sign == Some(Sign::Development));
        for (target, schema) in
            targets.iter().flat_map(|it| it.schemas.iter().rev().map(move |schema| (it, schema)))
        {
            let is_shared = others
                .iter()
                .flat_map(|it| &it.schemas)
                .any(|it| matches_stars(schema, it) || matches_stars(it, schema));
            if !is_shared && (database.is_some() || server.kind == ServerKind::Bigquery) {
                add([path.as_slice(), std::slice::from_ref(schema)].concat(), true, target);
            }
        }
    }
    claims
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each client's sightings, as `ADDRESS LABEL`. The result has a line for each client, and one for the rest.
    fn proposed(acme: &[&str], birch: &[&str]) -> [String; 3] {
        let sighting = |text: &&str| {
            let (address, label) = text.split_once(' ').unwrap_or((text, ""));
            let address: Address = address.parse().unwrap();
            let schemas = Vec::from_iter(address.path.get(1).cloned());
            Sighting { schemas, ..Sighting::new(address, "a file", label) }
        };
        let [acme, birch] = [acme, birch].map(|it| it.iter().map(sighting).collect_vec());
        let proposal = propose(
            &[("acme", &acme), ("birch", &birch)],
            &Clients::default(),
            &Laptop::new(None),
            true,
        );
        let line = |at: usize| {
            proposal.connections[at]
                .iter()
                .map(|it| format!("{} {}", it.claim.at, it.claim.environment))
                .join(", ")
        };
        [line(0), line(1), proposal.unclaimed.iter().map(|it| &it.at).join(", ")]
    }

    #[test]
    fn only_a_sign_makes_an_address_development() {
        for (seen, wanted) in [
            (&["postgres://db.a.example/shop"][..], "postgres://db.a.example PROD"),
            (&["postgres://db.a.dev/latest"], "postgres://db.a.dev PROD"),
            (&["postgres://c.redshift.example/dev"], "postgres://c.redshift.example PROD"),
            (&["postgres://dev.a.example/shop"], "postgres://dev.a.example DEV"),
            (
                &["postgres://db.a.example/shop staging"],
                "postgres://db.a.example PROD, postgres://db.a.example/shop DEV",
            ),
            (&["postgres://prod.a.example/shop dev"], "postgres://prod.a.example PROD"),
            (&["snowflake://xy1 dev"], "snowflake://xy1 PROD"),
            (
                &["snowflake://xy1/wh/me dev", "snowflake://xy1/wh/marts prod"],
                "snowflake://xy1 PROD, snowflake://xy1/wh/me DEV",
            ),
            (
                &["snowflake://xy1/wh/marts dev", "snowflake://xy1/wh/marts prod"],
                "snowflake://xy1 PROD",
            ),
        ] {
            assert_eq!(proposed(seen, &[])[0], wanted);
        }
    }

    #[test]
    fn a_server_that_two_clients_use_is_split_or_left() {
        let found = proposed(
            &["postgres://db.x.example/a", "postgres://db.x.example/both"],
            &["postgres://db.x.example/b", "postgres://db.x.example/both"],
        );
        assert_eq!(
            found,
            [
                "postgres://db.x.example/a PROD",
                "postgres://db.x.example/b PROD",
                "postgres://db.x.example/both"
            ]
        );
    }

    #[test]
    fn a_stale_line_does_not_take_another_clients_server() {
        let theirs = "postgres://db.birch.example/shop";
        assert_eq!(proposed(&[theirs], &[]), ["", "", theirs]);
        assert_eq!(
            proposed(&[theirs], &[theirs]),
            ["", "postgres://db.birch.example/shop PROD", ""]
        );
    }
}
