//! Whose the server is that a touch goes to.

use hedgerow_clients::Owner;
use hedgerow_model::{
    Address, Claim, Connection, DEVELOPMENT, Namespace, PlacementKind, Resolution, ServerKind,
    Target, Touch,
};
use hedgerow_workspace::{folder_of, resolve_links};

use super::{Holder, Placer, placement};

/// The vendors' sample data, which every account has.
const PUBLIC_DATABASES: [&str; 2] = ["bigquery-public-data", "snowflake_sample_data"];

/// Each address that a touch is known by, with its own database and schema in place of the defaults.
pub(crate) fn route_of(touch: &Touch) -> Vec<Address> {
    if let Target::Path(object) = &touch.target {
        return Vec::from_iter(object.address());
    }
    let Namespace { database, schema } = namespace(&touch.target);
    let narrow = |address: &Address| match (address.kind, &database) {
        (ServerKind::Bigquery, _) => {
            let project = database.as_ref().and_then(|it| Address::new(address.kind, it));
            Address { path: Vec::from_iter(schema.clone()), ..project.unwrap_or(address.clone()) }
        }
        (kind, _) if kind.has_no_schemas() && (schema.is_some() || database.is_some()) => {
            Address { path: Vec::from_iter(schema.clone().or(database.clone())), ..address.clone() }
        }
        (kind, Some(database)) if kind.is_database() => Address {
            path: [database.clone()].into_iter().chain(schema.clone()).collect(),
            ..address.clone()
        },
        _ => address.clone(),
    };
    touch.connection.iter().flat_map(|it| &it.route).map(narrow).collect()
}

fn namespace(target: &Target) -> Namespace {
    match target {
        Target::Table(name) => name.namespace(),
        Target::Namespace(namespace) | Target::Contents(namespace) => namespace.clone(),
        _ => Namespace::default(),
    }
}

impl<'a> Placer<'a> {
    /// `None` if the connection says nothing, so that only the name counts.
    pub(super) fn server_holder(
        &self,
        touch: &Touch,
        resolution: &Resolution,
    ) -> Option<Holder<'a>> {
        let (route, database) =
            (route_of(touch), namespace(&touch.target).database.unwrap_or_default());
        let is_sample =
            database == "samples" && route.iter().any(|it| it.kind == ServerKind::Databricks);
        if is_sample || PUBLIC_DATABASES.contains(&database.as_str()) {
            let placement = placement(
                PlacementKind::Shared,
                route.first().cloned(),
                "It is public data.".to_owned(),
                Some(true),
            );
            return Some(Holder { client: None, environment: Some(DEVELOPMENT), placement });
        }
        let unknown = Connection::default();
        let connection = touch.connection.as_deref().unwrap_or(&unknown);
        if let Some(holder) = self.holder_of(connection, &route) {
            return Some(holder);
        }
        let undecided = |kind, address, how| {
            Some(Holder {
                client: None,
                environment: None,
                placement: placement(kind, address, how, None),
            })
        };
        if connection.is_local() {
            let has_database = !database.is_empty()
                || route.first()?.kind.has_no_schemas() && !route.first()?.path.is_empty();
            let is_catalogued =
                has_database && resolution.lookup.answers().is_ok_and(|it| !it.is_empty());
            return (!is_catalogued).then(|| self.local(connection, &route, None));
        }
        let Some(address) = route.iter().find(|it| !it.is_loopback()) else {
            let how = "Where it connects is known only at run time.".to_owned();
            return undecided(PlacementKind::Unreadable, None, how)
                .filter(|_| touch.connection.is_some() && touch.executes);
        };
        // An MCP server that shows neither an address nor a connection's name has given none.
        let is_given = address.kind != ServerKind::Aws
            && (address.kind != ServerKind::Mcp || !address.path.is_empty());
        // Where a tunnel's far end is no known server, its local port is what a person can claim.
        let address = route
            .first()
            .filter(|it| it.port.is_some() && !address.kind.is_database())
            .unwrap_or(address);
        let how = format!("{}, which nobody has claimed.", connects(connection, address));
        undecided(PlacementKind::Unclaimed, Some(address.clone()), how)
            .filter(|_| is_given && self.has_claims())
    }

    /// Whether SQL that was not read can reach nothing but this client's development data.
    pub(crate) fn reaches_only_development(&self, connection: &Connection) -> bool {
        let Some(holder) = self.holder_of(connection, &connection.route) else { return false };
        let Some(address) = holder.placement.address else { return false };
        let claims =
            self.workspace.clients.claims().map(|(_, claim)| claim).chain(&self.policy.connections);
        let mut on_that_server =
            claims.filter(|it| Address { path: Vec::new(), ..it.at.clone() }.covers(&address));
        // A login to one database of a warehouse can name any other.
        let is_whole = |it: &Claim| it.at.path.is_empty() && it.environment == DEVELOPMENT;
        let is_closed = match address.kind {
            ServerKind::Bigquery | ServerKind::Mcp => false,
            _ => holder.placement.kind == PlacementKind::Local || on_that_server.any(is_whole),
        };
        is_closed
            && holder.placement.is_ours == Some(true)
            && holder.environment == Some(DEVELOPMENT)
            && holder.placement.kind != PlacementKind::Shared
    }

    /// By a claim on any of its addresses, or else by the folder whose compose file provides it.
    fn holder_of(&self, connection: &Connection, route: &[Address]) -> Option<Holder<'a>> {
        // Inside a container or on another machine, "localhost" is not this one.
        let is_elsewhere = |it: &&Address| it.is_loopback() && it.port.is_none() && route.len() > 1;
        let claimed = route
            .iter()
            .filter(|it| !is_elsewhere(it))
            .find_map(|it| Some((it, self.claim_on(it)?)));
        let Some((address, (owner, claim))) = claimed else {
            let folder =
                resolve_links(connection.folder.as_ref().filter(|_| connection.is_local())?);
            return Some(self.local(
                connection,
                route,
                folder_of(&self.workspace.clients, &folder).map(|(owner, _)| owner),
            ));
        };
        let (kind, client, environment) = match owner {
            Some(Owner::Shared) => (PlacementKind::Shared, None, DEVELOPMENT),
            owner => (
                PlacementKind::Claimed,
                owner.and_then(Owner::client).or(self.own),
                claim.environment.as_str(),
            ),
        };
        let name = client.map_or(&self.policy.active_client, |it| &it.name);
        let whose = match environment {
            _ if kind == PlacementKind::Shared => "shared".to_owned(),
            DEVELOPMENT => format!("{name}'s development"),
            hedgerow_model::PRODUCTION => format!("{name}'s production"),
            other => format!("{name}'s {other}"),
        };
        let is_another = |database: &&String| {
            connection
                .route
                .first()
                .and_then(|it| it.path.first())
                .is_some_and(|it| it != *database)
        };
        let which = address
            .path
            .first()
            .filter(is_another)
            .map_or("which".to_owned(), |it| format!("where {it}"));
        let how = format!("{}, {which} is {whose}.", connects(connection, address));
        let is_ours = owner.is_none_or(|it| self.is_ours(it));
        Some(Holder {
            client,
            environment: Some(environment),
            placement: placement(kind, Some(address.clone()), how, Some(is_ours)),
        })
    }

    /// The owner is `None` for a claim in the policy, which can only make the user's own list stricter.
    fn claim_on(&self, address: &Address) -> Option<(Option<Owner<'a>>, &'a Claim)> {
        let in_policy = Claim::on(&self.policy.connections, address);
        let is_stricter = |it: &&Claim| {
            it.environment != DEVELOPMENT && self.policy.is_production(&it.environment)
        };
        match (self.workspace.clients.claim_on(address), in_policy) {
            (Some((owner, _)), Some(claim)) if self.is_ours(owner) && is_stricter(&claim) => {
                Some((None, claim))
            }
            (Some((owner, claim)), _) => Some((Some(owner), claim)),
            (None, claim) => Some((None, claim?)),
        }
    }

    fn local(
        &self,
        connection: &Connection,
        route: &[Address],
        owner: Option<Owner<'a>>,
    ) -> Holder<'a> {
        let start = route.last().map(|it| connects(connection, it)).unwrap_or_default();
        let how = match &connection.folder {
            Some(folder) => {
                format!("{start}, which the compose file in {} provides.", folder.display())
            }
            None => format!("{start}, on this machine."),
        };
        let is_ours = owner.is_none_or(|it| self.is_ours(it));
        let placement = placement(PlacementKind::Local, route.first().cloned(), how, Some(is_ours));
        Holder {
            client: owner.and_then(Owner::client).or(self.own),
            environment: Some(DEVELOPMENT),
            placement,
        }
    }
}

fn connects(connection: &Connection, address: &Address) -> String {
    let source = connection.source.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
    let place = address.server().to_string();
    format!("It connects to {}{source}", place.split_once("://").map_or("", |(_, it)| it))
}
