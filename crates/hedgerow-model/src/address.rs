//! Where a server is: `KIND://PLACE[/DATABASE[/SCHEMA]]`, and never a user or a password.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use crate::HOLE;
use crate::wildcard::matches_stars;

/// The one spelling of this machine.
pub const LOOPBACK: &str = "localhost";
/// What a container calls the machine that it runs on.
pub const FROM_A_CONTAINER: &str = "host.docker.internal";

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, const_into_str)]
pub enum ServerKind {
    #[strum(to_string = "postgres", serialize = "postgresql", serialize = "redshift")]
    Postgres,
    #[strum(to_string = "mysql", serialize = "mariadb")]
    Mysql,
    #[strum(to_string = "sqlserver", serialize = "mssql")]
    Sqlserver,
    Oracle,
    Clickhouse,
    #[strum(to_string = "trino", serialize = "presto")]
    Trino,
    Mongodb,
    Snowflake,
    Bigquery,
    Databricks,
    S3,
    #[strum(to_string = "gs", serialize = "gcs")]
    Gs,
    #[strum(to_string = "azure", serialize = "abs")]
    Azure,
    Ssh,
    #[strum(to_string = "https", serialize = "http")]
    Https,
    Kube,
    Docker,
    Aws,
    Mcp,
}

/// Lower-cased. In a claim, `*` stands for any text within one part.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address {
    pub kind: ServerKind,
    /// A host, an account, a project, a bucket, a context or a container.
    pub place: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// A database and a schema, or the folders in a bucket.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
}

/// No message quotes the address, which may hold a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error(
        "an address looks like postgres://db.acme.example or snowflake://acme-xy12345/analytics"
    )]
    Shape,
    #[error("an address begins with one of {}", ServerKind::VARIANTS.join(", "))]
    Kind,
    #[error("an address must not hold a user, a password or parameters")]
    Secret,
    #[error("a port is a number up to 65535")]
    Port,
    #[error("an address names at most a database and a schema")]
    TooDeep,
}

impl ServerKind {
    /// From a URL's scheme, such as `postgresql+psycopg` or `jdbc:mysql`.
    pub fn of_scheme(scheme: &str) -> Option<Self> {
        scheme.trim_start_matches("jdbc:").split(['+', ':']).next()?.parse().ok()
    }

    pub fn usual_port(self) -> Option<u16> {
        match self {
            Self::Postgres => Some(5432),
            Self::Mysql => Some(3306),
            Self::Sqlserver => Some(1433),
            Self::Oracle => Some(1521),
            Self::Clickhouse => Some(9000),
            Self::Trino => Some(8080),
            Self::Mongodb => Some(27017),
            _ => None,
        }
    }

    pub fn is_database(self) -> bool {
        self.usual_port().is_some()
            || matches!(self, Self::Snowflake | Self::Bigquery | Self::Databricks)
    }

    pub fn is_store(self) -> bool {
        matches!(self, Self::S3 | Self::Gs | Self::Azure)
    }

    /// Its databases hold tables directly.
    pub fn has_no_schemas(self) -> bool {
        matches!(self, Self::Mysql | Self::Clickhouse | Self::Mongodb)
    }
}

impl Address {
    /// `None` if the place is not known, or is no name. So a misread password never becomes one.
    pub fn new(kind: ServerKind, place: &str) -> Option<Self> {
        let mut place = place.trim().trim_matches(['[', ']']).trim_end_matches('.').to_lowercase();
        let also = if kind == ServerKind::Kube { "@/" } else { "" };
        let is_name = |c: char| c.is_alphanumeric() || "-_.:*".contains(c) || also.contains(c);
        if place.is_empty() || place.contains(HOLE) || !place.chars().all(is_name) {
            return None;
        }
        if kind == ServerKind::Snowflake {
            let account = place.trim_end_matches(".snowflakecomputing.com");
            place = account.trim_end_matches(".privatelink").replace('_', "-");
        }
        let is_loopback =
            place.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified());
        if is_loopback || place.ends_with(".localhost") || place == FROM_A_CONTAINER {
            place = LOOPBACK.to_owned();
        }
        Some(Self { kind, place, port: None, path: Vec::new() })
    }

    pub fn is_loopback(&self) -> bool {
        self.place == LOOPBACK
    }

    /// Whether this claim includes that address. Without a port, it includes every port.
    pub fn covers(&self, other: &Self) -> bool {
        let mut parts = other.path.iter();
        self.kind == other.kind
            && matches_stars(&self.place, &other.place)
            && self.port.is_none_or(|port| other.port == Some(port))
            && self.path.iter().all(|part| parts.next().is_some_and(|it| matches_stars(part, it)))
    }

    /// Of the claims that cover an address, the one with the greatest counts.
    pub fn specificity(&self) -> impl Ord + use<> {
        let fixed =
            |part: &String| (!part.contains('*'), part.chars().filter(|c| *c != '*').count());
        (fixed(&self.place), self.port.is_some(), Vec::from_iter(self.path.iter().map(fixed)))
    }

    /// Where a program connects if it is given no port.
    pub fn with_usual_port(&self) -> Self {
        Self { port: self.port.or(self.kind.usual_port()), ..self.clone() }
    }

    /// As a person would claim it: the whole server, and its port only if that is unusual.
    pub fn server(&self) -> Self {
        let port = self.port.filter(|_| self.is_loopback() || self.port != self.kind.usual_port());
        let path = if self.kind == ServerKind::Mcp { self.path.clone() } else { Vec::new() };
        Self { port, path, ..self.clone() }
    }
}

/// `host`, `host:port` or `[::1]:port`.
pub fn split_port(place: &str) -> (&str, Option<&str>) {
    match place.rsplit_once(':') {
        Some((host, port)) if !host.contains(':') || host.ends_with(']') => (host, Some(port)),
        _ => (place, None),
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let (scheme, rest) = text.trim().split_once("://").ok_or(AddressError::Shape)?;
        let kind = ServerKind::of_scheme(scheme).ok_or(AddressError::Kind)?;
        if kind == ServerKind::Kube {
            return Self::new(kind, rest).ok_or(AddressError::Shape);
        }
        if rest.contains(['@', '?', ';']) {
            return Err(AddressError::Secret);
        }
        let mut parts = rest.split('/');
        let (place, port) = split_port(parts.next().unwrap_or_default());
        let port = port.map(str::parse).transpose().map_err(|_| AddressError::Port)?;
        let path = Vec::from_iter(parts.filter(|it| !it.is_empty()).map(str::to_lowercase));
        if path.len() > 2 && !kind.is_store() {
            return Err(AddressError::TooDeep);
        }
        Ok(Self { port, path, ..Self::new(kind, place).ok_or(AddressError::Shape)? })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place.parse() {
            Ok(IpAddr::V6(ip)) => write!(f, "{}://[{ip}]", self.kind.into_str())?,
            _ => write!(f, "{}://{}", self.kind.into_str(), self.place)?,
        }
        self.port.iter().try_for_each(|port| write!(f, ":{port}"))?;
        self.path.iter().try_for_each(|part| write!(f, "/{part}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Address {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_of_one_address_are_one() {
        for (written, plain) in [
            (" PostgreSQL://DB.Acme.example./App/ ", "postgres://db.acme.example/app"),
            ("mariadb://127.0.0.1:3307", "mysql://localhost:3307"),
            ("postgres://[::1]:6543", "postgres://localhost:6543"),
            (
                "snowflake://ORG-my_acct.privatelink.snowflakecomputing.com",
                "snowflake://org-my-acct",
            ),
            ("kube://arn:aws:eks:eu:1:cluster/a", "kube://arn:aws:eks:eu:1:cluster/a"),
        ] {
            assert_eq!(at(written).to_string(), plain);
        }
    }

    #[test]
    fn a_login_is_refused_and_not_quoted() {
        for text in ["postgres://me:pw@db", "postgres://db?password=pw", "sqlserver://db;pwd=pw"] {
            assert_eq!(text.parse::<Address>(), Err(AddressError::Secret));
        }
        assert_eq!("postgres://me:pw".parse::<Address>(), Err(AddressError::Port));
    }

    #[test]
    fn a_claim_covers_what_is_in_it_and_no_neighbour() {
        let call = at("postgres://a.db.example:5432/app/public");
        let claims =
            ["postgres://*.db.example", "postgres://a.db.example", "postgres://a.db.example/app"]
                .map(at);
        assert!(claims.iter().all(|claim| claim.covers(&call)));
        assert!(claims.is_sorted_by(|a, b| a.specificity() < b.specificity()));
        for other in [
            "mysql://a.db.example",
            "postgres://db.example",
            "postgres://a.db.example:1",
            "postgres://a.db.example/ap",
        ] {
            assert!(!at(other).covers(&call), "{other}");
        }
    }
}
