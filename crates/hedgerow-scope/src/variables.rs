//! The variables that point at what is hidden. They outrank files, so they must go too.

use std::collections::BTreeMap;

use hedgerow_clients::profiles::shell;
use hedgerow_clients::saved::ThisMachine;
use hedgerow_discovery::{in_line, in_variables};
use itertools::Itertools;

use crate::filter::Filter;
use crate::programs::gcloud::standing_of_key;
use crate::{Login, Standing};

/// Removing one of these would break the command, and none is a login.
const NEEDED: [&str; 7] = ["HOME", "PWD", "OLDPWD", "PATH", "SHELL", "TMPDIR", "_"];

/// The variables that choose a server, and how the names of the secrets that go with them begin.
const FAMILIES: [(&str, &str); 5] = [
    ("PGSERVICE", "PG"),
    ("AWS_PROFILE AWS_DEFAULT_PROFILE", "AWS_"),
    ("SQLCMDSERVER", "SQLCMD"),
    ("SNOWSQL_ACCOUNT", "SNOWSQL_"),
    ("DATABRICKS_CONFIG_PROFILE", "DATABRICKS_"),
];
const SECRETS: [&str; 5] = ["PASS", "PWD", "SECRET", "TOKEN", "ACCESS_KEY"];

pub(crate) fn filter(filter: &mut Filter<'_>) {
    let text = filter
        .variables
        .iter()
        .map(|(name, value)| format!("{name}={}", value.lines().next().unwrap_or_default()))
        .join("\n");
    // `PGPASSWORD` goes with `PGHOST`, and `WAREHOUSE_TOKEN` with `WAREHOUSE_HOST`.
    let groups = Vec::from_iter(
        in_variables(&text)
            .into_iter()
            .map(|(address, prefix)| (prefix, filter.standing(&address))),
    );
    let mut hidden = BTreeMap::new();
    for (name, value) in filter
        .variables
        .iter()
        .filter(|(name, _)| !NEEDED.contains(&name.as_str()) && !name.starts_with("HEDGEROW_"))
    {
        let is_in = |prefix: &str| {
            name.strip_prefix(prefix)
                .is_some_and(|rest| rest.starts_with('_') || prefix == "PG" && !rest.contains('_'))
        };
        let by_group = groups
            .iter()
            .filter(|(prefix, _)| {
                is_in(prefix) && !["true", "false"].contains(&value.to_lowercase().as_str())
            })
            .max_by_key(|(prefix, _)| prefix.len())
            .map(|(_, it)| it.clone());
        let standing = by_value(filter, name, value).or_else(|| by_use(filter, name)).or(by_group);
        hidden.extend(standing.filter(|it| *it != Standing::Kept).map(|it| (name.clone(), it)));
    }
    for (choosers, prefix) in FAMILIES {
        let Some(standing) = choosers.split(' ').find_map(|it| hidden.get(it)).cloned() else {
            continue;
        };
        let secrets = filter
            .variables
            .keys()
            .filter(|name| name.starts_with(prefix) && SECRETS.iter().any(|it| name.contains(it)));
        hidden.extend(secrets.map(|it| (it.clone(), standing.clone())));
    }
    let exported = shell::exports(&mut ThisMachine { home: Some(filter.home.clone()) });
    let set_here = filter.scope.views.iter().flat_map(|it| it.variables).copied().collect_vec();
    for name in
        exported.keys().filter(|it| hidden.contains_key(*it) || set_here.contains(&it.as_str()))
    {
        filter.scope.exposed.push(format!("${name}: a shell's start-up file sets it again"));
    }
    for (name, standing) in
        hidden.into_iter().filter(|(name, _)| !set_here.contains(&name.as_str()))
    {
        filter.scope.logins.push(Login { name: format!("${name}"), standing });
        filter.scope.removed.insert(name);
    }
}

fn by_value(filter: &Filter<'_>, name: &str, value: &str) -> Option<Standing> {
    let names_hidden = |(variables, hidden): &(&str, String)| {
        hidden == value && variables.split(' ').any(|it| it == name)
    };
    if filter.hidden_names.iter().any(names_hidden)
        || value.starts_with(['/', '~'])
            && !value.contains(':')
            && filter.is_foreign(&filter.path(value))
    {
        return Some(Standing::OtherClients);
    } else if name == "GOOGLE_APPLICATION_CREDENTIALS" {
        return standing_of_key(filter, &std::fs::read_to_string(filter.path(value)).ok()?);
    }
    let addresses = in_line(value).into_iter().map(Some).collect_vec();
    // In any other form, a server's name is enough, if it is one and no common word.
    let named = filter
        .rule
        .clients
        .named_in(if value.contains('.') && !name.to_uppercase().contains("PROXY") {
            value
        } else {
            ""
        })
        .collect_vec();
    let by_name = (!named.is_empty() && !named.contains(&filter.rule.client))
        .then_some(Standing::OtherClients);
    (!addresses.is_empty()).then(|| filter.standing_of(&addresses)).or(by_name)
}

/// One that only hidden logins use, or that is named after another client, as `BIRCH_TOKEN` is.
fn by_use(filter: &Filter<'_>, name: &str) -> Option<Standing> {
    let is_general = ["USER", "LOGNAME"].contains(&name);
    match filter.used.get(name) {
        Some(false) if !is_general => Some(Standing::OtherClients),
        Some(_) => Some(Standing::Kept),
        None => filter.is_named_after_another(name).then_some(Standing::OtherClients),
    }
}
