//! The migration tools that belong to no framework, and MongoDB's programs.

use hedgerow_clients::profiles::entries;
use hedgerow_clients::settings::{Server, kind_named};
use hedgerow_clients::{Field, Found};
use hedgerow_model::ServerKind;

use crate::programs::frameworks::run::Run;
use crate::programs::frameworks::table::Effect::{Changes, Destroys, Dumps, Evaluates, Reads, Sql};
use crate::programs::frameworks::table::Source::{File, NamedBy, Options, Variable, With};
use crate::programs::frameworks::table::{FRAMEWORK, Framework};

const MONGO: Framework = Framework {
    sources: &[Options("--uri"), With("an address, `--host`", mongo)],
    valued: "-h --host --port -d --db --eval -f --file -u --username -p --password -c --collection",
    dry_run: "--dryRun",
    offline: "--nodb",
    ..FRAMEWORK
};

#[rustfmt::skip]
pub(super) const FRAMEWORKS: &[Framework] = &[
    Framework {
        names: "flyway",
        environment: "-environment FLYWAY_ENVIRONMENT default",
        sources: &[
            Options("-url"),
            Variable("FLYWAY_URL"),
            File {
                named_by: "-configFiles FLYWAY_CONFIG_FILES",
                usual: "flyway.user.toml flyway.toml flyway.conf conf/flyway.conf ~/flyway.toml ~/flyway.conf",
            },
        ],
        whole_words: true,
        chains: true,
        commands: &[("clean|undo", Destroys), ("migrate|baseline|repair", Changes), ("info|validate", Reads)],
        ..FRAMEWORK
    },
    Framework {
        names: "mvn mvnw gradle gradlew",
        sources: &[
            Options("-Dflyway.url -Pflyway.url -Dliquibase.url"),
            Variable("FLYWAY_URL"),
            File { named_by: "-Dflyway.configFiles", usual: "flyway.conf liquibase.properties build.gradle build.gradle.kts" },
            With("`pom.xml`", pom),
        ],
        whole_words: true,
        chains: true,
        commands: &[
            ("flyway:clean|flyway:undo|flywayClean|liquibase:dropAll|liquibase:rollback|dropAll", Destroys),
            ("flyway:migrate|flyway:repair|flywayMigrate|flywayRepair|liquibase:update", Changes),
            ("flyway:info|flywayInfo|liquibase:status", Reads),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "liquibase",
        sources: &[
            Options("--url"),
            Variable("LIQUIBASE_COMMAND_URL"),
            File { named_by: "--defaults-file --defaultsFile LIQUIBASE_DEFAULTS_FILE", usual: "liquibase.properties" },
        ],
        valued: "--sql --sql-file --changelog-file --username --password",
        commands: &[
            ("execute-sql|executeSql", Sql),
            ("*-sql|*SQL|*Sql|status|history|diff*|validate|snapshot|generate*", Reads),
            ("drop-all|dropAll|rollback*|update-testing-rollback", Destroys),
            ("update*|changelog*|clear*|tag|release*", Changes),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "sqitch",
        sources: &[With("the target, by address or in `sqitch.conf`", sqitch)],
        valued: "-t --target --to --to-change --onto --mode -s --set",
        commands: &[("revert|rebase|checkout", Destroys), ("deploy|upgrade", Changes), ("status|verify|log|check", Reads)],
        ..FRAMEWORK
    },
    Framework {
        names: "goose",
        dotenv: ".env",
        env_file: "-env",
        sources: &[With("its operands, `GOOSE_DBSTRING`", goose)],
        valued: "-dir -table",
        whole_words: true,
        chains: true,
        commands: &[("down|down-to|redo|reset", Destroys), ("up|up-to|up-by-one", Changes), ("status|version", Reads)],
        ..FRAMEWORK
    },
    Framework {
        names: "migrate",
        sources: &[Options("-database")],
        valued: "-path -source",
        whole_words: true,
        commands: &[
            ("down|drop -database", Destroys),
            ("up|goto|force -database", Changes),
            ("version -database", Reads),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "dbmate",
        dotenv: ".env",
        env_file: "--env-file",
        sources: &[Options("--url -u"), NamedBy("-e --env"), Variable("DATABASE_URL")],
        valued: "-d --migrations-dir -s --schema-file",
        commands: &[("drop|rollback|down", Destroys), ("up|migrate|create|load", Changes), ("status|dump", Reads)],
        ..FRAMEWORK
    },
    Framework {
        names: "sqlx diesel",
        dotenv: ".env",
        sources: &[Options("--database-url -D"), Variable("DATABASE_URL")],
        dry_run: "--dry-run",
        commands: &[
            ("database|db drop|reset, migrate|mig|migration revert|redo", Destroys),
            ("setup, database|db create|setup, migrate|mig|migration run", Changes),
            ("prepare|print-schema, migrate|migration info|list|pending", Reads),
        ],
        ..FRAMEWORK
    },
    Framework {
        names: "atlas",
        environment: "--env local",
        sources: &[Options("--url -u --from"), File { named_by: "", usual: "atlas.hcl" }],
        within: "env",
        dry_run: "--dry-run",
        scratch: "--dev-url",
        commands: &[
            ("schema clean, migrate down", Destroys),
            ("schema apply, migrate apply|set", Changes),
            ("schema inspect|diff, migrate status", Reads),
        ],
        ..FRAMEWORK
    },
    Framework { names: "mongosh mongo", commands: &[("", Evaluates)], ..MONGO },
    Framework { names: "mongodump mongoexport", commands: &[("-c|--collection", Reads), ("", Dumps)], ..MONGO },
    Framework { names: "mongorestore mongoimport", commands: &[("--drop", Destroys), ("", Changes)], ..MONGO },
];

fn goose(run: &mut Run<'_, '_>) -> Vec<Server> {
    let (driver, address) = match (
        run.variable("GOOSE_DRIVER"),
        run.variable("GOOSE_DBSTRING"),
        run.args.operands.as_slice(),
    ) {
        (_, _, [driver, address, _, ..])
            if kind_named(driver).is_some() || driver.contains("sqlite") =>
        {
            (driver.to_string(), address.to_string())
        }
        (Some(driver), Some(address), _) => (driver, address),
        (Some(driver), None, [address, _, ..]) => (driver, address.to_string()),
        _ => return Vec::new(),
    };
    Vec::from_iter(if driver.contains("sqlite") {
        Some(Server::Local)
    } else {
        Server::of_text(&address, kind_named(&driver))
    })
}

fn mongo(run: &mut Run<'_, '_>) -> Vec<Server> {
    let mut found = Found::default();
    for (names, field) in
        [("-h --host", Field::Host), ("--port", Field::Port), ("-d --db", Field::Database)]
    {
        run.args.value(names).inspect(|it| found.set(field, it));
    }
    // The shell also takes `host/database`, or a database's name alone.
    match run
        .args
        .operands
        .first()
        .filter(|it| it.contains("://") || run.effect == Evaluates && !it.ends_with(".js"))
    {
        Some(it) if it.contains('/') && !it.contains("://") => {
            found.fill(Found::of_string(&format!("mongodb://{}", it.as_str())))
        }
        Some(it) => found.fill(Found::of_string(it)),
        None => {}
    }
    found.fill(Found::one(Field::Host, "localhost"));
    vec![Server::At(ServerKind::Mongodb, found)]
}

fn pom(run: &mut Run<'_, '_>) -> Vec<Server> {
    let text = run.text("pom.xml").unwrap_or_default().1;
    let addresses = text.split(['<', '>']).filter(|it| it.starts_with("jdbc:"));
    addresses.filter_map(|it| Some(Server::of_text(it, None)?.from("pom.xml"))).collect()
}

/// A target is an address after `db:`, or the name of one.
fn sqitch(run: &mut Run<'_, '_>) -> Vec<Server> {
    let (operand, text) = (
        run.args.operands.get(1).map(|it| it.to_string()),
        run.text("sqitch.conf").map(|(_, it)| it.to_string()).unwrap_or_default(),
    );
    let value = |is_section: &dyn Fn(&str) -> bool, key: &str| {
        entries(&text)
            .filter(|(section, name, _)| is_section(section) && *name == key)
            .last()
            .map(|(.., it)| it.to_owned())
    };
    let address = |name: &str| {
        value(&|it| it == format!("target \"{name}\""), "uri")
            .or(name.starts_with("db:").then(|| name.to_owned()))
    };
    // The operand may be a change, and no target.
    let chosen = run
        .chosen("-t --target")
        .or(operand.filter(|it| address(it).is_some() || it.contains(hedgerow_model::HOLE)))
        .or_else(|| run.variable("SQITCH_TARGET"));
    let target = chosen.or_else(|| value(&|it| it == "core" || it.starts_with("engine"), "target"));
    let url = target.as_deref().and_then(address).unwrap_or_default();
    let url = url.trim_start_matches("db:");
    Vec::from_iter(Server::of_text(
        &if url.contains("://") { url.to_owned() } else { url.replacen(':', ":///", 1) },
        None,
    ))
}
