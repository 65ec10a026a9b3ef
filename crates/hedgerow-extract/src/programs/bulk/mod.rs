//! Programs that dump, restore, copy, list and drop data with no SQL on their command line.
//!
//! Each is a [`Tool`]: its options, and what each of its subcommands does. `job` carries that out.

mod bigquery;
mod job;
mod mysql;
mod platforms;
mod postgres;
mod sql_server;

use hedgerow_clients::connection_string::database_in;
use hedgerow_clients::{Field, Found, Locator};
use hedgerow_model::{Intent, ServerKind};
use hedgerow_sql::{Dialect, Session};

use crate::base::{Invocation, Stream, listed};
use crate::programs::grammar::{Grammar, after_verbs};
use crate::programs::stores::{self, Addressing};
use crate::{Walker, connections};

pub(crate) use self::job::Job;

/// What a name on the command line stands for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Object {
    Table,
    Schema,
    Database,
    AllInSchema,
    AllInDatabase,
    /// An address in an object store.
    Path,
}

#[derive(Clone, Copy)]
pub(crate) enum Act {
    /// To every operand after the subcommand.
    Each(Object, Intent),
    /// To the first of them, or else to the default database or schema.
    First(Object, Intent),
    /// To the value of any of these options.
    Named(&'static str, Object, Intent),
    /// To the object that a bucket option and a key option name between them.
    Keyed(&'static str, &'static str, Intent),
    With(fn(&mut Job<'_, '_>)),
}

pub(crate) struct Tool {
    pub(crate) names: &'static str,
    pub(crate) dialect: Dialect,
    /// How it finds its server.
    pub(crate) locator: Option<&'static Locator>,
    pub(crate) grammar: Grammar<'static>,
    /// With one of these it touches nothing.
    pub(crate) harmless: &'static str,
    /// With one of these it changes nothing.
    pub(crate) dry_run: &'static str,
    /// Options, and environment variables, that give the default database and schema.
    pub(crate) database: &'static str,
    pub(crate) schema: &'static str,
    /// Options that name a local file or folder which it writes.
    pub(crate) output: &'static str,
    pub(crate) addressing: Addressing,
    /// Subcommands, written as `"tables get|exists"`. The first that fits counts.
    pub(crate) commands: &'static [(&'static str, &'static [Act])],
}

pub(crate) const TOOL: Tool = Tool {
    names: "",
    dialect: Dialect::Generic,
    locator: None,
    grammar: Grammar::valued(""),
    harmless: "--help -? --version -V",
    dry_run: "",
    database: "",
    schema: "",
    output: "",
    addressing: Addressing::Url,
    commands: &[],
};

pub(crate) fn tools() -> impl Iterator<Item = &'static Tool> {
    let databases = [postgres::TOOLS, mysql::TOOLS, sql_server::TOOLS, bigquery::TOOLS];
    databases.into_iter().chain([platforms::TOOLS, stores::TOOLS]).flatten()
}

/// What the program prints. None if no table has this command line.
pub(crate) fn run(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let name = call.name();
    let (tool, args, acts) = tools().filter(|it| listed(it.names, &name)).find_map(|tool| {
        let valued = [tool.database, tool.schema, tool.output]
            .into_iter()
            .chain(connections::valued(tool.locator));
        let mut args = tool.grammar.parse(&call.args, &Vec::from_iter(valued));
        let (rest, acts) = (tool.commands.iter())
            .find_map(|(verbs, acts)| Some((after_verbs(verbs, &args.operands)?.to_vec(), acts)))?;
        args.operands = rest;
        Some((tool, args, acts))
    })?;
    let default = |sources: &str| {
        let mut variables = sources.split(' ').filter(|source| !source.starts_with('-'));
        let inherited = || variables.find_map(|variable| call.variable(walker, variable));
        database_in(&args.value(sources).cloned().or_else(inherited)?)
    };
    let (database, schema) = (default(tool.database), default(tool.schema));
    let mut session = Session { database, schema, ..Session::new(tool.dialect) };
    let given = match tool.locator.map(|it| it.kind) {
        // The operand of pg_restore is a file.
        Some(ServerKind::Postgres) => args
            .value(tool.database)
            .or(args.operands.first().filter(|_| name != "pg_restore"))
            .map(|it| Found::of_string(it)),
        Some(ServerKind::Mysql) => args.operands.first().map(|it| Found::one(Field::Database, it)),
        _ => args.value(tool.database).map(|it| Found::one(Field::Database, it)),
    };
    let found = walker.connect(tool.locator, call, &args, given.unwrap_or_default());
    match tool.locator.map(|it| it.kind) {
        Some(ServerKind::Postgres) => session.database = found.name(Field::Database),
        Some(ServerKind::Mysql) => {}
        _ => connections::complete(&mut session, &found),
    }
    let mut job = Job { walker, call, tool, args, session, printed: Stream::output_of(&name) };
    if !job.args.has(tool.harmless) {
        acts.iter().for_each(|act| job.perform(*act));
        job.values(tool.output).iter().for_each(|file| job.save(file));
    }
    Some(job.printed)
}
