//! The migration tools of JavaScript's ORMs, and Supabase.

use hedgerow_clients::settings::Server;
use hedgerow_model::Intent;

use crate::programs::frameworks::run::Run;
use crate::programs::frameworks::table::Effect::{Changes, Destroys, Dumps, Reads, Runs, Sql};
use crate::programs::frameworks::table::Source::{Application, File, Options, With};
use crate::programs::frameworks::table::{FRAMEWORK, Framework, NODE_ENV};

#[rustfmt::skip]
pub(super) const FRAMEWORKS: &[Framework] = &[
    Framework {
        names: "prisma",
        dotenv: ".env prisma/.env",
        sources: &[
            With("", shadow_database),
            With("", seed_script),
            Options("--url --db --from-url --to-url"),
            File { named_by: "--config", usual: "prisma.config.js" },
            File { named_by: "--schema", usual: "prisma/schema.prisma schema.prisma prisma/schema/schema.prisma" },
            Application,
        ],
        within: "datasource",
        valued: "--name -n --file --from-migrations --to-migrations --to-schema-datamodel --from-schema-datamodel",
        dry_run: "--dry-run",
        scratch: "--shadow-database-url",
        commands: &[
            ("migrate reset, db push --force-reset|--accept-data-loss, db update --delete", Destroys),
            ("db execute", Sql),
            ("migrate deploy|dev|resolve, db push|seed|init|migrate|update|sign", Changes),
            ("studio", Runs),
            ("migrate|migration status, db pull|schema|verify, introspect, \
              migrate diff --from-url|--to-url|--from-schema-datasource|--from-config-datasource", Reads),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "drizzle-kit",
        dotenv: ".env",
        sources: &[Options("--url"), File { named_by: "--config", usual: "drizzle.config.js" }, Application],
        commands: &[
            ("push* --force", Destroys),
            ("push*|migrate", Changes),
            ("studio", Runs),
            ("pull|introspect*", Reads),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "knex",
        environment: NODE_ENV,
        sources: &[Options("--connection"), File { named_by: "--knexfile", usual: "knexfile.js" }, Application],
        valued: "--client --cwd",
        commands: &[
            ("migrate:rollback|migrate:down", Destroys),
            ("migrate:latest|migrate:up|migrate:unlock|seed:run", Changes),
            ("migrate:status|migrate:list|migrate:currentVersion", Reads),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "sequelize sequelize-cli",
        environment: NODE_ENV,
        sources: &[
            Options("--url"),
            With("`.sequelizerc`", sequelizerc),
            File { named_by: "--config", usual: "config/config.js" },
            Application,
        ],
        commands: &[
            ("db:drop|db:*:undo*", Destroys),
            ("db:migrate:status", Reads),
            ("db:migrate*|db:create|db:seed*", Changes),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm",
        sources: &[
            File { named_by: "-d --dataSource --config", usual: "ormconfig.js mikro-orm.config.js src/mikro-orm.config.js" },
            Application,
        ],
        dry_run: "--dump",
        commands: &[
            ("schema:drop|schema:fresh|migration:revert|migration:down|migration:fresh", Destroys),
            ("query", Sql),
            ("migration:run|migration:up|schema:sync|schema:update|schema:create", Changes),
            ("migration:show|migration:generate|migration:list|schema:log", Reads),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "node-pg-migrate",
        dotenv: ".env",
        dry_run: "--dry-run",
        commands: &[("down|redo", Destroys), ("up", Changes)],
        ..FRAMEWORK
    },
    Framework {
        names: "supabase",
        environment: "SUPABASE_ENV development",
        dotenv: "supabase/.env .env.{env}.local .env.local .env.{env} .env",
        sources: &[Options("--db-url"), With("the linked project or the local one", supabase)],
        valued: "--workdir --project-ref -f --file -s --schema -p --password",
        dry_run: "--dry-run",
        commands: &[
            ("db reset, migration down, projects delete, storage rm", Destroys),
            ("db query", Sql),
            ("db push, migration up|repair|squash, seed, storage cp|mv, test db", Changes),
            ("db dump --data-only", Dumps),
            ("db dump|pull|diff|lint, migration list|fetch, inspect, storage", Reads),
        ],
        ..FRAMEWORK
    },
];

/// `migrate dev` also empties the shadow database, which is never the one that the command is about.
fn shadow_database(run: &mut Run<'_, '_>) -> Vec<Server> {
    let is_dev = run.args.operands.get(1).is_some_and(|it| it.as_str() == "dev");
    for name in ["prisma.config.ts", "prisma/schema.prisma"].into_iter().filter(|_| is_dev) {
        let settings =
            run.text(name).map(|(path, text)| run.settings(&path, &text)).unwrap_or_default();
        let shadows = settings.iter().filter(|it| it.key() == "shadowdatabaseurl");
        let shadows = Vec::from_iter(shadows.filter_map(|it| {
            Some(Server::of_text(&it.value, None)?.from("Prisma's shadow database"))
        }));
        run.touch(&shadows, Intent::Destructive);
    }
    Vec::new()
}

/// The file is code, which joins the parts of the settings' path.
fn sequelizerc(run: &mut Run<'_, '_>) -> Vec<Server> {
    let Some((_, code)) = run.text(".sequelizerc").filter(|_| !run.args.has("--config")) else {
        return Vec::new();
    };
    run.load_for(&code);
    let value = ["config:", "config':", "config\":"]
        .iter()
        .find_map(|key| code.split_once(key))
        .map_or("", |(_, it)| it.trim_start());
    let value = value
        .split(if value.starts_with(['"', '\'']) { ',' } else { ')' })
        .next()
        .unwrap_or_default();
    let parts = Vec::from_iter(value.split(['"', '\'']).skip(1).step_by(2));
    run.in_files(&parts.join("/"), &run.environment.clone(), None)
}

fn supabase(run: &mut Run<'_, '_>) -> Vec<Server> {
    let fits = |verbs| crate::programs::grammar::after_verbs(verbs, &run.args.operands);
    let linked_by_default =
        ["db push|pull|dump", "migration list|repair|fetch", "inspect|storage|projects"];
    if run.args.has("--local")
        || !run.args.has("--linked") && linked_by_default.into_iter().all(|it| fits(it).is_none())
    {
        return vec![Server::Local];
    }
    let named = fits("projects delete").and_then(<[_]>::first).map(|it| it.to_string());
    let project = named.or_else(|| run.chosen("--project-ref SUPABASE_PROJECT_ID"));
    let project =
        project.or_else(|| Some(run.text("supabase/.temp/project-ref")?.1.trim().to_owned()));
    let server = project.and_then(|it| {
        Server::of_text(
            &format!(
                "postgres://{}/postgres",
                hedgerow_clients::connection_string::supabase_host(it.as_ref())
            ),
            None,
        )
    });
    Vec::from_iter(server.map(|it| it.from("the linked Supabase project")))
}

/// `db seed` runs the command that the project names, which may do more than add rows.
fn seed_script(run: &mut Run<'_, '_>) -> Vec<Server> {
    let seeds = run.args.operands.get(1).is_some_and(|it| it.as_str() == "seed");
    for name in ["prisma.config.ts", "package.json"].into_iter().filter(|_| seeds) {
        let settings =
            run.text(name).map(|(path, text)| run.settings(&path, &text)).unwrap_or_default();
        if let Some(command) =
            settings.iter().find(|it| it.key() == "seed" && !it.is_within("scripts"))
        {
            crate::languages::shell::run(
                run.walker,
                &command.value.as_str().into(),
                &crate::base::Invocation::bare("sh", &run.call.env),
            );
        }
    }
    Vec::new()
}
