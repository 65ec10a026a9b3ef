//! The MySQL and MariaDB tools. A database there is what other systems call a schema.

use hedgerow_clients::connection_string::database_in;
use hedgerow_clients::profiles;
use hedgerow_model::Intent::{Destructive, Mutate, Read, Search, Write};
use itertools::Itertools;

use super::Act::With;
use super::Object::{AllInSchema, Schema, Table};
use super::job::items;
use super::{Job, TOOL, Tool};
use crate::base::Text;
use crate::programs::grammar::Grammar;
use crate::programs::sql_clients::DUMP;

const MYSQL: Tool = Tool {
    grammar: Grammar {
        joined: "-p",
        ..Grammar::valued(
            "-h --host -u --user -P --port -S --socket -w --where --ignore-table --protocol \
             --defaults-file --defaults-extra-file --login-path --default-character-set --ssl-ca \
             --ssl-mode --columns --fields-terminated-by --lines-terminated-by --ignore-lines \
             --include-databases --include-tables",
        )
    },
    ..TOOL
};

const MYDUMPER: Tool = Tool {
    grammar: Grammar::valued(
        "-h --host -u --user -p --password -P --port -S --socket -t --threads -T --tables-list \
         -r --rows -x --regex -d --directory -v -q -F -B --database -s --source-db",
    ),
    ..TOOL
};

#[rustfmt::skip]
pub(super) const TOOLS: &[Tool] = &[
    Tool { names: "mysqldump mariadb-dump mysqlpump", locator: Some(&profiles::MYSQL), output: "-r --result-file -T --tab", commands: &[("", &[With(dump)])], ..MYSQL },
    Tool { names: "mysqlimport mariadb-import", locator: Some(&profiles::MYSQL), commands: &[("", &[With(import)])], ..MYSQL },
    Tool { names: "mysqlshow mariadb-show", locator: Some(&profiles::MYSQL), commands: &[("", &[With(show)])], ..MYSQL },
    Tool { names: "mysqladmin mariadb-admin", locator: Some(&profiles::MYSQL), commands: &[("", &[With(administer)])], ..MYSQL },
    Tool { names: "mydumper", locator: Some(&profiles::MYSQL), output: "-o --outputdir", commands: &[("", &[With(dump_in_parallel)])], ..MYDUMPER },
    Tool { names: "myloader", locator: Some(&profiles::MYSQL), commands: &[("", &[With(load_in_parallel)])], ..MYDUMPER },
];

/// Takes the first operand as the database, and returns the others.
fn connect(job: &mut Job<'_, '_>) -> Vec<Text> {
    job.session.schema = job.operand(0).and_then(|name| database_in(&name));
    job.args.operands.iter().skip(1).cloned().collect()
}

fn dump(job: &mut Job<'_, '_>) {
    let mut databases = items(&job.values("--include-databases"));
    if job.args.has("-B --databases") && !job.args.has("--tables") {
        databases.extend(job.args.operands.iter().cloned());
    }
    if !databases.is_empty() {
        job.each(&databases, AllInSchema, Read);
        // Such a dump chooses its own databases, wherever it is restored.
        let mut uses = databases.iter().map(|name| format!("use {};\n", name.as_str()));
        return job.print_dump(&uses.join(&format!("{DUMP}\n")));
    }
    match connect(job).as_slice() {
        [] => job.default(AllInSchema, Read),
        tables => job.each(tables, Table, Read),
    }
    job.print_dump("");
}

/// Each file goes into the table of its own name.
fn import(job: &mut Job<'_, '_>) {
    let intent = if job.args.has("-d --delete") { Destructive } else { Write };
    for file in connect(job) {
        let table = file.rsplit('/').next().and_then(|name| name.split('.').next());
        job.name(&file.part(table.unwrap_or_default()), Table, intent);
    }
}

fn show(job: &mut Job<'_, '_>) {
    match connect(job).first() {
        Some(table) if !table.contains(['*', '%']) => job.name(table, Table, Read),
        _ => job.default(Schema, Search),
    }
}

fn administer(job: &mut Job<'_, '_>) {
    for pair in job.args.operands.clone().windows(2) {
        match pair {
            [verb, name] if verb.as_str() == "drop" => job.name(name, AllInSchema, Destructive),
            [verb, name] if verb.as_str() == "create" => job.name(name, Schema, Write),
            _ => {}
        }
    }
}

fn dump_in_parallel(job: &mut Job<'_, '_>) {
    let databases = items(&job.values("-B --database"));
    let tables = items(&job.values("-T --tables-list"));
    job.session.schema = databases.first().and_then(|name| database_in(name));
    match (databases.as_slice(), tables.as_slice()) {
        ([], []) => job.default(AllInSchema, Read),
        (_, []) => job.each(&databases, AllInSchema, Read),
        _ => job.each(&tables, Table, Read),
    }
}

fn load_in_parallel(job: &mut Job<'_, '_>) {
    let database = job.args.value("-B --database").or(job.args.value("-s --source-db"));
    job.session.schema = database.and_then(|name| database_in(name));
    job.default(AllInSchema, if job.args.has("-o --overwrite-tables") { Mutate } else { Write });
}
