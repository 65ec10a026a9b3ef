//! The subcommands of `bq`, other than `query`.

use hedgerow_clients::profiles;
use hedgerow_model::Intent::{self, Destructive, Mutate, Read, Search, Write};
use hedgerow_sql::Dialect;

use super::Act::{Each, With};
use super::Object::{AllInSchema, Database, Path, Schema, Table};
use super::job::items;
use super::{Job, TOOL, Tool};
use crate::base::Text;
use crate::languages::sql;
use crate::programs::grammar::{Grammar, is_set};

const GRAMMAR: Grammar<'static> = Grammar {
    whole_words: true,
    ..Grammar::valued(
        "-format -location -job_id -max_rows -max_results -start_row -s -selected_fields -filter \
         -source_format -field_delimiter -skip_leading_rows -null_marker -quote -encoding -label \
         -max_bad_records -destination_format -compression -description -expiration -set_label \
         -clear_label -default_table_expiration -time_partitioning_field -time_partitioning_type \
         -time_partitioning_expiration -clustering_fields -schema_update_option -view -source \
         -materialized_view -external_table_definition -member -role -timestamp -data_location",
    )
};

const BQ: Tool = Tool {
    names: "bq",
    locator: Some(&profiles::BIGQUERY),
    dialect: Dialect::BigQuery,
    grammar: GRAMMAR,
    // Jobs, reservations and the like are not data.
    harmless: "-help -j -job -jobs -projects -reservation -connection -transfer_config -transfer_run",
    dry_run: "-dry_run",
    database: "-project_id CLOUDSDK_CORE_PROJECT",
    schema: "-dataset_id",
    ..TOOL
};

/// `-n` and `--schema` take a value in some subcommands and not in others.
pub(super) const TOOLS: &[Tool] = &[
    Tool {
        commands: &[
            ("show|get-iam-policy", &[With(|job| first(job, Read))]),
            ("cp", &[With(copy)]),
            ("rm", &[With(|job| first(job, Destructive))]),
        ],
        ..BQ
    },
    Tool {
        grammar: Grammar { also_valued: "-n -schema", ..GRAMMAR },
        commands: &[
            ("ls", &[With(list)]),
            ("head", &[With(|job| first(job, Read))]),
            ("extract", &[With(|job| exchange(job, Read, Write))]),
            ("load", &[With(load)]),
            ("mk|insert", &[With(|job| define(job, Write))]),
            ("update|set-iam-policy", &[With(|job| define(job, Mutate))]),
            ("add-iam-policy-binding|remove-iam-policy-binding", &[With(|job| first(job, Mutate))]),
            ("truncate", &[With(|job| first(job, Destructive))]),
            ("partition", &[With(copy)]),
            ("mkdef", &[Each(Path, Search)]),
            ("shell", &[With(|job| job.walker.unreadable("bq shell takes commands at run time"))]),
        ],
        ..BQ
    },
];

/// `project:dataset.table` or any part of it.
fn resource(job: &mut Job<'_, '_>, name: &Text, intent: Intent) {
    if let Some(dataset) = job.session.schema.clone()
        && let Some((project, dataset)) = dataset.split_once([':', '.'])
    {
        (job.session.database, job.session.schema) = (Some(project.into()), Some(dataset.into()));
    }
    // A partition or a snapshot belongs to its table.
    let name = name.part(name.split(['$', '@']).next().unwrap_or_default());
    let (project, rest) = name.rsplit_once(':').unwrap_or(("", &name));
    // Only a project's name may hold a hyphen.
    let starts_with_project =
        project.is_empty() && rest.split('.').next().is_some_and(|first| first.contains('-'));
    let depth = rest.split('.').count() - usize::from(starts_with_project);
    let is_bare_table = name.as_str() == rest && job.session.schema.is_some();
    if rest.is_empty() || depth == 0 {
        job.name(&name.part(name.trim_end_matches(':')), Database, intent.min(Search));
    } else if !job.args.has("-d -dataset") && intent != Search && (depth > 1 || is_bare_table) {
        job.name(&name, Table, intent);
    } else if intent == Destructive {
        job.name(&name, AllInSchema, intent);
    } else {
        job.name(&name, Schema, if intent == Read && !name.has_hole() { Search } else { intent });
    }
}

fn first(job: &mut Job<'_, '_>, intent: Intent) {
    job.operand(0).inspect(|name| resource(job, name, intent));
}

fn list(job: &mut Job<'_, '_>) {
    match job.operand(0) {
        _ if job.args.has("-p") => {}
        Some(name) => resource(job, &name, Search),
        None => job.default(Schema, Search),
    }
}

fn copy(job: &mut Job<'_, '_>) {
    let operands = job.args.operands.clone();
    let Some((target, sources)) = operands.split_last() else { return };
    items(sources).iter().for_each(|source| resource(job, source, Read));
    let replaces = job.args.has("-f -force") && !job.args.has("-a -append_table");
    resource(job, target, if replaces { Mutate } else { Write });
}

/// A table, and then the files that its rows go to or come from.
fn exchange(job: &mut Job<'_, '_>, table: Intent, files: Intent) {
    first(job, table);
    let addresses = items(job.operand(1).as_slice());
    addresses.iter().filter(|it| it.contains("://")).for_each(|it| job.name(it, Path, files));
}

fn load(job: &mut Job<'_, '_>) {
    exchange(job, if is_set(&job.args, "-replace") { Mutate } else { Write }, Read);
}

fn define(job: &mut Job<'_, '_>, intent: Intent) {
    first(job, intent);
    for query in job.values("-view -materialized_view") {
        sql::judge(job.walker, &mut job.session, &query);
    }
    for definition in job.values("-external_table_definition") {
        let address = definition.rsplit_once('=').map(|(_, address)| definition.part(address));
        job.each(address.as_slice(), Path, Read);
    }
}
