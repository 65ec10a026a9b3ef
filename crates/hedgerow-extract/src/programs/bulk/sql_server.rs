//! The SQL Server tools.

use hedgerow_clients::connection_string::database_in;
use hedgerow_clients::profiles;
use hedgerow_model::Intent::{Mutate, Read, Write};
use hedgerow_sql::Dialect;

use super::Act::With;
use super::Object::{AllInDatabase, Table};
use super::{Job, TOOL, Tool};
use crate::base::listed;
use crate::languages::sql;
use crate::programs::grammar::Grammar;

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        names: "bcp freebcp",
        locator: Some(&profiles::SQLCMD),
        dialect: Dialect::Tsql,
        grammar: Grammar::valued("-S -U -P -t -r -f -F -L -b -m -a -h -C -i"),
        database: "-d",
        output: "-o -e",
        commands: &[("", &[With(copy)])],
        ..TOOL
    },
    Tool { names: "sqlpackage", commands: &[("", &[With(package)])], ..TOOL },
];

fn copy(job: &mut Job<'_, '_>) {
    let operands = job.args.operands.clone();
    let [subject, direction, file, ..] = operands.as_slice() else { return };
    match direction.to_lowercase().as_str() {
        "in" => return job.name(subject, Table, Write),
        "queryout" => sql::judge(job.walker, &mut job.session, subject),
        "out" | "format" => job.name(subject, Table, Read),
        _ => return,
    }
    job.save(file);
}

/// Its parameters are written `/Name:value`, in any case.
fn package(job: &mut Job<'_, '_>) {
    let args = &job.call.args;
    let parameter = |names: &str| {
        args.iter().find_map(|arg| {
            let (name, value) = arg.strip_prefix(['/', '-'])?.split_once(':')?;
            listed(names, &name.trim_start_matches('-').to_lowercase()).then_some(value)
        })
    };
    let action = parameter("action a").unwrap_or_default().to_lowercase();
    let on_target = if listed("publish import", &action) { Mutate } else { Read };
    for (names, intent) in [
        ("sourcedatabasename sdn sourceconnectionstring scs", Read),
        ("targetdatabasename tdn targetconnectionstring tcs", on_target),
    ] {
        let given = parameter(names);
        if given.is_some() || intent.changes() {
            job.session.database = given.and_then(database_in);
            job.default(AllInDatabase, intent);
        }
    }
    parameter("targetfile tf outputpath op").inspect(|file| job.save(file));
}
