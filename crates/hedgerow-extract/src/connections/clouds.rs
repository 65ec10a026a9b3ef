//! The programs that work in a whole account, project or workspace, whatever their subcommand.

use hedgerow_clients::{Field, Found, profiles};
use hedgerow_model::{Intent, ServerKind};

use crate::Walker;
use crate::base::{Arguments, Invocation, Text, listed};
use crate::programs::grammar::after_verbs;

/// How the name of an operation begins.
const CHANGES: &str = "create delete put update modify terminate stop restart reboot restore remove reset purge rm rb mb \
    attach detach register deregister authorize revoke enable disable set tag untag invoke publish deploy destroy patch resize submit";
/// The groups of commands that work inside one project.
const IN_A_GOOGLE_PROJECT: &str = "app artifacts builds composer compute container dataflow dataproc firestore functions iam kms \
    logging pubsub redis run scheduler secrets services spanner sql";
const GCLOUD_VALUED: &str = "--project --configuration --region --zone --format --account --verbosity --billing-project \
    --impersonate-service-account --flags-file --access-token-file";
/// They run the workspace's jobs or remove them, which matters in one's own production too.
const DATABRICKS_JOBS: [(&str, Intent); 4] = [
    ("bundle destroy", Intent::Destructive),
    ("bundle deploy|run", Intent::Mutate),
    ("jobs run-now|submit|repair-run", Intent::Mutate),
    ("pipelines start-update", Intent::Mutate),
];

fn changes(operation: &Text) -> bool {
    listed(CHANGES, operation.trim_start_matches("batch-").split('-').next().unwrap_or_default())
}

fn touch_if_foreign(walker: &mut Walker<'_>, changes: bool, place: &Text) {
    for connection in std::mem::take(&mut walker.connections) {
        walker.touch_if_foreign(
            &connection,
            if changes { Intent::Mutate } else { Intent::Read },
            place,
        );
    }
}

pub(super) fn aws(walker: &mut Walker<'_>, call: &Invocation) {
    let args = Arguments::parse(&call.args, "--profile --region --output --query --endpoint-url");
    let Some(service) =
        args.operands.first().filter(|_| args.operands.iter().all(|it| it.as_str() != "help"))
    else {
        return;
    };
    walker.connect(Some(&profiles::AWS), call, &args, Found::default());
    touch_if_foreign(
        walker,
        args.operands.get(1).is_some_and(changes) && !args.has("--dry-run --dryrun"),
        service,
    );
}

/// A project that is claimed whole is its client's for every service.
pub(super) fn gcloud(walker: &mut Walker<'_>, call: &Invocation) {
    let args = Arguments::parse(&call.args, GCLOUD_VALUED);
    let mut words = args.operands.iter().skip_while(|it| listed("alpha beta", it));
    let group = words.next().filter(|it| listed(IN_A_GOOGLE_PROJECT, it) && !args.has("-h --help"));
    let Some(group) = group else { return };
    // A resource's full name holds its project, as `projects/P/topics/T` and `gcr.io/P` do.
    let resources =
        words.clone().chain(args.values("--repository")).filter(|it| !it.contains("://"));
    let is_project = |part: &&str| {
        walker
            .context
            .clients
            .claims()
            .any(|(_, it)| it.at.kind == ServerKind::Bigquery && it.at.place == *part)
    };
    let named = resources.filter_map(|it| it.split('/').nth(1)).find(is_project);
    walker.connect(
        Some(&profiles::GCLOUD),
        call,
        &args,
        Found::one(Field::Database, named.unwrap_or_default()),
    );
    touch_if_foreign(walker, words.take(3).any(|it| listed(CHANGES, it)), group);
}

pub(super) fn databricks(walker: &mut Walker<'_>, call: &Invocation) {
    let args = Arguments::parse(&call.args, "-p --profile -t --target -o --output --var --json");
    let is_local = |verbs| after_verbs(verbs, &args.operands).is_some();
    let is_local = ["auth|configure|version|help|completion|labs", "bundle init|schema"]
        .into_iter()
        .any(is_local);
    let Some(group) = args.operands.first().filter(|_| !is_local && !args.has("-h --help")) else {
        return;
    };
    let found = walker.connect(Some(&profiles::DATABRICKS_CLI), call, &args, Found::default());
    // A development target has its own copy of each job, also in a workspace that holds production.
    let is_copy = group.as_str() == "bundle"
        && found
            .get(Field::Mode)
            .is_some_and(|it| listed("dev development test staging sandbox", it));
    match DATABRICKS_JOBS.iter().find(|(verbs, _)| after_verbs(verbs, &args.operands).is_some()) {
        Some(_) if is_copy => touch_if_foreign(walker, true, group),
        Some((_, intent)) => std::mem::take(&mut walker.connections)
            .iter()
            .for_each(|it| walker.touch_server(it, *intent, group)),
        None => touch_if_foreign(walker, args.operands.get(1).is_some_and(changes), group),
    }
}
