//! Programs that send SQL to a database: `table` says how each is called, `script` reads what it
//! is given, and `meta` its own commands.

mod connection;
mod meta;
mod script;
mod table;

use hedgerow_sql::{Dialect, Session, looks_like_sql};

use self::connection::Connection;
use self::script::Style;
use self::table::{CLIENTS, Client, Role};
use crate::change::Change;
use crate::programs::{Arguments, Invocation, Syntax};
use crate::sql;
use crate::stream::Stream;
use crate::text::{Text, listed};
use crate::walker::Walker;

pub(crate) fn knows(name: &str) -> bool {
    CLIENTS.iter().any(|client| listed(client.names, name))
}

/// A SQL file that is being written, and that any client may come to run.
pub(crate) fn read_sql_file(walker: &mut Walker<'_>, code: &Text, call: &Invocation) -> Stream {
    let mut connection = Connection::new(Session::default(), Style::Any, call);
    connection.file = Some(walker.path(&call.program));
    connection.script(walker, code);
    Stream::default()
}

pub(crate) fn run(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let name = call.name();
    let (client, args) = CLIENTS
        .iter()
        .filter(|client| listed(client.names, &name))
        .find_map(|client| Some((client, client.parse(&call.args)?)))?;
    let given = client.roles(&args);
    if args.has(client.harmless) || (call.guessed && !is_meant(walker, call, &given)) {
        return None;
    }
    let mut session = Session::new(client.dialect);
    session.local = client.local;
    let mut connection = Connection::new(session, client.style, call);
    for (variable, role) in client.environment {
        call.variable(walker, variable).inspect(|value| connection.configure(*role, value));
    }
    given.iter().for_each(|(role, value)| connection.configure(*role, value));
    for (role, value) in &given {
        match role {
            Role::Sql | Role::FirstSql => connection.script(walker, value),
            Role::File | Role::FirstFile => connection.include(walker, value),
            Role::Output => {
                walker.change(&walker.path(value), Change::Write(Stream::output_of(&name)))
            }
            Role::Destination => {
                let verb = if args.has("-replace") {
                    "create or replace table `"
                } else {
                    "insert into `"
                };
                let rest = if args.has("-replace") { "` as select 1" } else { "` select 1" };
                let statement =
                    Text::join([&verb.into(), &value.replaced(":", &".".into()), &rest.into()], "");
                sql::judge(walker, &mut connection.session, &statement);
            }
            _ => {}
        }
    }
    if !given.iter().any(|(role, _)| matches!(role, Role::Sql | Role::File)) {
        match &call.stdin {
            Some(input) => connection.stream(walker, input),
            None => walker.unreadable(format!(
                "{name} is opened with no SQL, so what it will run is not known"
            )),
        }
    }
    None
}

impl Client {
    /// None if the command line is for another of the program's commands.
    fn parse(&self, args: &[Text]) -> Option<Arguments> {
        let valued = self.options.iter().map(|(names, _)| *names).collect::<Vec<_>>().join(" ");
        let syntax = Syntax {
            valued: &valued,
            joined: self.joined,
            whole_words: self.whole_words,
            ends_at: None,
        };
        let mut args = syntax.parse(args);
        if let Some(subcommand) = self.subcommand {
            let (_, rest) =
                args.operands.split_first().filter(|(first, _)| first.as_str() == subcommand)?;
            // `bq query` joins its words into one statement.
            let joins = self.dialect == Dialect::BigQuery && !rest.is_empty();
            args.operands = if joins { vec![Text::join(rest, " ")] } else { rest.to_vec() };
        }
        Some(args)
    }

    fn roles(&self, args: &Arguments) -> Vec<(Role, Text)> {
        let role_of = |name: &str| {
            self.options.iter().find(|(names, _)| listed(names, name)).map(|(_, role)| *role)
        };
        let mut given: Vec<(Role, Text)> = args
            .options
            .iter()
            .filter_map(|(name, value)| role_of(name).zip(value.clone()))
            .collect();
        // An operand fills the first place that no option has: in `psql -d db user`, the user.
        let is_free = |role: &&Role| {
            matches!(role, Role::Sql | Role::Other) || given.iter().all(|(taken, _)| taken != *role)
        };
        let places: Vec<Role> = self.operands.iter().filter(is_free).copied().collect();
        let places = places.iter().chain(places.last().into_iter().cycle());
        given.extend(places.copied().zip(args.operands.iter().cloned()));
        given
    }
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
            value.has_hole() || value.ends_with(".sql") || value.as_str() == "-"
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
                || input.gap.is_some_and(|cause| cause.contains(".sql "))
        })
}
