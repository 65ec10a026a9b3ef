//! Where a program connects: its own settings, and then the tunnels and containers on the way.

mod clouds;
mod defaults;
pub(crate) mod dotenv;
mod kube;
pub(crate) mod remote;
pub(crate) mod tunnels;
mod view;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use hedgerow_clients::compose::{self, Wanted};
use hedgerow_clients::profiles::ssh;
use hedgerow_clients::{Field, Found, Locator, Machine};
use hedgerow_model::address::FROM_A_CONTAINER;
use hedgerow_model::{Address, Confidence, Connection, Intent, Namespace, ServerKind, Target};
use hedgerow_sql::Session;
use itertools::Itertools;

use crate::Walker;
use crate::base::{Arguments, Finding, Invocation, Remote, Text, listed};

pub(crate) use self::defaults::Defaults;
pub(crate) use self::kube::Switch;
pub(crate) use self::view::View;

/// BigQuery with no default project, where each name gives its own.
pub(crate) const ANY_PROJECT: &str = "*";

/// The options of a locator that take a value.
pub(crate) fn valued(locator: Option<&Locator>) -> impl Iterator<Item = &'static str> {
    let options = locator.map_or(&[][..], |it| it.options).iter();
    options.filter(|(_, field)| *field != Field::NoFiles).map(|(names, _)| *names)
}

/// Gives a session the database and schema that it has none for.
pub(crate) fn complete(session: &mut Session, found: &Found) {
    let [database, schema] = [Field::Database, Field::Schema].map(|it| found.name(it));
    if session.dialect.is_two_level() {
        session.schema = session.schema.take().or(database);
    } else {
        session.database = session.database.take().or(database);
        session.schema = session.schema.take().or(schema);
    }
}

impl Walker<'_> {
    /// Connects the program in hand. `given` is what its operands say, which beats its options.
    pub(crate) fn connect(
        &mut self,
        locator: Option<&Locator>,
        call: &Invocation,
        args: &Arguments,
        mut given: Found,
    ) -> Found {
        let Some(locator) = locator else {
            self.connections = self.reach(call, ServerKind::Ssh, &Found::default());
            return Found::default();
        };
        let mut options = Found::default();
        for (name, value) in &args.options {
            if let Some((_, field)) = locator.options.iter().find(|(names, _)| listed(names, name))
            {
                options.set(*field, value.as_deref().unwrap_or("yes"));
            }
        }
        given.fill(options);
        // It may stand for any options.
        if args.operands.iter().skip(1).any(|it| it.as_str() == hedgerow_model::HOLE)
            && locator.kind.usual_port().is_some()
        {
            given.set(Field::Hidden, hedgerow_model::HOLE);
        }
        let found = locator.locate(given, &mut View { walker: self, call });
        self.connections = self.reach(call, locator.kind, &found);
        found
    }

    /// Connects to the servers that DuckDB has attached, and returns the connections from before.
    pub(crate) fn connect_attached(
        &mut self,
        servers: &[(ServerKind, &str)],
    ) -> Vec<Arc<Connection>> {
        let (call, mut reached) = (&Invocation::default(), Vec::new());
        for (kind, source) in servers {
            let found = hedgerow_clients::profiles::of_driver(*kind)
                .locate(Found::of_string(source), &mut View { walker: self, call });
            reached.extend(self.reach(call, *kind, &found));
        }
        std::mem::replace(&mut self.connections, reached)
    }

    /// One connection for each server that these settings may lead to.
    pub(crate) fn reach(
        &mut self,
        call: &Invocation,
        kind: ServerKind,
        found: &Found,
    ) -> Vec<Arc<Connection>> {
        let leads_out = |it: &mut Rc<Remote>| {
            let is_ours = |host: &str| it.shares_network || host.contains(FROM_A_CONTAINER);
            it.connection.is_local() && found.get(Field::Host).is_some_and(is_ours)
        };
        if let Some(container) = self.remote.take_if(leads_out) {
            let reached = self.reach(&Invocation::default(), kind, found);
            self.remote = Some(container);
            return reached;
        }
        let (addresses, source) = (found.addresses(kind), found.source(kind));
        let in_container = self
            .remote
            .as_ref()
            .map(|it| it.connection.is_local() && it.connection.folder.is_none());
        let is_by_default = found.get(Field::Host).is_none()
            && kind.usual_port().is_some()
            && in_container.unwrap_or(!addresses.is_empty());
        if self.has_unseen_variables && is_by_default {
            return vec![Arc::default()];
        }
        if addresses.is_empty() && kind == ServerKind::Bigquery && self.remote.is_none() {
            return vec![Arc::new(Connection {
                route: Vec::from_iter(Address::new(kind, ANY_PROJECT)),
                ..Connection::default()
            })];
        }
        if addresses.is_empty() {
            return Vec::from_iter(self.remote.as_ref().map(|it| Arc::new(it.connection.clone())));
        }
        let follow = |address: Option<Address>| {
            let connection =
                address.map(|it| self.follow(call, self.as_claimed(it))).unwrap_or_default();
            Arc::new(Connection { source: connection.source.or(source.clone()), ..connection })
        };
        addresses.into_iter().map(follow).collect()
    }

    /// Neon gives each server a second name, for its pooler.
    fn as_claimed(&self, address: Address) -> Address {
        let is_claimed = |it: &Address| self.context.clients.claim_on(it).is_some();
        let other = address
            .place
            .split_once('.')
            .filter(|(_, rest)| rest.ends_with("neon.tech"))
            .map(|(name, rest)| {
                let name =
                    name.strip_suffix("-pooler").map_or(format!("{name}-pooler"), str::to_owned);
                Address { place: format!("{name}.{rest}"), ..address.clone() }
            });
        other.filter(|it| is_claimed(it) && !is_claimed(&address)).unwrap_or(address)
    }

    fn follow(&mut self, call: &Invocation, address: Address) -> Connection {
        if let Some(remote) = &self.remote {
            let mut connection = remote.connection.clone();
            // A name with no dot is another service of the same compose file.
            let is_inside =
                address.is_loopback() || connection.is_local() && !address.place.contains('.');
            if is_inside && connection.route.is_empty() {
                return connection;
            }
            if !is_inside && connection.is_local() {
                connection = Connection::default();
            }
            let place = if is_inside {
                hedgerow_model::address::LOOPBACK.to_owned()
            } else {
                address.place.clone()
            };
            connection
                .route
                .insert(0, Address { place, port: address.port.filter(|_| !is_inside), ..address });
            return connection;
        }
        let mut connection = Connection { route: vec![address.clone()], ..Connection::default() };
        // Settings that are meant for the inside of a container name a compose service as the host.
        let is_bare = address.port.is_some()
            && !address.is_loopback()
            && !address.place.contains(['.', ':'])
            && self.context.clients.claim_on(&address).is_none();
        if let Some(folder) =
            is_bare.then(|| compose::above(&self.cwd, Wanted::Service(&address.place))).flatten()
        {
            let inside = Address {
                place: hedgerow_model::address::LOOPBACK.to_owned(),
                port: None,
                ..address.clone()
            };
            return Connection {
                route: [inside]
                    .into_iter()
                    .chain(Address::new(ServerKind::Docker, &address.place))
                    .collect(),
                folder: Some(folder),
                source: None,
            };
        }
        let Some(port) = address.port.filter(|_| address.is_loopback()) else { return connection };
        let configured = ssh::Config::read(None, &mut View { walker: self, call });
        let opened = self.context.tunnels.iter().chain(&self.action.tunnels).rev().cloned();
        match opened.chain(configured.tunnels()).find(|it| it.port == port) {
            Some(tunnel) => connection = tunnels::through(&address, tunnel),
            None => connection.folder = self.compose_folder(Wanted::Port(port)),
        }
        connection
    }

    /// Many projects publish the same port, so the one in which the call is made comes first.
    fn compose_folder(&self, wanted: Wanted<'_>) -> Option<PathBuf> {
        let clients = &self.context.clients;
        let start = crate::base::paths::resolved(self.start);
        let own = clients.folder_of(&start).map(|(owner, _)| owner);
        let (own, others): (Vec<_>, Vec<_>) =
            clients.folders().partition(|(owner, _)| Some(*owner) == own);
        compose::above(&start, wanted).or_else(|| {
            own.iter().chain(&others).find_map(|(_, top)| compose::beneath(top, wanted))
        })
    }

    /// Records what is done to the whole of each database that the program in hand may reach.
    pub(crate) fn touch_database(&mut self, whole: fn(Namespace) -> Target, intent: Intent) {
        let (connections, place) = (self.connections.clone(), self.here.clone());
        for connection in &connections {
            let target = match connection.route.first() {
                Some(address) if namespace(address) != Namespace::default() => {
                    whole(namespace(address))
                }
                address => Target::Server(address.map_or("a database", |it| &it.place).to_owned()),
            };
            self.connections = vec![Arc::clone(connection)];
            self.touch(Finding::new(target, intent, Confidence::High, "shell"), &place);
        }
        self.connections = connections;
    }

    /// Records a change to a whole server that a cloud knows by a name, with which its address begins or ends.
    pub(crate) fn touch_instance(
        &mut self,
        call: &Invocation,
        name: &str,
        intent: Intent,
        confidence: Confidence,
    ) {
        let is_named = |it: &&Address| {
            it.kind.is_database()
                && (it.place.split('.').next() == Some(name)
                    || it.place.rsplit_once(':').is_some_and(|(_, it)| it == name))
        };
        let claimed = self.context.clients.claims().map(|(_, it)| &it.at).find(is_named);
        if let Some(address) = claimed {
            self.connections = vec![Arc::new(Connection {
                route: vec![address.clone()],
                ..Connection::default()
            })];
        }
        let name = if name.contains(hedgerow_model::HOLE) { "a database server" } else { name };
        self.touch(
            Finding::new(Target::Server(name.to_owned()), intent, confidence, "shell"),
            &call.program,
        );
    }

    /// For SQL that the program in hand sends with no connection of its own.
    pub(crate) fn session(&self) -> Session {
        let address =
            self.connections.iter().map(|it| it.route.first()).all_equal_value().ok().flatten();
        let Namespace { database, schema } = address.map(namespace).unwrap_or_default();
        let dialect = address.and_then(|it| it.kind.into_str().parse().ok()).unwrap_or_default();
        Session { database, schema, connections: self.connections.clone(), ..Session::new(dialect) }
    }

    /// Records work that shows no data, and so matters only on another client's machine.
    pub(crate) fn touch_if_foreign(
        &mut self,
        connection: &Connection,
        intent: Intent,
        place: &Text,
    ) {
        if self.is_foreign(connection) {
            self.touch_server(connection, intent, place);
        }
    }

    fn is_foreign(&self, connection: &Connection) -> bool {
        let claim = connection.route.iter().find_map(|it| self.context.clients.claim_on(it));
        let owner = claim.and_then(|(owner, _)| owner.client());
        owner.zip(self.context.client.as_ref()).is_some_and(|(owner, own)| owner.id != *own)
    }

    /// Records the use of a machine or a service, which matters only if it is a client's.
    pub(crate) fn touch_server(&mut self, connection: &Connection, intent: Intent, place: &Text) {
        let claimed =
            connection.route.iter().find(|it| self.context.clients.claim_on(it).is_some());
        if let Some(address) = claimed.filter(|_| self.executes) {
            let finding = Finding::new(
                Target::Server(address.place.clone()),
                intent,
                Confidence::High,
                "shell",
            );
            self.touch_on(Some(Arc::new(connection.clone())), finding, place.into());
        }
    }
}

/// The lines of psql's start-up file that connect it elsewhere.
pub(crate) fn psql_start_up(walker: &mut Walker<'_>, call: &Invocation) -> String {
    let mut view = View { walker, call };
    let text = view.file("PSQLRC", ".psqlrc").and_then(|file| view.read(&file)).unwrap_or_default();
    text.split_inclusive('\n')
        .filter(|line| ["\\c ", "\\connect "].iter().any(|it| line.trim_start().starts_with(it)))
        .collect()
}

fn namespace(address: &Address) -> Namespace {
    let mut parts = address.path.iter().cloned();
    match address.kind {
        ServerKind::Bigquery => {
            Namespace { database: Some(address.place.clone()), schema: parts.next() }
        }
        kind if kind.has_no_schemas() => Namespace { database: None, schema: parts.next() },
        kind if kind.is_database() => Namespace { database: parts.next(), schema: parts.next() },
        _ => Namespace::default(),
    }
}

/// The same connection, unless it leaves the project to the name.
pub(crate) fn for_target(connection: Arc<Connection>, target: &Target) -> Option<Arc<Connection>> {
    if connection
        .route
        .first()
        .is_none_or(|it| it.kind != ServerKind::Bigquery || it.place != ANY_PROJECT)
    {
        return Some(connection);
    }
    let project = match target {
        Target::Table(name) => name.namespace().database,
        Target::Namespace(it) | Target::Contents(it) => it.database.clone(),
        _ => None,
    };
    Some(Arc::new(Connection {
        route: vec![Address::new(ServerKind::Bigquery, &project?)?],
        ..Connection::default()
    }))
}
