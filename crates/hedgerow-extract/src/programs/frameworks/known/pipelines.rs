//! Orchestrators and loaders.

use std::path::PathBuf;

use hedgerow_clients::settings::{Server, Setting, kind_named};
use hedgerow_model::Intent;

use crate::programs::frameworks::application;
use crate::programs::frameworks::run::Run;
use crate::programs::frameworks::table::Effect::{Changes, Destroys, Reads, Runs, Sql};
use crate::programs::frameworks::table::Source::{Application, File, Nested, Variable, With};
use crate::programs::frameworks::table::{FRAMEWORK, Framework};

/// Files that are looked into for the one that defines a pipeline.
const MOST_FILES: usize = 300;

#[rustfmt::skip]
pub(super) const FRAMEWORKS: &[Framework] = &[
    Framework {
        names: "airflow",
        sources: &[With("`AIRFLOW_CONN_*` for the DAG", airflow)],
        valued: "--dag-id -S --subdir",
        dry_run: "--dry-run -n",
        commands: &[("dags trigger|test|backfill, tasks test|run, backfill create", Changes)],
        ..FRAMEWORK
    },
    Framework {
        names: "airflow",
        sources: &[Variable("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"), With("`airflow.cfg`", own_records)],
        dry_run: "--dry-run",
        commands: &[("db reset|clean|downgrade", Destroys), ("db migrate|init|upgrade", Changes)],
        ..FRAMEWORK
    },
    Framework {
        names: "dagster dg",
        dotenv: ".env",
        overrides: true,
        sources: &[With("its code", pipeline_code)],
        valued: "-f --python-file -m --module-name --select --assets -j --job",
        commands: &[("asset materialize, job execute|launch|backfill, launch", Changes), ("dev", Runs)],
        ..FRAMEWORK
    },
    Framework {
        names: "prefect",
        dotenv: ".env",
        sources: &[With("`PREFECT_API_URL`", prefect_server), With("its code", pipeline_code)],
        commands: &[("deployment run, flow serve", Changes)],
        ..FRAMEWORK
    },
    Framework {
        names: "dlt",
        sources: &[With("`DESTINATION__*`, `.dlt/secrets.toml`", dlt), Application],
        within: "destination",
        commands: &[("pipeline * drop", Destroys), ("pipeline * sync|show", Reads)],
        ..FRAMEWORK
    },
    Framework {
        names: "meltano",
        dotenv: ".env",
        sources: &[With("each plugin's variables, `meltano.yml`", meltano)],
        valued: "--environment --log-level --state-id",
        dry_run: "--dry-run",
        commands: &[("run|el|elt, invoke target-*|dbt*", Changes), ("invoke tap-*", Reads)],
        ..FRAMEWORK
    },
    Framework {
        names: "sqlmesh",
        dotenv: ".env",
        overrides: true,
        sources: &[With("its gateway", sqlmesh), Nested("SQLMESH__DEFAULT_CONNECTION__"), File { named_by: "", usual: "config.py" }],
        valued: "--gateway -p --paths",
        dry_run: "--explain",
        commands: &[
            ("destroy|janitor|invalidate", Destroys),
            ("fetchdf", Sql),
            ("plan|run|migrate", Changes),
            ("info|diff|evaluate|audit|table_diff", Reads),
        ],
        ..FRAMEWORK
    },
];

/// The Python files in these folders that quote a name.
fn defining(run: &mut Run<'_, '_>, folders: &[&str], name: &str) -> Vec<(PathBuf, String)> {
    let patterns = folders.iter().flat_map(|it| [format!("{it}/*.py"), format!("{it}/*/*.py")]);
    let files = Vec::from_iter(patterns.flat_map(|it| run.walker.glob(&it)).take(MOST_FILES));
    let spellings =
        [format!("\"{name}\""), format!("'{name}'"), format!("def {}(", name.replace('-', "_"))];
    let texts = files.iter().filter_map(|it| run.text(it));
    texts
        .filter(|(_, code)| spellings.iter().any(|it| code.contains(it)))
        .map(|(path, code)| (path, code.to_string()))
        .collect()
}

/// A connection that no variable gives is in Airflow's own database, which cannot be read.
fn airflow(run: &mut Run<'_, '_>) -> Vec<Server> {
    let dag = run
        .chosen("--dag-id")
        .or_else(|| Some(run.args.operands.get(2)?.to_string()))
        .unwrap_or_default();
    let home =
        run.variable("AIRFLOW_HOME").map_or("airflow/dags".to_owned(), |it| format!("{it}/dags"));
    let folder = run.chosen("-S --subdir AIRFLOW__CORE__DAGS_FOLDER").unwrap_or(home);
    let files = defining(run, &["dags", &folder], &dag);
    let code = String::from_iter(files.iter().map(|(_, code)| code.to_uppercase()));
    run.programs.extend(files.into_iter().map(|(path, _)| path));
    let mut servers = Vec::new();
    for (id, value) in run
        .prefixed("AIRFLOW_CONN_")
        .into_iter()
        .filter(|(id, _)| code.is_empty() || code.contains(id))
    {
        let source = run.origin(&format!("AIRFLOW_CONN_{id}"));
        // In JSON, Airflow calls the database a schema.
        let settings = run.settings(
            "json".as_ref(),
            &value.replace("conn_type", "type").replace("\"schema\"", "\"database\""),
        );
        let in_url = Server::of_text(&value, None)
            .filter(|_| !value.starts_with('{'))
            .map(|it| vec![it.from(&source)]);
        servers.extend(in_url.unwrap_or_else(|| run.among(settings, "", None, &source)));
    }
    if !code.is_empty() && !code.contains("CONN_ID") && !code.contains("HOOK") {
        run.effect = run.effect.min(Runs);
    }
    servers
}

fn own_records(run: &mut Run<'_, '_>) -> Vec<Server> {
    let file = format!(
        "{}/airflow.cfg",
        run.variable("AIRFLOW_HOME").unwrap_or_else(|| "~/airflow".to_owned())
    );
    let settings =
        run.text(&file).map(|(path, text)| run.settings(&path, &text)).unwrap_or_default();
    let address = settings.iter().find(|it| it.key() == "sql_alchemy_conn");
    Vec::from_iter(address.map_or(run.walker.remote.is_none().then_some(Server::Local), |it| {
        Some(Server::of_text(&it.value, None)?.from(&file))
    }))
}

/// The code that it is given is read as it would run, with the variables that the code names.
fn pipeline_code(run: &mut Run<'_, '_>) -> Vec<Server> {
    let module = run.chosen("-m --module-name").map(|it| it.replace('.', "/"));
    let in_module = module.iter().flat_map(|it| {
        [
            format!("{it}.py"),
            format!("{it}/definitions.py"),
            format!("{it}/__init__.py"),
            format!("src/{it}.py"),
        ]
    });
    let named = Vec::from_iter(
        run.chosen("-f --python-file")
            .into_iter()
            .chain(in_module)
            .chain(["definitions.py".to_owned()]),
    );
    let flow = run
        .args
        .operands
        .get(2)
        .and_then(|it| it.split(['/', ':']).next())
        .unwrap_or_default()
        .to_owned();
    let mut files = Vec::from_iter(
        named.iter().find_map(|it| run.text(it)).map(|(path, code)| (path, code.to_string())),
    );
    if files.is_empty() && !flow.is_empty() {
        files = defining(run, &["."], &flow);
    }
    let names = files
        .iter()
        .flat_map(|(_, code)| code.split(['"', '\'']))
        .filter(|it| it.chars().all(|c| c.is_ascii_uppercase() || c == '_'));
    let servers = Vec::from_iter(names.filter_map(|name| application::in_url(run, name)));
    if !files.is_empty() {
        run.effect = run.effect.min(Runs);
    }
    run.programs.extend(files.into_iter().map(|(path, _)| path));
    if servers.is_empty() { application::servers(run) } else { servers }
}

/// A flow runs wherever its server sends it, so a client's server makes it that client's.
fn prefect_server(run: &mut Run<'_, '_>) -> Vec<Server> {
    let mut in_file =
        |name| run.text(name).map(|(path, text)| run.settings(&path, &text)).unwrap_or_default();
    let settings = ["prefect.toml", "~/.prefect/profiles.toml"].map(&mut in_file).concat();
    let active = settings.iter().find(|it| it.key() == "active").map_or("", |it| &it.value);
    let saved = settings.iter().find(|it| {
        it.key() == "url" && it.is_within("api")
            || it.key() == "prefect_api_url" && it.is_within(active)
    });
    let url =
        run.variable("PREFECT_API_URL").or(saved.map(|it| it.value.clone())).unwrap_or_default();
    let found = hedgerow_clients::Found::of_string(&url).from("PREFECT_API_URL");
    let addresses = found.addresses(hedgerow_model::ServerKind::Https);
    let is_claimed =
        addresses.iter().flatten().any(|it| run.walker.context.clients.claim_on(it).is_some());
    Vec::from_iter(is_claimed.then_some(Server::At(hedgerow_model::ServerKind::Https, found)))
}

/// Python code says which destination it means by `--destination`. A variable beats the same key in a file.
fn dlt(run: &mut Run<'_, '_>) -> Vec<Server> {
    let destination = run.args.value("--destination").map(|it| it.to_string());
    let mut settings = Vec::new();
    for file in [".dlt/config.toml", "~/.dlt/secrets.toml", ".dlt/secrets.toml"] {
        settings.extend(
            run.text(file).map(|(path, text)| run.settings(&path, &text)).unwrap_or_default(),
        );
    }
    settings.extend(run.nested_variables("DESTINATION__"));
    settings.retain(|it| destination.as_ref().is_none_or(|name| it.is_within(name)));
    let servers = run.among(settings, "", None, "dlt's destination");
    if servers.is_empty() && destination.is_none_or(|it| kind_named(&it).is_none()) {
        vec![Server::Local]
    } else {
        servers
    }
}

fn meltano(run: &mut Run<'_, '_>) -> Vec<Server> {
    let Some((path, text)) = run.text("meltano.yml") else { return Vec::new() };
    let settings = run.settings(&path, &text);
    let default =
        settings.iter().find(|it| it.key() == "default_environment").map(|it| it.value.clone());
    let environment =
        run.chosen("--environment MELTANO_ENVIRONMENT").or(default).unwrap_or_default();
    // A job stands for the plugins of its tasks.
    let named = Vec::from_iter(run.args.operands.iter().skip(1).map(|it| it.to_string()));
    let tasks = settings
        .iter()
        .filter(|it| it.key() == "tasks" && named.iter().any(|job| it.is_within(job)));
    let mut servers = Vec::new();
    for plugin in named
        .iter()
        .map(String::as_str)
        .chain(tasks.flat_map(|it| it.value.split(' ')))
        .filter(|it| it.contains('-'))
    {
        let plugin = plugin.split(':').next().unwrap_or(plugin);
        let own = |it: &&Setting| {
            it.is_within(plugin)
                && it.is_within("config")
                && (!it.is_within("environments") || it.is_within(&environment))
        };
        let (chosen, common): (Vec<_>, Vec<_>) =
            settings.iter().filter(own).partition(|it| it.is_within("environments"));
        let mut merged = Vec::from_iter(
            common
                .into_iter()
                .chain(chosen)
                .map(|it| Setting::new(["connection", it.key()], &it.value)),
        );
        let variables = run.prefixed(&format!("{}_", plugin.replace('-', "_")));
        merged.extend(
            variables.iter().map(|(key, value)| Setting::new(["connection", key.as_str()], value)),
        );
        let found =
            run.among(merged, "", kind_named(plugin), &format!("Meltano's plugin `{plugin}`"));
        match kind_named(plugin) {
            _ if plugin.starts_with("tap-") => run.touch(&found, Intent::Read),
            None if found.is_empty() => servers.push(Server::Local),
            _ => servers.extend(found),
        }
    }
    servers
}

fn sqlmesh(run: &mut Run<'_, '_>) -> Vec<Server> {
    if let Some(folder) = run.args.value("-p --paths") {
        run.walker.cwd = run.walker.path(folder);
    }
    let mut settings = Vec::new();
    for file in ["config.yaml", "config.yml", "~/.sqlmesh/config.yaml"] {
        settings.extend(
            run.text(file).map(|(path, text)| run.settings(&path, &text)).unwrap_or_default(),
        );
    }
    settings.extend(
        run.nested_variables("SQLMESH__")
            .into_iter()
            .map(|it| Setting { path: it.path.into_iter().skip(1).collect(), ..it }),
    );
    let default =
        settings.iter().rfind(|it| it.key() == "default_gateway").map(|it| it.value.clone());
    let first =
        settings.iter().find(|it| it.is_within("gateways")).and_then(|it| it.path.get(1).cloned());
    let gateway = run.chosen("--gateway SQLMESH_GATEWAY").or(default).or(first).unwrap_or_default();
    settings.retain(|it| it.is_within(&gateway) && it.is_within("connection"));
    run.among(settings, &gateway, None, &format!("SQLMesh's gateway `{gateway}`"))
}
