//! The programs that work on a Kubernetes cluster.

use hedgerow_clients::Machine;
use hedgerow_clients::profiles::kube_context;
use hedgerow_model::{Address, Connection, Intent, ServerKind, Tunnel};
use itertools::Itertools;

use super::View;
use crate::Walker;
use crate::base::{Arguments, HOLE, Invocation, Text, listed};

pub(super) const VALUED: &str = "--context --kube-context --kubeconfig -n --namespace --address";
const CHANGES: &str = "apply create delete edit patch replace scale autoscale drain cordon uncordon taint label annotate set expose";
const CHANGES_BY_HELM: &str = "install upgrade uninstall un delete del rollback test";
const READS_BY_HELM: &str = "list ls status history hist get";

/// A change of the current context, earlier in the call.
pub(crate) struct Switch {
    /// `-` is the one before.
    pub(super) context: String,
    /// Those that it was saved in, unless that is the usual one.
    pub(super) files: Option<String>,
    pub(super) is_certain: bool,
}

pub(super) fn files(
    walker: &mut Walker<'_>,
    call: &Invocation,
    args: &Arguments,
) -> Option<String> {
    let given = args.value("--kubeconfig").map(|it| it.to_string());
    given.or_else(|| View { walker, call }.variable("KUBECONFIG"))
}

/// Where several contexts may be current, another client's comes first, and then the latest.
pub(super) fn cluster(walker: &mut Walker<'_>, call: &Invocation) -> Connection {
    let own = Vec::from_iter(call.args.iter().take_while(|it| it.as_str() != "--").cloned());
    let args = Arguments::parse(&own, VALUED);
    let (files, mut view) = (files(walker, call, &args), View { walker, call });
    let given = args.value("--context --kube-context").map(|it| it.to_string());
    if let Some(context) =
        given.or_else(|| (call.name() == "helm").then(|| view.variable("HELM_KUBECONTEXT"))?)
    {
        return in_context(&context, None);
    }
    let saved = kube_context(files.as_deref(), &mut view);
    let switches =
        walker.kube_switches.iter().rev().filter(|it| it.files == files && walker.remote.is_none());
    let (mut possible, mut goes_back, mut is_settled) = (Vec::new(), false, false);
    for Switch { context, is_certain, .. } in switches {
        goes_back |= context == "-";
        possible.push((context.as_str(), "a context that this call switches to"));
        is_settled = *is_certain && !goes_back && !context.contains(HOLE);
        if is_settled {
            break;
        }
    }
    possible.extend(
        saved
            .iter()
            .filter(|_| !is_settled)
            .map(|(context, source)| (context.as_str(), source.as_str())),
    );
    let connections = possible
        .into_iter()
        .filter(|it| it.0 != "-")
        .unique()
        .map(|(context, source)| in_context(context, Some(source.to_owned())));
    connections.min_by_key(|it| !walker.is_foreign(it)).unwrap_or_default()
}

fn in_context(context: &str, source: Option<String>) -> Connection {
    let is_local = listed("docker-desktop minikube rancher-desktop orbstack colima", context)
        || context.starts_with("kind-")
        || context.starts_with("k3d-");
    let address =
        Address::new(if is_local { ServerKind::Docker } else { ServerKind::Kube }, context);
    Connection { route: Vec::from_iter(address), folder: None, source }
}

fn use_cluster(
    walker: &mut Walker<'_>,
    call: &Invocation,
    changes: bool,
    place: &Text,
) -> Connection {
    let connection = cluster(walker, call);
    walker.touch_server(&connection, Intent::Read, place);
    if changes {
        walker.touch_if_foreign(&connection, Intent::Mutate, place);
    }
    connection
}

pub(super) fn kubectl(walker: &mut Walker<'_>, call: &Invocation) {
    let args = Arguments::parse(&call.args, VALUED);
    let Some((verb, rest)) = args.operands.split_first() else { return };
    if verb.as_str() == "config" && args.has("--raw --flatten") {
        return show_logins(walker, call, &args);
    }
    if listed("config version completion help kustomize plugin ctx", verb) || args.has("-h --help")
    {
        return;
    }
    let restarts =
        verb.as_str() == "rollout" && rest.first().is_some_and(|it| !listed("status history", it));
    let changes = (restarts || listed(CHANGES, verb)) && !args.has("--dry-run");
    let connection = use_cluster(walker, call, changes, verb);
    if let Some(through) =
        connection.route.first().filter(|_| verb.as_str() == "port-forward" && walker.executes)
    {
        let ports = rest.iter().filter_map(|it| it.split(':').next()?.parse().ok());
        walker.action.tunnels.extend(ports.map(|port| Tunnel {
            port,
            to: None,
            through: through.clone(),
        }));
    }
}

/// `config view` prints the tokens of every context, or with `--minify` of one.
fn show_logins(walker: &mut Walker<'_>, call: &Invocation, args: &Arguments) {
    if args.has("--minify") {
        use_cluster(walker, call, false, &call.program);
        return;
    }
    let files = files(walker, call, args);
    for file in std::env::split_paths(files.as_deref().unwrap_or("~/.kube/config")) {
        walker.use_file(&file.to_string_lossy(), Intent::Read, false, true);
    }
}

pub(super) fn helm(walker: &mut Walker<'_>, call: &Invocation) {
    let args = Arguments::parse(&call.args, VALUED);
    let Some(verb) = args.operands.first().filter(|_| !args.has("-h --help")) else { return };
    if listed(CHANGES_BY_HELM, verb) || listed(READS_BY_HELM, verb) {
        use_cluster(walker, call, listed(CHANGES_BY_HELM, verb) && !args.has("--dry-run"), verb);
    }
}

/// A program that shows a cluster's logs or resources, whatever its operands.
pub(super) fn viewer(walker: &mut Walker<'_>, call: &Invocation) {
    if !call.args.iter().any(|it| listed("-h --help --version version", it)) {
        use_cluster(walker, call, false, &call.program);
    }
}
