//! Rails, Laravel, Ecto and Entity Framework.

use hedgerow_clients::settings::{Server, kind_named};
use hedgerow_model::{Intent, ServerKind};

use crate::programs::frameworks::application::{in_variables, test_settings};
use crate::programs::frameworks::run::Run;
use crate::programs::frameworks::table::Effect::{
    Changes, Console, Destroys, Nothing, Reads, Runs, Sql, Tests,
};
use crate::programs::frameworks::table::Source::{Application, File, Nested, Options, With};
use crate::programs::frameworks::table::{FRAMEWORK, Framework, LAYERED};

const RAILS: Framework = Framework {
    environment: "-e --environment RAILS_ENV RACK_ENV development",
    sources: &[With("`DATABASE_URL`, `config/database.yml`", rails), Application],
    ..FRAMEWORK
};

const LARAVEL: Framework = Framework {
    environment: "--env APP_ENV local",
    sources: &[With("its cached settings, `DB_*`", laravel)],
    valued: "--database --execute",
    ..FRAMEWORK
};

#[rustfmt::skip]
pub(super) const FRAMEWORKS: &[Framework] = &[
    Framework {
        names: "rails rake",
        chains: true,
        dry_run: "--dry-run",
        offline: "-T --tasks",
        commands: &[
            ("db:drop*|db:reset*|db:setup*|db:purge*|db:rollback*|db:*:load*|db:truncate_all|db:seed:replant|\
              db:migrate:reset|db:migrate:redo*|db:migrate:down*", Destroys),
            ("db:migrate:status*|db:version|db:*:dump*", Reads),
            ("db:test:*|test*|spec*|t", Tests),
            ("db:*", Changes),
            ("db|dbconsole", Sql),
            ("console|c|runner|r", Console),
            ("g|generate|d|destroy|new|routes|about|notes|stats|secret|middleware|assets:*|log:*|tmp:*|credentials:*|\
              zeitwerk:*|*:install|*:build|*:watch|rubocop*|lint*|build|clean", Nothing),
            ("*", Runs),
        ],
        ..RAILS
    },
    Framework { names: "rspec cucumber", environment: "RAILS_ENV test", commands: &[("", Tests)], ..RAILS },
    Framework { names: "puma sidekiq", commands: &[("", Runs)], ..RAILS },
    Framework {
        names: "artisan",
        dry_run: "--pretend",
        commands: &[
            ("migrate:fresh|migrate:refresh|migrate:reset|migrate:rollback|db:wipe", Destroys),
            ("migrate:status|db:show|db:table|db:monitor|schema:dump", Reads),
            ("migrate|migrate:install|db:seed", Changes),
            ("db", Sql),
            ("tinker", Console),
            ("test|dusk", Tests),
            ("make:*|route:*|config:*|view:*|event:*|optimize*|vendor:*|package:*|key:*|storage:*|lang:*|list|about|env|inspire", Nothing),
            ("*", Runs),
        ],
        ..LARAVEL
    },
    Framework { names: "phpunit pest paratest", commands: &[("", Tests)], ..LARAVEL },
    Framework {
        names: "mix iex",
        environment: "MIX_ENV dev",
        sources: &[With("`config/runtime.exs`, `config/ENV.exs`", |run| {
            let files = "config/runtime.exs config/{env}.secret.exs config/{env}.exs config/config.exs";
            run.in_files(files, &run.environment.clone(), Some(ServerKind::Postgres))
        }), Application],
        within: "repo",
        valued: "-e --eval -r --repo",
        chains: true,
        commands: &[
            ("ecto.drop|ecto.reset|ecto.rollback, do * ecto.drop, do ecto.drop*|ecto.reset*", Destroys),
            ("ecto.create|ecto.migrate|ecto.load|ecto.setup|setup, do ecto.*", Changes),
            ("ecto.migrations|ecto.dump|ecto.query", Reads),
            ("run|eval|mix", Console),
            ("test", Tests),
            ("phx.server", Runs),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "dotnet dotnet-ef",
        environment: "--environment ASPNETCORE_ENVIRONMENT DOTNET_ENVIRONMENT Development",
        sources: &[
            Options("--connection"),
            Nested("ConnectionStrings__"),
            With("user secrets", user_secrets),
            File { named_by: "", usual: "appsettings.{env}.json appsettings.json" },
        ],
        within: "connectionstrings",
        valued: "-p --project -s --startup-project -c --context --configuration",
        dry_run: "--dry-run",
        commands: &[
            ("ef database drop, ef database update 0, database drop, database update 0", Destroys),
            ("ef database update, database update", Changes),
            ("ef migrations list, ef dbcontext scaffold, migrations list", Reads),
            ("run|watch|test", Runs),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "efbundle",
        sources: &[Options("--connection"), File { named_by: "", usual: "appsettings.json" }],
        within: "connectionstrings",
        commands: &[("0", Destroys), ("", Changes)],
        ..FRAMEWORK
    },
];

/// The file's own `url:` beats the variables, which beat its other keys.
fn rails(run: &mut Run<'_, '_>) -> Vec<Server> {
    if run.text("Gemfile").is_some_and(|(_, gems)| gems.contains("dotenv")) {
        run.load(
            if run.environment == "test" { ".env.test.local .env.test .env" } else { LAYERED },
            false,
        );
    }
    let Some((path, text)) = run.text("config/database.yml") else { return Vec::new() };
    let (settings, section) = (run.settings(&path, &text), run.environment.clone());
    let has_url = settings
        .iter()
        .any(|it| it.is_within(&section) && it.key() == "url" && !it.value.is_empty());
    if let Some(server) = ["PRIMARY_DATABASE_URL", "DATABASE_URL"]
        .into_iter()
        .filter(|_| !has_url)
        .find_map(|it| run.in_variable(it))
    {
        return vec![server];
    }
    let mut in_section = |name: &str| {
        let own = settings.iter().filter(|it| it.is_within(name)).cloned().collect();
        run.among(own, name, None, &format!("`{name}` in config/database.yml"))
    };
    let (servers, for_tests) = (in_section(&section), in_section("test"));
    // In development, a task that empties the database empties the one for tests too.
    if section == "development" && run.effect == Destroys {
        run.touch(&for_tests, Intent::Destructive);
    }
    servers
}

/// With no file for its environment, Laravel takes plain `.env`, even for tests.
fn laravel(run: &mut Run<'_, '_>) -> Vec<Server> {
    if run.effect == Tests {
        "testing".clone_into(&mut run.environment);
        test_settings(run);
    }
    run.load(".env.{env}|.env", false);
    for file in ["bootstrap/cache/config.php", "config/database.php"] {
        let Some((path, text)) = run.text(file) else { continue };
        let mut settings = run.settings(&path, &text);
        settings.retain(|it| it.is_within("database") || !file.contains("cache"));
        let default = settings.iter().find(|it| it.key() == "default").map(|it| it.value.clone());
        let name = run.chosen("--database").or(default).unwrap_or_default();
        settings.retain(|it| it.is_within("connections") && it.is_within(&name));
        let source = if file.contains("cache") { file.to_owned() } else { run.origin("DB_HOST") };
        let servers = run.among(settings, &name, kind_named(&name), &source);
        if !servers.is_empty() {
            return servers;
        }
    }
    Vec::from_iter(in_variables(run).map(|(_, server)| server))
}

/// The settings are in the folder of the project that starts. Its file names the secrets' folder.
fn user_secrets(run: &mut Run<'_, '_>) -> Vec<Server> {
    if let Some(project) = run.args.value("-s --startup-project").or(run.args.value("-p --project"))
    {
        let path = run.walker.path(project);
        run.walker.cwd = if path.is_dir() { path } else { path.with_file_name("") };
    }
    let project =
        run.walker.glob("*.csproj").first().and_then(|it| run.text(it)).unwrap_or_default().1;
    let id = project
        .split_once("<UserSecretsId>")
        .and_then(|(_, rest)| rest.split('<').next())
        .filter(|_| run.environment == "Development");
    let Some((path, text)) =
        id.and_then(|id| run.text(&format!("~/.microsoft/usersecrets/{id}/secrets.json")))
    else {
        return Vec::new();
    };
    let mut settings = run.settings(&path, &text);
    settings
        .iter_mut()
        .for_each(|it| it.path = it.path.join(":").split(':').map(str::to_owned).collect());
    run.among(settings, "", None, "the project's user secrets")
}
