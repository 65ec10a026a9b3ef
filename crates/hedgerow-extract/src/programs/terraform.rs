//! Terraform, by the resources of its module that hold data.

use std::collections::BTreeMap;
use std::path::Path;

use hedgerow_clients::settings::{self, Setting};
use hedgerow_clients::{Field, Found, profiles};
use hedgerow_model::{Confidence, HOLE, Intent, Namespace, ServerKind, TableName, Target};
use itertools::Itertools;

use crate::Walker;
use crate::base::{Arguments, Finding, Invocation, Stream, Syntax, Text, listed};
use crate::connections::View;

/// Each resource's types, its kind of server, and the keys of its database, its schema and its table.
/// A store's has its bucket, and one with no kind is a whole server with that name.
#[rustfmt::skip]
const RESOURCES: &[(&str, Option<ServerKind>, &str)] = &[
    ("google_project", Some(ServerKind::Bigquery), "project_id"),
    ("google_bigquery_dataset", Some(ServerKind::Bigquery), "project dataset_id"),
    ("google_bigquery_table", Some(ServerKind::Bigquery), "project dataset_id table_id"),
    ("snowflake_database", Some(ServerKind::Snowflake), "name"),
    ("snowflake_schema", Some(ServerKind::Snowflake), "database name"),
    ("snowflake_table", Some(ServerKind::Snowflake), "database schema name"),
    ("databricks_catalog", Some(ServerKind::Databricks), "name"),
    ("databricks_schema", Some(ServerKind::Databricks), "catalog_name name"),
    ("databricks_sql_table", Some(ServerKind::Databricks), "catalog_name schema_name name"),
    ("postgresql_database", Some(ServerKind::Postgres), "name"),
    ("postgresql_schema", Some(ServerKind::Postgres), "database name"),
    ("mysql_database", Some(ServerKind::Mysql), "name"),
    ("aws_s3_bucket", Some(ServerKind::S3), "bucket"),
    ("google_storage_bucket", Some(ServerKind::Gs), "name"),
    ("azurerm_storage_account", Some(ServerKind::Azure), "name"),
    ("aws_db_instance", None, "identifier"),
    ("aws_rds_cluster aws_redshift_cluster aws_docdb_cluster", None, "cluster_identifier"),
    ("aws_dynamodb_table google_sql_database_instance azurerm_postgresql_flexible_server azurerm_mysql_flexible_server azurerm_mssql_server", None, "name"),
];

pub(super) fn run(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let syntax = Syntax {
        valued: "-var -var-file -target -replace -chdir -out",
        whole_words: true,
        ..Syntax::default()
    };
    let args = syntax.parse(&call.args);
    walker.cwd = walker.path(args.value("-chdir").map_or(".", |it| it));
    if let Some(plan) = args.value("-out") {
        walker.remember(&walker.path(plan), Text::join(&call.args, "\n").into());
    }
    let mut words = args.operands.iter().skip_while(|it| listed("run-all run", it));
    if !walker.executes
        || args.has("-help -refresh-only")
        || !words.next().is_some_and(|it| listed("apply destroy", it))
    {
        return None;
    }
    let Some(plan) = words.next().map(|it| walker.path(it)) else {
        return apply(walker, call, &args);
    };
    if walker.overlay.contains_key(&plan) {
        let planned = walker.read(&plan).ok()?;
        return apply(
            walker,
            call,
            &syntax.parse(&Vec::from_iter(planned.lines().map(Text::from))),
        );
    }
    // A plan that was saved earlier may have been made with any of the files of variables.
    for file in [walker.glob("*.tfvars"), walker.glob("*/*.tfvars")].concat() {
        apply(walker, call, &syntax.parse(&["-var-file".into(), file.as_str().into()]));
    }
    apply(walker, call, &args)
}

fn apply(walker: &mut Walker<'_>, call: &Invocation, args: &Arguments) -> Option<Stream> {
    let destroys =
        args.has("-destroy -replace") || args.operands.iter().any(|it| it.as_str() == "destroy");
    let folder = walker.cwd.clone();
    walker.visit(&folder);
    let inputs = inputs(walker, call, args);
    let mut settings = module(walker, &folder, inputs, 0);
    let state = walker.read(&walker.path("terraform.tfstate")).unwrap_or_default();
    let saved = settings::read(Path::new("a.tfstate"), &state, &mut |_| None);
    // The state has `resources`, a type, a name, `instances`, `attributes` and a key.
    settings.extend(saved.iter().filter(|it| it.path.len() == 6 && destroys).map(|it| {
        Setting::new(
            ["resource"]
                .into_iter()
                .chain(it.path.iter().skip(1).take(2).map(String::as_str))
                .chain([it.key()]),
            &it.value,
        )
    }));
    let resources = settings.iter().filter_map(|it| match it.path.as_slice() {
        [block, kind, name, _] if block == "resource" => Some((kind, name)),
        _ => None,
    });
    let is_chosen = |(kind, name): &(&String, &String)| {
        !args.has("-target -replace")
            || args
                .values("-target -replace")
                .any(|it| it.contains(&format!("{kind}.{name}")) || it.starts_with("module."))
    };
    for (kind, name) in resources.unique().filter(is_chosen) {
        walker.nested(|walker| resource(walker, call, &settings, (kind, name), destroys));
    }
    None
}

/// By the names that expressions use, the weakest source first.
fn inputs(
    walker: &mut Walker<'_>,
    call: &Invocation,
    args: &Arguments,
) -> BTreeMap<String, String> {
    let variables = walker.context.env.keys().chain(call.env.keys());
    let mut inputs = BTreeMap::from_iter(variables.filter_map(|it| {
        Some((
            format!("var.{}", it.strip_prefix("TF_VAR_")?),
            call.variable(walker, it)?.to_string(),
        ))
    }));
    let automatic = Vec::from_iter(walker.glob("*.auto.tfvars").iter().map(|it| it.to_string()));
    for file in ["terraform.tfvars"]
        .into_iter()
        .chain(automatic.iter().map(String::as_str))
        .chain(args.values("-var-file").map(|it| it.as_str()))
    {
        let text = walker.read(&walker.path(file)).unwrap_or_default();
        inputs.extend(
            settings::read(Path::new(file), &text, &mut |_| None)
                .into_iter()
                .map(|it| (format!("var.{}", it.key()), it.value)),
        );
    }
    inputs.extend(
        args.values("-var")
            .filter_map(|it| it.split_once('='))
            .map(|(name, value)| (format!("var.{name}"), value.to_owned())),
    );
    let chosen = call
        .variable(walker, "TF_WORKSPACE")
        .or_else(|| walker.read(&walker.path(".terraform/environment")).ok());
    inputs.insert(
        "terraform.workspace".to_owned(),
        chosen.map_or("default".to_owned(), |it| it.trim().to_owned()),
    );
    inputs
}

/// The settings of a folder's files, and of the local modules that they call.
fn module(
    walker: &mut Walker<'_>,
    folder: &Path,
    mut known: BTreeMap<String, String>,
    depth: usize,
) -> Vec<Setting> {
    let files = walker.glob(&folder.join("*.tf").to_string_lossy());
    let code = files
        .iter()
        .filter_map(|it| walker.read(&walker.path(it)).ok())
        .map(|it| it.to_string())
        .join("\n");
    let mut all = Vec::new();
    // A value may be used before it is defined: variables, then locals, then other resources.
    for _ in 0..4 {
        all = settings::read(Path::new("main.tf"), &code, &mut |name| {
            known.get(&name.to_lowercase()).cloned()
        });
        for Setting { path, value } in &all {
            match Vec::from_iter(path.iter().map(String::as_str)).as_slice() {
                ["variable", name, "default"] => {
                    known.entry(format!("var.{name}")).or_insert(value.clone());
                }
                ["locals", name] => drop(known.insert(format!("local.{name}"), value.clone())),
                ["resource", rest @ ..] => drop(known.insert(rest.join("."), value.clone())),
                _ => {}
            }
        }
    }
    let called = Vec::from_iter(
        all.iter()
            .filter(|it| {
                it.is_within("module") && it.key() == "source" && it.value.starts_with('.')
            })
            .cloned(),
    );
    for source in called.iter().filter(|_| depth < 3 && walker.step()).collect_vec() {
        let given = all
            .iter()
            .filter(|it| it.path.get(..2) == source.path.get(..2))
            .map(|it| (format!("var.{}", it.key()), it.value.clone()))
            .collect();
        let mut inner =
            module(walker, &crate::paths::absolute(folder, &source.value), given, depth + 1);
        // Two calls of one module make resources of the same name.
        inner
            .iter_mut()
            .filter_map(|it| it.path.get_mut(2))
            .for_each(|name| name.extend(source.path.get(1).map(|it| format!(" in {it}"))));
        all.extend(inner);
    }
    all
}

fn resource(
    walker: &mut Walker<'_>,
    call: &Invocation,
    settings: &[Setting],
    (kind, name): (&str, &str),
    destroys: bool,
) {
    let Some((_, server, keys)) = RESOURCES.iter().find(|(kinds, ..)| listed(kinds, kind)) else {
        return;
    };
    let provider = settings
        .iter()
        .filter(|it| {
            it.is_within("provider")
                && it.path.get(1).is_some_and(|it| kind.starts_with(it.as_str()))
        })
        .collect_vec();
    let of_provider =
        |key: &str| provider.iter().find(|it| it.key() == key).map(|it| it.value.clone());
    let value = |key: &str| {
        let own = settings
            .iter()
            .rfind(|it| it.path == ["resource", kind, name, key])
            .map(|it| it.value.clone());
        own.or_else(|| of_provider(key))
            .or_else(|| {
                Some(
                    call.variable(walker, "GOOGLE_PROJECT")
                        .filter(|_| key == "project")?
                        .to_string(),
                )
            })
            .unwrap_or(HOLE.to_owned())
            .to_lowercase()
    };
    let parts = keys.split(' ').map(value).collect_vec();
    // An ordinary `apply` is stopped only where the resource is known to be a client's production.
    let (intent, confidence) = if destroys {
        (Intent::Destructive, Confidence::High)
    } else {
        (Intent::Mutate, Confidence::Low)
    };
    let first = parts.first().cloned().unwrap_or_default();
    let Some(server) = *server else {
        if kind.starts_with("aws") {
            walker.connect(
                Some(&profiles::AWS),
                call,
                &Arguments::default(),
                Found::one(Field::Profile, &of_provider("profile").unwrap_or_default()),
            );
        }
        return walker.touch_instance(call, &first, intent, confidence);
    };
    let whole = if destroys { Target::Contents } else { Target::Namespace };
    let target = match parts.as_slice() {
        _ if parts.iter().any(|it| it.contains(HOLE)) => Target::Server(format!("{kind}.{name}")),
        _ if server.is_store() => hedgerow_sql::object_path(&format!(
            "{}://{first}",
            server.into_str().replace("azure", "abs")
        ))
        .map_or(Target::Server(first.clone()), Target::Path),
        [_] if server.has_no_schemas() => {
            whole(Namespace { database: None, schema: Some(first.clone()) })
        }
        [_] | [_, _] => {
            whole(Namespace { database: Some(first.clone()), schema: parts.get(1).cloned() })
        }
        _ => Target::Table(TableName::dotted(&parts.join("."))),
    };
    if server.is_database() {
        let mut found = Found::one(Field::Database, &first);
        let account = of_provider("organization_name")
            .zip(of_provider("account_name"))
            .map(|(a, b)| format!("{a}-{b}"));
        found.set(Field::Host, &account.or_else(|| of_provider("endpoint")).unwrap_or_default());
        found.set_all(
            provider
                .iter()
                .filter(|it| listed("host account port", it.key()))
                .map(|it| (it.key(), it.value.as_str())),
        );
        let found = profiles::of_driver(server).locate(found, &mut View { walker, call });
        let is_given = server == ServerKind::Bigquery || found.get(Field::Host).is_some();
        walker.connections = if is_given { walker.reach(call, server, &found) } else { Vec::new() };
    }
    walker.touch(Finding::new(target, intent, confidence, "shell"), &call.program);
}
