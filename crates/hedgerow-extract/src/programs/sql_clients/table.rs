//! How a SQL client is described. The rows are under `known`.

use hedgerow_sql::Dialect;

use crate::programs::grammar::Grammar;

/// What an option, an operand or an environment variable gives a client.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Sql,
    /// A file of SQL, or `-` for the input.
    File,
    /// Several of those, with commas between.
    Files,
    /// SQL, or a file of it named as `x.sql` or `file://x`.
    SqlOrFile,
    /// An operand that shows what it is: SQL, `@file`, a URL or `name=value`.
    Evident,
    /// JSON or `Key=value` pairs that hold SQL or its defaults.
    Request,
    /// SQL that runs first, after which the client still reads its input.
    FirstSql,
    FirstFile,
    /// A name, a URL, or `key=value` pairs.
    Database,
    /// As above, for a system whose databases hold tables directly.
    Schema,
    /// What AWS calls a database, which in Athena is a schema.
    Container,
    /// `project:dataset`, or a dataset alone.
    Dataset,
    /// The file of an embedded database.
    LocalFile,
    /// Server settings, which may hold `search_path=…`.
    Settings,
    /// `name=value`, for use in the SQL.
    Variable,
    /// A file that it writes its results to.
    Output,
    /// A table that it writes its results to.
    Destination,
    /// A host, an account or a saved connection.
    Server,
    /// Any other value.
    Other,
}

pub(super) struct Client {
    pub(super) names: &'static str,
    /// The first operands, for a program that has other commands too.
    pub(super) verbs: &'static str,
    pub(super) dialect: Dialect,
    /// How it finds its server.
    pub(super) locator: Option<&'static hedgerow_clients::Locator>,
    pub(super) style: Style,
    /// Its tables are in a file on this machine.
    pub(super) local: bool,
    /// Options whose value has a role.
    pub(super) options: &'static [(&'static str, Role)],
    /// Other options that take a value.
    pub(super) valued: &'static str,
    /// Options that take the next word for a secret, and ask for one if an option follows.
    pub(super) secret_options: &'static str,
    pub(super) grammar: Grammar<'static>,
    /// Given no SQL, it reads its input.
    pub(super) interactive: bool,
    /// With one of these it only checks its SQL.
    pub(super) dry_run: &'static str,
    /// With one of these it runs no SQL.
    pub(super) harmless: &'static str,
    /// With one of these it logs in, and reads no input.
    pub(super) lists: &'static str,
    /// The last role also serves any further operands.
    pub(super) operands: &'static [Role],
    pub(super) environment: &'static [(&'static str, Role)],
}

pub(super) const CLIENT: Client = Client {
    names: "",
    verbs: "",
    dialect: Dialect::Generic,
    locator: None,
    style: Style::Plain,
    local: false,
    options: &[],
    valued: "",
    secret_options: "",
    grammar: Grammar::valued(""),
    interactive: true,
    dry_run: "",
    harmless: "--help --version",
    lists: "",
    operands: &[Role::Other],
    environment: &[],
};

/// How a client's own commands and variables are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    /// `\i file` and `:name`.
    Psql,
    /// `!source file`, `&name` and `<% name %>`.
    Snowflake,
    /// `.read file`.
    Dot,
    /// `source file` and `\. file`.
    MySql,
    /// `:r file`, `GO` and `$(name)`.
    SqlCmd,
    /// `@file`, `/` and `&name`.
    SqlPlus,
    /// `source file;`, `!run file` and `${hivevar:name}`.
    Hive,
    /// The commands of the first four.
    Any,
}
