//! Programs that send SQL to a database: `table` says how each is called, `script` reads what it
//! is given, and `meta` its own commands. Their other subcommands go to `bulk`.

mod known;
mod meta;
mod request;
mod run;
mod script;
mod table;
mod unlisted;

use hedgerow_clients::mcp::in_url;
use hedgerow_clients::{Field, Found, profiles};
use hedgerow_sql::{Dialect, Session, looks_like_sql};

use self::run::ClientRun;
use self::table::{Client, Role, Style};
use crate::base::{Arguments, Change, HOLE, Invocation, NotKnown, Stream, Text, ends_in, listed};
use crate::programs::grammar::{after_verbs, is_set};
use crate::programs::{bulk, unknown};
use crate::{Walker, connections};

pub(crate) use self::request::sent_with_curl;

/// Stands for the output of a dump tool. It is written as a client's command, which none has.
pub(crate) const DUMP: &str = "\\__dump__";

fn clients() -> impl Iterator<Item = &'static Client> {
    known::FAMILIES.iter().copied().flatten()
}

/// The names of each SQL client.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    clients().map(|client| client.names)
}

/// Whether it is a SQL client, or a program that moves data in bulk.
pub(crate) fn knows(name: &str) -> bool {
    clients().any(|client| listed(client.names, name))
        || bulk::tools().any(|tool| listed(tool.names, name))
}

/// A SQL file that is being written, and that any client may come to run.
pub(crate) fn read_sql_file(walker: &mut Walker<'_>, code: &Text, call: &Invocation) -> Stream {
    let mut run = ClientRun::new(Session::default(), Style::Any, call);
    run.file = Some(walker.path(&call.program));
    run.script(walker, code);
    Stream::default()
}

pub(crate) fn run(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    // Any other subcommand may still wrap a client, as `gcloud compute ssh` does.
    query(walker, call).or_else(|| bulk::run(walker, call)).or_else(|| {
        unlisted::read(walker, call);
        unknown(walker, call)
    })
}

/// None if the command line is not a SQL client's.
fn query(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let name = call.name();
    let (client, args) = clients()
        .filter(|client| listed(client.names, &name))
        .find_map(|client| Some((client, client.parse(&call.args)?)))?;
    let printed = Some(Stream::output_of(&name));
    if args.has(client.harmless) {
        return printed;
    }
    let given = client.roles(&args).into_iter();
    let given: Vec<_> = given.flat_map(|(role, value)| settle(walker, call, role, value)).collect();
    let has_sql = given.iter().any(|(role, _)| matches!(role, Role::Sql | Role::File));
    if !(has_sql || client.interactive) || (call.guessed && !is_meant(walker, call, &given)) {
        return None;
    }
    let mut session = Session::new(client.dialect);
    session.local = client.local;
    let mut run = ClientRun::new(session, client.style, call);
    run.dry_run = is_set(&args, client.dry_run);
    for (variable, role) in client.environment {
        call.variable(walker, variable).inspect(|value| run.configure(*role, value));
    }
    let found =
        if client.local { Found::default() } else { connect(walker, client, call, &args, &given) };
    // A saved connection beats the variables.
    if found.name(Field::Database).is_some() && !run.session.dialect.is_two_level() {
        run.session.database = None;
    }
    connections::complete(&mut run.session, &found);
    given.iter().for_each(|(role, value)| run.configure(*role, value));
    if client.dialect == Dialect::Postgres {
        run.session.database = found.name(Field::Database).or(run.session.database.take());
    }
    connections::complete(&mut run.session, &found);
    run.locator = client.locator;
    if name == "psql" && !args.has("-X --no-psqlrc") {
        let start_up = Text::from(connections::psql_start_up(walker, call).as_str());
        run.script(walker, &start_up);
    }
    let (before, reached) = (walker.action.touches.len(), walker.connections.clone());
    for (role, value) in &given {
        match role {
            Role::Sql | Role::FirstSql => run.script(walker, value),
            Role::File | Role::FirstFile => run.include(walker, value),
            Role::Output => {
                walker.change(&walker.path(value), Change::Write(Stream::output_of(&name)))
            }
            Role::Destination => {
                let (verb, rest) = match args.has("-replace") {
                    true => ("create or replace table `", "` as select 1"),
                    false => ("insert into `", "` select 1"),
                };
                run.judge(walker, &value.replaced(":", &".".into()).between(verb, rest));
            }
            _ => {}
        }
    }
    if !has_sql && !args.has(client.lists) {
        match &call.stdin {
            Some(input) => run.stream(walker, input),
            None => walker.unreadable(format!(
                "{name} is opened with no SQL, so what it will run is not known"
            )),
        }
    }
    // SQL that names no table still logs in.
    if walker.action.touches.len() == before {
        reached
            .iter()
            .for_each(|it| walker.touch_server(it, hedgerow_model::Intent::Read, &call.program));
    }
    printed
}

fn connect(
    walker: &mut Walker<'_>,
    client: &Client,
    call: &Invocation,
    args: &Arguments,
    given: &[(Role, Text)],
) -> Found {
    let (mut found, mut by_url) = (Found::default(), None);
    for (role, value) in given.iter().rev() {
        match role {
            Role::Schema if !client.dialect.is_two_level() => {
                found.fill(Found::one(Field::Schema, value))
            }
            // Only libpq takes a whole URL where a database's name may stand.
            Role::Database | Role::Schema
                if !value.contains("://")
                    && !matches!(client.dialect, Dialect::Postgres | Dialect::Generic) =>
            {
                found.fill(Found::one(Field::Database, value))
            }
            Role::Database | Role::Schema => {
                by_url = by_url.or(in_url(value).map(|(kind, _)| profiles::of_driver(kind)));
                found.fill(Found::of_string(value));
            }
            _ => {}
        }
    }
    walker.connect(client.locator.or(by_url.as_ref()), call, args, found)
}

impl Client {
    /// None if the command line is for another of the program's commands.
    fn parse(&self, args: &[Text]) -> Option<Arguments> {
        let mut valued: Vec<&str> = self.options.iter().map(|(names, _)| *names).collect();
        // A secret would otherwise be an operand, and could pass for SQL or an address.
        let secrets = self.secret_options.split(' ').filter(|option| {
            args.windows(2).any(|it| matches!(it, [a, b] if **a == **option && !b.starts_with('-')))
        });
        valued.extend(
            secrets
                .chain([self.valued])
                .chain(connections::valued(self.locator).map(|it| -> &str { it })),
        );
        let mut args = self.grammar.parse(args, &valued);
        let rest = after_verbs(self.verbs, &args.operands)?;
        // `bq query` joins its words into one statement.
        let joins = self.dialect == Dialect::BigQuery && !rest.is_empty();
        args.operands = if joins { vec![Text::join(rest, " ")] } else { rest.to_vec() };
        Some(args)
    }

    fn roles(&self, args: &Arguments) -> Vec<(Role, Text)> {
        let role_of = |name: &str| {
            self.options.iter().find(|(names, _)| listed(names, name)).map(|(_, role)| *role)
        };
        let given =
            args.options.iter().filter_map(|(name, value)| role_of(name).zip(value.clone()));
        let mut given: Vec<(Role, Text)> = given.collect();
        // An operand fills the first place that no option has: in `psql -d db user`, the user.
        let is_free = |role: &&Role| {
            matches!(role, Role::Sql | Role::Evident | Role::Other)
                || given.iter().all(|(taken, _)| taken != *role)
        };
        let places: Vec<Role> = self.operands.iter().filter(is_free).copied().collect();
        let places = places.iter().chain(places.last().into_iter().cycle());
        given.extend(places.copied().zip(args.operands.iter().cloned()));
        given
    }
}

/// Replaces a role that depends on its value by the plain ones that it comes to.
fn settle(
    walker: &mut Walker<'_>,
    call: &Invocation,
    role: Role,
    value: Text,
) -> Vec<(Role, Text)> {
    let after = |prefix| value.strip_prefix(prefix).map(|rest: &str| value.part(rest));
    let is_word = !value.contains(char::is_whitespace);
    vec![match (role, after("file://"), after("@")) {
        (Role::Request, ..) => return request::read(walker, call, &value),
        (Role::Files, ..) => {
            return value.split(',').map(|it| (Role::File, value.part(it))).collect();
        }
        (Role::SqlOrFile, Some(file), _) => (Role::File, file),
        (Role::SqlOrFile, ..) if is_word && ends_in(&value, ".sql") => (Role::File, value),
        (Role::SqlOrFile, ..) => (Role::Sql, value),
        (Role::Evident, _, Some(file)) => (Role::File, meta::script_name(&file)),
        (Role::Evident, ..) if !is_word && !value.contains(" as sys") => (Role::Sql, value),
        (Role::Evident, ..) if value.contains("://") => (Role::Database, value),
        (Role::Evident, ..) if value.contains('=') => (Role::Variable, value),
        (Role::Evident, ..) if value.contains('@') => (Role::Server, value),
        (Role::Evident, ..) if value.as_str() == HOLE && call.name() == "databricks" => {
            (Role::Sql, value)
        }
        _ => (role, value),
    }]
}

/// Whether a client's name among an unknown program's arguments is a call: `pip install duckdb` is not.
fn is_meant(walker: &mut Walker<'_>, call: &Invocation, given: &[(Role, Text)]) -> bool {
    let is_script = |text: &Text| {
        looks_like_sql(text)
            || text.starts_with(['\\', '!'])
            || text.has_hole()
            || text.trim().contains(' ')
    };
    let by_arguments = given.iter().any(|(role, value)| match role {
        Role::Sql | Role::FirstSql => is_script(value),
        Role::File | Role::FirstFile => {
            value.has_hole() || ends_in(value, ".sql") || value.as_str() == "-"
        }
        Role::Server => true,
        Role::Database | Role::Schema => {
            value.contains("://")
                || value.contains("dbname=")
                || call.args.iter().any(|arg| {
                    arg.starts_with("-d") || arg.starts_with("--d") && arg.contains("name")
                })
        }
        _ => false,
    });
    by_arguments
        || call.stdin.as_ref().is_some_and(|input| {
            let input = walker.load(input);
            looks_like_sql(&input.text)
                || input.text.contains(';')
                || matches!(input.gap, Some(NotKnown::File { name, .. }) if name.ends_with(".sql"))
        })
}
