//! The Postgres tools.

use hedgerow_clients::connection_string::database_in;
use hedgerow_clients::profiles;
use hedgerow_model::Intent::{self, Destructive, Mutate, Read, Write};

use super::Act::{First, Named, With};
use super::Object::{AllInDatabase, AllInSchema, Database, Table};
use super::{Job, TOOL, Tool};
use crate::base::{HOLE, Text};
use crate::programs::grammar::Grammar;

const POSTGRES: Tool = Tool {
    locator: Some(&profiles::LIBPQ),
    grammar: Grammar::valued(
        "-h --host -p --port -U --username --role --maintenance-db -F --format -j --jobs -Z \
         --compress -E --encoding -S --superuser -t --table --table-and-children -T --template \
         --exclude-table --exclude-table-data -n --schema -N --exclude-schema --section -L \
         --use-list -I --index -P --function --rows-per-insert --lock-wait-timeout --filter",
    ),
    database: "-d --dbname PGDATABASE",
    ..TOOL
};

#[rustfmt::skip]
pub(super) const TOOLS: &[Tool] = &[
    Tool { names: "pg_dump", output: "-f --file", commands: &[("", &[With(dump)])], ..POSTGRES },
    Tool { names: "pg_dumpall pg_basebackup", output: "-f --file -D --pgdata", commands: &[("", &[With(dump_server)])], ..POSTGRES },
    Tool { names: "pg_restore", output: "-f --file", harmless: "--help -? --version -V -l --list", commands: &[("", &[With(restore)])], ..POSTGRES },
    Tool { names: "dropdb", commands: &[("", &[First(AllInDatabase, Destructive)])], ..POSTGRES },
    Tool {
        names: "createdb",
        grammar: Grammar::valued("-h --host -p --port -U --username -O --owner -T --template -E --encoding -D --tablespace -l --locale --maintenance-db"),
        commands: &[("", &[First(Database, Write), Named("-T --template", AllInDatabase, Read)])],
        ..POSTGRES
    },
    Tool {
        names: "vacuumdb reindexdb clusterdb",
        grammar: Grammar::valued("-h --host -p --port -U --username -t --table -j --jobs"),
        commands: &[("", &[With(|job| selected(job, Mutate))])],
        ..POSTGRES
    },
    Tool {
        names: "pgloader",
        grammar: Grammar::valued("--with --set --cast --type --field --before --after --encoding"),
        dry_run: "--dry-run",
        commands: &[("", &[With(load)])],
        ..TOOL
    },
];

/// The tables or schemas that options pick, or else the whole database.
fn selected(job: &mut Job<'_, '_>, intent: Intent) {
    let tables = job.values("-t --table --table-and-children");
    let schemas = job.values("-n --schema");
    if !tables.is_empty() {
        job.each(&tables, Table, intent);
    } else if schemas.is_empty() || schemas.iter().any(|schema| schema.contains(['*', '?', '|'])) {
        job.default(AllInDatabase, intent);
    } else {
        job.each(&schemas, AllInSchema, intent);
    }
}

fn dump(job: &mut Job<'_, '_>) {
    selected(job, Read);
    // With `--create`, the dump reconnects to a database of its own name.
    let own = job.session.database.as_ref().filter(|_| job.args.has("-C --create"));
    job.print_dump(&own.map(|name| format!("\\connect {name}\n")).unwrap_or_default());
}

fn dump_server(job: &mut Job<'_, '_>) {
    let has_data = !job.args.has("-g --globals-only -r --roles-only --tablespaces-only");
    if has_data && !(job.call.guessed && job.args.options.is_empty()) {
        job.walker.unreadable(format!("{} reads every database on a server", job.call.name()));
    }
}

fn restore(job: &mut Job<'_, '_>) {
    if !job.args.has("-d --dbname") {
        return job.print_dump("");
    }
    selected(job, if job.args.has("-c --clean") { Destructive } else { Write });
}

/// The last address is the target, on the command line and in a command file alike.
fn load(job: &mut Job<'_, '_>) {
    let words = match job.args.operands.as_slice() {
        [] => return,
        [file] => match job.walker.read(&job.walker.path(file)) {
            Ok(commands) => commands,
            Err(_) if job.call.guessed => return,
            Err(cause) => return job.walker.unreadable(cause),
        },
        operands => Text::join(operands, " "),
    };
    let is_server = |word: &&str| {
        (word.contains("://") && !word.starts_with("sqlite") && !word.starts_with("http"))
            || *word == HOLE
    };
    let mut addresses: Vec<&str> = words.split_whitespace().filter(is_server).collect();
    let target = addresses.pop().unwrap_or_default();
    for (address, intent) in addresses.iter().map(|it| (*it, Read)).chain([(target, Mutate)]) {
        job.session.database = database_in(address);
        job.default(AllInDatabase, intent);
    }
}
