//! Alembic, Django and Flask.

use hedgerow_clients::settings::{Server, servers};

use crate::languages::python;
use crate::programs::frameworks::run::Run;
use crate::programs::frameworks::table::Effect::{
    Changes, Console, Destroys, Nothing, Reads, Runs, Sql, Tests,
};
use crate::programs::frameworks::table::Source::{Application, File, With};
use crate::programs::frameworks::table::{FRAMEWORK, Framework};

#[rustfmt::skip]
pub(super) const FRAMEWORKS: &[Framework] = &[
    Framework {
        names: "alembic",
        sources: &[
            With("what `env.py` reads", alembic_env),
            File { named_by: "-c --config ALEMBIC_CONFIG", usual: "alembic.ini" },
            Application,
        ],
        environment: "-n --name alembic",
        valued: "-x -m --message --tag",
        offline: "--sql",
        commands: &[
            ("downgrade", Destroys),
            ("upgrade|stamp|ensure_version", Changes),
            ("current|check, revision --autogenerate", Reads),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "manage.py django-admin django",
        sources: &[DJANGO, Application],
        valued: "--settings --database --pythonpath -c --command -v --verbosity",
        dry_run: "--plan --check --dry-run",
        commands: &[
            ("flush|reset_db|reset_schema|drop_test_database, migrate * zero", Destroys),
            ("migrate|loaddata|createsuperuser|createcachetable", Changes),
            ("dbshell", Sql),
            ("shell|shell_plus", Console),
            ("test|testserver", Tests),
            ("showmigrations|makemigrations|dumpdata|inspectdb|sqlmigrate|sqlflush|squashmigrations", Reads),
            ("check|collectstatic|findstatic|*messages|start*|diffsettings|version|show_urls|spectacular|compress|tailwind", Nothing),
            ("*", Runs),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "flask",
        dotenv: ".env .flaskenv",
        env_file: "-e --env-file",
        environment: "FLASK_ENV FLASK_CONFIG APP_ENV development",
        sources: &[Application, With("`config.py`", flask_config)],
        valued: "--app -A",
        offline: "--sql",
        commands: &[
            ("db downgrade", Destroys),
            ("db upgrade|stamp", Changes),
            ("db current|check|migrate", Reads),
            ("db|routes", Nothing),
            ("shell", Console),
            ("*", Runs),
        ],
        ..FRAMEWORK
    },
];

pub(super) const DJANGO: crate::programs::frameworks::table::Source =
    With("Django's `DATABASES`", django);

fn django(run: &mut Run<'_, '_>) -> Vec<Server> {
    let beside =
        run.call.program.strip_suffix("manage.py").map(|folder| format!("{folder}manage.py"));
    let (launcher, code) = run.text(beside.as_deref().unwrap_or("manage.py")).unwrap_or_default();
    run.load_for(&code);
    let mut quoted = code.split(['"', '\'']).skip_while(|it| *it != "DJANGO_SETTINGS_MODULE");
    let module = run
        .chosen("--settings --ds DJANGO_SETTINGS_MODULE")
        .or_else(|| quoted.nth(2).map(str::to_owned));
    let Some(module) =
        module.filter(|_| run.walker.remote.as_ref().is_none_or(|it| it.connection.is_local()))
    else {
        return Vec::new();
    };
    let alias = run.chosen("--database").unwrap_or_else(|| "default".to_owned());
    let call = crate::base::Invocation {
        program: launcher.as_path().into(),
        args: Vec::new(),
        ..run.call.clone()
    };
    let choices = python::databases(run.walker, &call, &module, &alias);
    let mut found = Vec::from_iter(
        choices
            .iter()
            .flat_map(|it| servers(it, "", None))
            .map(|it| it.from(&format!("Django's settings, {module}"))),
    );
    if !found.iter().any(Server::is_known) {
        found.clear();
    }
    found
}

/// Many an `env.py` takes its address from a variable or from the application, and not from the file.
fn alembic_env(run: &mut Run<'_, '_>) -> Vec<Server> {
    let file = run.chosen("-c --config ALEMBIC_CONFIG").unwrap_or_else(|| "alembic.ini".to_owned());
    let settings =
        run.text(&file).map(|(path, text)| run.settings(&path, &text)).unwrap_or_default();
    let folder = settings
        .iter()
        .find(|it| it.key() == "script_location")
        .map(|it| it.value.replace(&format!("{}/", hedgerow_model::HOLE), ""));
    let mut folders = folder.iter().map(String::as_str).chain(["alembic", "migrations"]);
    let Some((_, code)) = folders.find_map(|it| run.text(&format!("{it}/env.py"))) else {
        return Vec::new();
    };
    run.load_for(&code);
    let code =
        Vec::from_iter(code.lines().filter(|it| !it.trim_start().starts_with('#'))).join("\n");
    let given =
        run.args.values("-x").filter_map(|it| Server::of_text(it.split_once('=')?.1, None)).next();
    let mut names = code
        .split(['"', '\''])
        .filter(|it| !it.is_empty() && it.chars().all(|c| c.is_ascii_uppercase() || c == '_'));
    match given.or_else(|| {
        names.find_map(|name| crate::programs::frameworks::application::in_url(run, name))
    }) {
        Some(server) => vec![server],
        None if ["set_main_option", "settings.", "import engine"]
            .iter()
            .any(|it| code.contains(it)) =>
        {
            crate::programs::frameworks::application::servers(run)
        }
        None => Vec::new(),
    }
}

/// The usual file has a class for each environment.
fn flask_config(run: &mut Run<'_, '_>) -> Vec<Server> {
    let Some((path, code)) =
        ["config.py", "app/config.py", "instance/config.py"].iter().find_map(|it| run.text(it))
    else {
        return Vec::new();
    };
    run.load_for(&code);
    let is_chosen = |class: &&str| {
        let name = class.split(['(', ':']).next().unwrap_or_default().to_lowercase();
        ["prod", "stag", "test", "dev"]
            .iter()
            .all(|it| !name.starts_with(it) || run.environment.starts_with(it))
    };
    let chosen = Vec::from_iter(
        code.split("\nclass ").filter(is_chosen).map(|it| it.replacen(":\n", "\n", 1)),
    )
    .join("\n");
    let settings = run.settings(&path, &chosen);
    let address = settings.iter().rfind(|it| it.key() == "sqlalchemy_database_uri");
    Vec::from_iter(
        address
            .and_then(|it| Some(Server::of_text(&it.value, None)?.from(&run.walker.shown(&path)))),
    )
}
