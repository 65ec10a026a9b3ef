//! The settings of one connection, as they are gathered. No password is ever among them.

use std::collections::BTreeMap;

use hedgerow_model::address::{LOOPBACK, split_port};
use hedgerow_model::{Address, HOLE, ServerKind};
use percent_encoding::percent_decode_str;

use crate::connection_string::{known, pairs, url_parts};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    /// A host, several with commas between, or an account.
    Host,
    /// libpq's `hostaddr`, which decides the machine whatever the host.
    HostAddress,
    Port,
    /// MySQL's, which counts only for this machine.
    Socket,
    Database,
    Schema,
    User,
    /// The name of a saved connection.
    Profile,
    /// The target of a Databricks bundle.
    Target,
    /// That target's `mode`, or else its name.
    Mode,
    /// Takes the place of the usual settings file.
    File,
    ExtraFile,
    /// A switch that leaves the settings files unread.
    NoFiles,
    /// Something that may choose the server, and that cannot be read.
    Hidden,
}

/// Each value, and where it is from. A value may hold a hole.
#[derive(Clone, Debug, Default)]
pub struct Found(BTreeMap<Field, (String, Option<String>)>);

impl Field {
    /// From a key in a connection string, a settings file or a driver's arguments.
    pub fn named(key: &str) -> Option<Self> {
        Some(match key.trim().to_lowercase().as_str() {
            "host" | "hostname" | "server" | "source" | "account" | "accountname"
            | "server_hostname" | "sfurl" => Self::Host,
            "hostaddr" => Self::HostAddress,
            "port" => Self::Port,
            "socket" | "unix_socket" => Self::Socket,
            "dbname" | "database" | "databasename" | "db" | "catalog" | "project" => Self::Database,
            "schema" | "schemaname" => Self::Schema,
            "user" | "username" => Self::User,
            "service" | "connection_name" => Self::Profile,
            _ => return None,
        })
    }
}

impl Found {
    /// A URL, `key=value` pairs, or a database's name.
    pub fn of_string(text: &str) -> Self {
        let mut found = Self::default();
        if let Some((_, rest)) = text.split_once("://") {
            let mut parts = url_parts(text);
            let hosts = parts.next().unwrap_or_default();
            let (names, ports): (Vec<_>, Vec<_>) = hosts.split(',').map(split_port).unzip();
            found.set(Field::Host, &percent_decode_str(&names.join(",")).decode_utf8_lossy());
            found.set(
                Field::Port,
                &Vec::from_iter(ports.iter().map(|it| it.unwrap_or_default())).join(","),
            );
            for (field, part) in [Field::Database, Field::Schema].into_iter().zip(parts) {
                found.set(field, part);
            }
            if let Some((login, _)) = rest.rsplit_once('@') {
                found.set(Field::User, login.split(':').next().unwrap_or_default());
            }
        } else if !text.contains('=') {
            found.set(Field::Database, text);
            // It may as well be a whole URL.
            if text == HOLE {
                found.set(Field::Hidden, text);
            }
        }
        found.set_all(pairs(&text.replace(" = ", "=")));
        found
    }

    /// From the keys of an object in a settings file.
    pub fn of_object(settings: &serde_json::Value) -> Self {
        let mut found = Self::default();
        for (key, value) in settings
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, it)| it.is_string() || it.is_number())
        {
            found.set_all([(
                key.as_str(),
                value.as_str().map_or_else(|| value.to_string(), str::to_owned).as_str(),
            )]);
        }
        found
    }

    /// A later value replaces an earlier one. An empty one is none.
    pub fn set(&mut self, field: Field, value: &str) {
        let value = value.trim().trim_matches(['\'', '"']);
        if !value.trim_matches(',').is_empty() {
            self.0.insert(field, (value.to_owned(), None));
        }
    }

    pub fn set_all<'a>(&mut self, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) {
        for (key, value) in pairs {
            Field::named(key).into_iter().for_each(|field| self.set(field, value));
        }
    }

    /// Takes from a weaker source what is still missing.
    pub fn fill(&mut self, weaker: Self) {
        for (field, value) in weaker.0 {
            self.0.entry(field).or_insert(value);
        }
    }

    pub fn from(mut self, source: &str) -> Self {
        self.0.values_mut().for_each(|(_, from)| *from = Some(source.to_owned()));
        self
    }

    pub(crate) fn hidden() -> Self {
        Self::one(Field::Host, HOLE)
    }

    pub fn one(field: Field, value: &str) -> Self {
        let mut found = Self::default();
        found.set(field, value);
        found
    }

    pub fn get(&self, field: Field) -> Option<&str> {
        self.0.get(&field).map(|(value, _)| value.as_str())
    }

    /// A database's or a schema's name, if it is known.
    pub fn name(&self, field: Field) -> Option<String> {
        self.get(field).and_then(known)
    }

    /// Where the server was named, unless the call names it itself.
    pub fn source(&self, kind: ServerKind) -> Option<String> {
        self.0.get(&self.place_field(kind))?.1.clone()
    }

    fn place_field(&self, kind: ServerKind) -> Field {
        match kind {
            ServerKind::Bigquery if self.get(Field::Host).is_none() => Field::Database,
            ServerKind::Aws => Field::Profile,
            _ if self.get(Field::HostAddress).is_some() => Field::HostAddress,
            _ => Field::Host,
        }
    }

    /// Each server that may be reached, with `None` for one that cannot be read. It is empty if
    /// nothing says where to connect.
    pub fn addresses(&self, kind: ServerKind) -> Vec<Option<Address>> {
        let field = self.place_field(kind);
        let is_spelt_out = self.0.get(&field).is_some_and(|(_, source)| source.is_none());
        let has_local_default =
            matches!(kind, ServerKind::Postgres | ServerKind::Mysql | ServerKind::Clickhouse)
                && [Field::Database, Field::Port].iter().any(|it| self.get(*it).is_some());
        let hosts = match self.get(field) {
            _ if self.get(Field::Hidden).is_some() && !is_spelt_out => return vec![None],
            // SQL Server puts a comma before the port.
            Some(host) if kind == ServerKind::Sqlserver => {
                host.trim_start_matches("tcp:").replace(',', ":")
            }
            Some(hosts) => hosts.to_owned(),
            None if has_local_default => String::new(),
            None => return Vec::new(),
        };
        let ports = self.get(Field::Port).unwrap_or_default().split(',').cycle();
        hosts.split(',').zip(ports).map(|(host, port)| self.address(kind, host, port)).collect()
    }

    fn address(&self, kind: ServerKind, host: &str, port: &str) -> Option<Address> {
        // Cloud SQL's proxy names each socket after the instance that it leads to.
        let socket =
            self.get(Field::Socket).filter(|_| ["", LOOPBACK].contains(&host)).unwrap_or(host);
        if socket.starts_with('/')
            && let Some(instance) = socket.split('/').find(|it| it.contains(':'))
        {
            return Some(Address {
                path: Vec::from_iter(self.name(Field::Database)),
                ..Address::new(kind, instance)?
            });
        }
        let is_socket = host.is_empty() || host.starts_with('/');
        let host = host.rsplit("://").next()?.split(['/', '\\']).next()?;
        let (host, own_port) = split_port(host);
        let port = match own_port.or(Some(port).filter(|it| !it.is_empty())) {
            Some(port) => Some(port.parse().ok()?),
            None if is_socket => None,
            None => kind.usual_port(),
        };
        let is_local = is_socket || [".", "(local)"].contains(&host);
        let mut address =
            Address { port, ..Address::new(kind, if is_local { LOOPBACK } else { host })? };
        // Supabase's pooler serves many projects, and the user's name picks one.
        if address.place.ends_with(".pooler.supabase.com")
            && let Some((_, project)) = self.get(Field::User)?.split_once('.')
        {
            address = Address {
                port: kind.usual_port(),
                ..Address::new(kind, &crate::connection_string::supabase_host(project))?
            };
        }
        if kind.is_database() && kind != ServerKind::Bigquery {
            address.path =
                [Field::Database, Field::Schema].iter().map_while(|it| self.name(*it)).collect();
        }
        // libpq's default database has the user's name.
        if kind == ServerKind::Postgres
            && self.get(Field::Database).is_none()
            && self.get(Field::Hidden).is_none()
        {
            address.path.extend(self.name(Field::User));
        }
        Some(address)
    }
}
