//! Each program's saved logins, and the variable that points it at a view of them.

mod dbt;
pub(crate) mod gcloud;
mod ini;
mod kube;
mod pgpass;
mod snowflake;

use std::path::PathBuf;

use hedgerow_clients::saved::ThisMachine;
use hedgerow_clients::{mcp, saved};

use crate::Standing;
use crate::filter::{Filter, Outcome};

/// Stores of logins that have no variable, or that do not say whose each login is.
const UNSORTED: [&str; 10] = [
    ".ssh",
    ".mylogin.cnf",
    ".netrc",
    ".azure",
    ".docker/config.json",
    ".dlt/secrets.toml",
    ".duckdb/stored_secrets",
    ".sqlmesh/config.yaml",
    ".aws/sso/cache",
    ".databricks/token-cache.json",
];
/// Files whose servers can be told, and that no variable moves.
const FIXED: [&str; 6] = [
    ".my.cnf",
    ".snowsql/config",
    ".sqlcmd/sqlconfig",
    ".clickhouse-client/config.xml",
    ".clickhouse-client/config.yaml",
    ".config/clickhouse/config.xml",
];

pub(crate) fn filter_all(filter: &mut Filter<'_>) -> Outcome {
    let programs = [
        ini::services,
        dbt::filter,
        pgpass::filter,
        snowflake::filter,
        ini::databricks,
        ini::aws,
        ini::trino,
        gcloud::filter,
        kube::filter,
    ];
    programs.iter().try_for_each(|program| program(filter))?;
    fixed_files(filter)?;
    mcp_servers(filter);
    let unsorted = UNSORTED
        .iter()
        .map(|it| hedgerow_clients::places::usual(&filter.home, it))
        .filter(|it| it.exists())
        .map(|it| format!("{}: its logins are not sorted by client", filter.laptop.shown(&it)));
    let agent =
        filter.variable("SSH_AUTH_SOCK").map(|_| "The ssh agent: it offers every key".to_owned());
    let all = Vec::from_iter(unsorted.chain(agent));
    filter.scope.exposed.extend(all);
    Ok(())
}

/// Only a host can hide such a file, and only if it holds no login that the run needs.
fn fixed_files(filter: &mut Filter<'_>) -> Outcome {
    for name in FIXED {
        let path = filter.home.join(name);
        let named = Vec::from_iter(
            filter
                .rule
                .clients
                .named_in(&crate::filter::read(&path)?.unwrap_or_default())
                .map(|it| it == filter.rule.client),
        );
        let saved = filter
            .laptop
            .saved
            .iter()
            .filter(|it| it.source.ends_with(name))
            .map(|it| filter.standing(&it.address) == Standing::Kept);
        let kept = Vec::from_iter(saved.chain(named));
        if kept.contains(&false) {
            filter
                .scope
                .exposed
                .push(format!("~/{name}: no variable points its program at a view"));
            filter.scope.denied.extend((!kept.contains(&true)).then_some(path));
        }
    }
    Ok(())
}

/// A host starts these itself, with the login that its settings hold.
fn mcp_servers(filter: &mut Filter<'_>) {
    let mut machine = ThisMachine { home: Some(filter.home.clone()) };
    let folders =
        Vec::from_iter(filter.cwd.ancestors().map(PathBuf::from).chain([filter.home.clone()]));
    let names = std::collections::BTreeSet::from_iter(
        folders.iter().flat_map(|it| saved::mcp_names(it, &mut machine)),
    );
    for name in names {
        let Some((kind, found)) = mcp::locate(&name.to_lowercase(), filter.cwd, &mut machine)
        else {
            continue;
        };
        let standing = match filter.standing_of(&found.addresses(kind)) {
            // Its address comes from the variables, which are filtered.
            Standing::Unreadable => continue,
            standing => standing,
        };
        filter.scope.hidden_servers.extend((standing != Standing::Kept).then(|| name.clone()));
        filter
            .scope
            .logins
            .push(crate::Login { name: found.source(kind).unwrap_or(name), standing });
    }
}
