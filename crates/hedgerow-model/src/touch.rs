//! One thing that a call would do to one piece of data.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::{Connection, Pattern, Urn};

/// `INSERT INTO dev.a SELECT * FROM prod.b` makes two touches: it writes `a` and reads `b`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Touch {
    pub target: Target,
    /// The name as the call spells it.
    pub raw: String,
    pub intent: Intent,
    /// False for code that is only being written down.
    pub executes: bool,
    pub confidence: Confidence,
    /// What found it, such as `sql`, `shell` or `mcp`.
    pub extractor: String,
    pub position: Position,
    /// `None` if the call gives no address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<Arc<Connection>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Table(TableName),
    /// A database or schema itself, as when it is listed, created or granted. It has a client and
    /// an environment, and none of the facts of the tables inside it.
    Namespace(Namespace),
    /// Everything inside a database or schema, as when it is dumped or dropped.
    Contents(Namespace),
    /// An object or a folder in a bucket.
    Path(ObjectPath),
    Urn(Urn),
    /// Every dataset that a rule picks.
    Pattern(Box<Pattern>),
    /// A file or folder on this machine, with its links resolved.
    File(PathBuf),
    /// The machine or service at the connection's address, as a whole.
    Server(String),
    /// A name that only running the call would reveal.
    Unknown,
}

/// A table's name, lower-cased and unquoted, with the defaults that were in force.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TableName {
    /// As written. A `*` in the last part stands for any text.
    pub parts: Vec<String>,
    /// Completes a name of one or two parts.
    pub database: Option<String>,
    /// Completes a name of one part.
    pub schema: Option<String>,
}

/// A database, a schema in a known database, or a schema in any. Lower-cased.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Namespace {
    pub database: Option<String>,
    pub schema: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ObjectPath {
    /// DataHub's name for the store: `s3`, `gcs` or `abs`.
    pub platform: String,
    /// The bucket, then each folder, lower-cased. A `*` stands for any text within one segment.
    pub segments: Vec<String>,
    /// Azure's storage account, which holds the bucket.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
}

impl ObjectPath {
    pub fn address(&self) -> Option<crate::Address> {
        let mut parts = self.account.iter().chain(&self.segments);
        let store =
            crate::Address::new(crate::ServerKind::of_scheme(&self.platform)?, parts.next()?)?;
        Some(crate::Address { path: parts.cloned().collect(), ..store })
    }
}

/// What happens to the thing touched.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Intent {
    /// Listing or searching for names.
    Search,
    /// Reading rows, or one asset's metadata.
    Read,
    /// It may be read or changed, and which cannot be told.
    Unknown,
    /// Creating it or adding rows.
    Write,
    /// Changing its rows, shape or metadata, or replacing it.
    Mutate,
    /// Dropping, truncating or deleting.
    Destructive,
}

/// How sure the extractor is that the text names data.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Confidence {
    /// It may be no name at all, such as a word in a search. It counts only if the catalog agrees.
    Low,
    /// Found in text that looks like SQL, or in a name that is only partly known.
    Medium,
    /// Found by the token scanner, or in a program's arguments.
    High,
    /// Found by a parser, or given as a URN.
    Exact,
}

/// A place in a file, or in the call itself when there is no file. Both numbers start at 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    pub file: Option<PathBuf>,
    pub line: u32,
    pub column: u32,
}

impl Touch {
    /// The extractor of a table that a changed dbt model will be built into once it is deployed.
    /// The call does not choose that table, so only what lies downstream of it counts.
    pub const DEPLOYED: &str = "dbt-deployed";

    pub fn is_deployed(&self) -> bool {
        self.extractor == Self::DEPLOYED
    }
}

impl TableName {
    /// A dotted name with no defaults.
    pub fn dotted(name: &str) -> Self {
        Self { parts: name.split('.').map(str::to_lowercase).collect(), ..Self::default() }
    }

    /// The table's own name, without its schema.
    pub fn leaf(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }

    /// Where the table is, from what was written and then from the defaults.
    pub fn namespace(&self) -> Namespace {
        let mut qualifiers = self.parts.iter().rev().skip(1).cloned();
        let schema = qualifiers.next().or_else(|| self.schema.clone());
        let database = qualifiers.next().or_else(|| self.database.clone());
        Namespace { database, schema }
    }
}

impl Intent {
    pub fn changes(self) -> bool {
        self >= Self::Write
    }
}

impl Default for Position {
    fn default() -> Self {
        Self { file: None, line: 1, column: 1 }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}:", file.display())?;
        }
        write!(f, "{}:{}", self.line, self.column)
    }
}

impl fmt::Display for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known: Vec<&str> =
            self.database.iter().chain(&self.schema).map(String::as_str).collect();
        f.write_str(&known.join("."))
    }
}

/// The completed name. An unknown schema between a known database and the table shows as `*`.
impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.parts.len() > 2 {
            return f.write_str(&self.parts.join("."));
        }
        match self.namespace() {
            Namespace { database: None, schema: None } => f.write_str(self.leaf()),
            Namespace { database: Some(database), schema: None } => {
                write!(f, "{database}.*.{}", self.leaf())
            }
            namespace => write!(f, "{namespace}.{}", self.leaf()),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Table(name) => name.fmt(f),
            Self::Namespace(namespace) => namespace.fmt(f),
            Self::Contents(namespace) => write!(f, "{namespace}.*"),
            Self::Path(path) => f.write_str(&path.segments.join("/")),
            Self::Urn(urn) => urn.fmt(f),
            Self::File(path) => path.display().fmt(f),
            Self::Server(name) => f.write_str(name),
            Self::Pattern(pattern) => pattern.fmt(f),
            Self::Unknown => f.write_str("a name known only at run time"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_complete_only_what_is_missing() {
        let within = |name, schema: Option<&str>| TableName {
            database: Some("db".into()),
            schema: schema.map(Into::into),
            ..TableName::dotted(name)
        };
        assert_eq!(within("T", Some("s")).to_string(), "db.s.t");
        assert_eq!(within("t", None).to_string(), "db.*.t");
        assert_eq!(within("raw.t", Some("s")).to_string(), "db.raw.t");
        assert_eq!(within("other.raw.t", Some("s")).to_string(), "other.raw.t");
    }
}
