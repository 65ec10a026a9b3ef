//! The subcommands of the Snowflake, Databricks, AWS and Google Cloud CLIs that name tables.

use hedgerow_clients::profiles;
use hedgerow_model::Intent::{self, Destructive, Mutate, Read, Search, Write};

use super::Act::{First, Named, With};
use super::Object::{AllInDatabase, AllInSchema, Database, Path, Schema, Table};
use super::job::items;
use super::{Job, TOOL, Tool};
use crate::base::{HOLE, Text, listed};
use crate::programs::grammar::{AWS, Grammar};

#[rustfmt::skip]
pub(super) const TOOLS: &[Tool] = &[
    Tool {
        names: "snow", locator: Some(&profiles::SNOW),
        grammar: Grammar::valued(
            "-c --connection --environment --account --user --role --warehouse --format --config-file \
             -l --like --in --pattern --parallel",
        ),
        harmless: "--help -h",
        database: "--database --dbname SNOWFLAKE_DATABASE",
        schema: "--schema --schemaname SNOWFLAKE_SCHEMA",
        commands: &[
            ("object list", &[With(list_objects)]),
            ("object describe", &[With(|job| object(job, Read))]),
            ("object drop", &[With(|job| object(job, Destructive))]),
            ("object create", &[With(|job| object(job, Write))]),
            ("stage copy", &[With(copy_staged)]),
            ("stage list-files|describe", &[With(|job| first_stage(job, Search))]),
            ("stage create", &[With(|job| first_stage(job, Write))]),
            ("stage remove|drop", &[With(|job| first_stage(job, Destructive))]),
            ("stage|git execute", &[With(|job| job.walker.unreadable("the SQL is in a stage, not on this machine"))]),
        ],
        ..TOOL
    },
    Tool {
        names: "databricks", locator: Some(&profiles::DATABRICKS_CLI),
        grammar: Grammar::valued("-p --profile -o --output -t --target --json --max-results --comment --owner --new-name"),
        harmless: "--help -h",
        commands: &[
            ("tables get|exists", &[First(Table, Read)]),
            ("tables delete", &[First(Table, Destructive)]),
            ("tables update", &[First(Table, Mutate)]),
            ("tables|volumes|functions list", &[With(|job| in_order(job, [0, 1], Search))]),
            ("tables list-summaries", &[First(Database, Search)]),
            ("schemas list", &[First(Database, Search)]),
            ("schemas get", &[First(Schema, Search)]),
            ("schemas create", &[With(|job| in_order(job, [1, 0], Write))]),
            ("schemas update", &[First(Schema, Mutate)]),
            ("schemas delete", &[First(AllInSchema, Destructive)]),
            ("catalogs get", &[First(Database, Search)]),
            ("catalogs create", &[First(Database, Write)]),
            ("catalogs update", &[First(Database, Mutate)]),
            ("catalogs delete", &[First(AllInDatabase, Destructive)]),
            ("grants get|get-effective", &[With(|job| object(job, Read))]),
            ("grants update", &[With(|job| object(job, Mutate))]),
        ],
        ..TOOL
    },
    Tool {
        names: "aws", locator: Some(&profiles::AWS),
        grammar: AWS,
        schema: "--database-name",
        commands: &[
            ("glue|athena get-table|get-partitions|get-table-metadata", &[Named("--name --table-name", Table, Read)]),
            ("glue|athena get-tables|list-table-metadata", &[First(Schema, Search)]),
            ("rds|redshift|docdb|dynamodb delete-db-instance|delete-db-cluster|delete-cluster|delete-table", &[With(instance)]),
            ("glue delete-table", &[Named("--name", Table, Destructive)]),
            ("glue delete-database", &[Named("--name", AllInSchema, Destructive)]),
        ],
        ..TOOL
    },
    Tool {
        names: "aws", locator: Some(&profiles::AWS),
        grammar: AWS,
        database: "--database",
        schema: "--schema",
        commands: &[
            ("redshift-data describe-table", &[Named("--table", Table, Read)]),
            ("redshift-data list-tables|list-schemas", &[First(Database, Search)]),
        ],
        ..TOOL
    },
    Tool {
        names: "gcloud",
        grammar: Grammar::valued("--project --account --format -i --instance -d --database -t --table --query --user"),
        harmless: "--help -h",
        commands: &[
            ("sql export sql|csv|bak", &[With(|job| cloud_sql(job, Read, Write))]),
            ("sql import sql|csv|bak", &[With(|job| cloud_sql(job, Write, Read))]),
            ("sql databases delete", &[First(AllInDatabase, Destructive)]),
            ("sql|spanner|bigtable instances delete", &[With(instance)]),
            ("projects delete", &[With(project)]),
        ],
        ..TOOL
    },
    Tool {
        names: "az",
        grammar: Grammar::valued("-n --name -g --resource-group -s --server --server-name -d --database-name --subscription"),
        harmless: "--help -h",
        commands: &[
            ("postgres|mysql|sql flexible-server|server|db delete", &[With(instance)]),
            ("postgres|mysql flexible-server db delete", &[With(instance)]),
        ],
        ..TOOL
    },
    Tool {
        names: "heroku",
        grammar: Grammar::valued("-a --app -c --confirm"),
        commands: &[("pg:reset", &[With(instance)])],
        ..TOOL
    },
];

/// A kind of object, and then its name. Warehouses, roles and the like hold no data.
fn object(job: &mut Job<'_, '_>, intent: Intent) {
    let Some(kind) = job.operand(0).map(|kind| kind.to_lowercase()) else { return };
    let assigned = |it: &Text| it.strip_prefix("name=").map(|name| it.part(name));
    let name = job.args.operands.iter().find_map(assigned).or(job.operand(1));
    let Some(name) = name else { return };
    let on_namespace = if intent == Read { Search } else { intent };
    match kind.as_str() {
        _ if kind.ends_with("table") || kind.ends_with("view") => job.name(&name, Table, intent),
        "schema" if intent == Destructive => job.name(&name, AllInSchema, intent),
        "schema" => job.name(&name, Schema, on_namespace),
        "database" | "catalog" if intent == Destructive => job.name(&name, AllInDatabase, intent),
        "database" | "catalog" => job.name(&name, Database, on_namespace),
        _ => {}
    }
}

/// `--in` takes two values, so the second is left among the operands.
fn list_objects(job: &mut Job<'_, '_>) {
    let scope = job.args.value("--in").map(|scope| scope.to_lowercase());
    match (scope.as_deref(), job.operand(1)) {
        (Some("database"), Some(name)) => job.name(&name, Database, Search),
        (Some("schema"), Some(name)) => job.name(&name, Schema, Search),
        _ if job.operand(0).is_some_and(|kind| listed("table view schema stage", &kind)) => {
            job.default(Schema, Search)
        }
        _ => {}
    }
}

/// A stage is placed by its schema, and a table's own stage by that table.
fn stage(job: &mut Job<'_, '_>, address: &Text, intent: Intent) {
    let name = address.part(address.trim_start_matches('@').split('/').next().unwrap_or_default());
    match name.rsplit_once('.') {
        _ if name.contains('%') => job.name(&name.replaced("%", &Text::default()), Table, intent),
        Some((schema, _)) => job.name(&name.part(schema), Schema, intent),
        None if job.session.database.is_some() && name.as_str() != "~" => {
            job.default(Schema, intent)
        }
        None => {}
    }
}

fn first_stage(job: &mut Job<'_, '_>, intent: Intent) {
    job.operand(0).inspect(|address| stage(job, address, intent));
}

fn copy_staged(job: &mut Job<'_, '_>) {
    job.operand(0).filter(|it| it.starts_with('@')).inspect(|source| stage(job, source, Read));
    match job.operand(1) {
        Some(target) if target.starts_with('@') => stage(job, &target, Write),
        Some(folder) => job.save(&format!("{}/{}", folder.as_str(), HOLE)),
        None => {}
    }
}

/// A schema whose catalog and own name are the operands at these places.
fn in_order(job: &mut Job<'_, '_>, places: [usize; 2], intent: Intent) {
    if let [Some(catalog), Some(schema)] = places.map(|place| job.operand(place)) {
        job.name(&Text::join([&catalog, &schema], "."), Schema, intent);
    }
}

fn cloud_sql(job: &mut Job<'_, '_>, data: Intent, file: Intent) {
    job.each(job.operand(1).as_slice(), Path, file);
    let databases = items(&job.values("-d --database"));
    let tables = items(&job.values("-t --table"));
    job.session.database =
        databases.first().and_then(|name| hedgerow_clients::connection_string::database_in(name));
    match job.args.value("--query").cloned() {
        Some(query) => crate::languages::sql::judge(job.walker, &mut job.session, &query),
        None if !tables.is_empty() => job.each(&tables, Table, data),
        None if databases.is_empty() => job.default(AllInDatabase, data),
        None => job.each(&databases, AllInDatabase, data),
    }
}

fn instance(job: &mut Job<'_, '_>) {
    let options = [
        "-s --server --server-name",
        "--db-instance-identifier --db-cluster-identifier --cluster-identifier --table-name -n --name -a --app",
    ];
    let name = options
        .iter()
        .find_map(|it| job.args.value(it).cloned())
        .or(job.operand(0))
        .unwrap_or_else(Text::hole);
    job.walker.touch_instance(
        job.call,
        &name.to_lowercase(),
        Destructive,
        hedgerow_model::Confidence::High,
    );
}

/// A project takes its BigQuery datasets with it.
fn project(job: &mut Job<'_, '_>) {
    let name = job.operand(0).unwrap_or_else(Text::hole);
    let found = hedgerow_clients::Found::one(hedgerow_clients::Field::Database, &name);
    job.walker.connections =
        job.walker.reach(job.call, hedgerow_model::ServerKind::Bigquery, &found);
    job.name(&name, AllInDatabase, Destructive);
}
