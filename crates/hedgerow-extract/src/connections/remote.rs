//! The programs that reach another machine or a container, or open a tunnel to one.

use hedgerow_clients::Machine;
use hedgerow_clients::compose::{self, Wanted};
use hedgerow_clients::connection_string::{supabase_host, url_parts};
use hedgerow_clients::profiles::ssh;
use hedgerow_model::{Address, Connection, Intent, ServerKind};

use super::dotenv::{assignment, expanded, variables_in};
use super::{View, clouds, kube};
use crate::Walker;
use crate::base::{Arguments, Env, Invocation, Text, listed};

const CHANGES_A_SERVICE: &str =
    "start stop restart reload enable disable kill mask reboot poweroff";

/// Notes what a program reaches by itself, whatever it goes on to run.
pub(crate) fn note(walker: &mut Walker<'_>, name: &str, call: &Invocation) {
    super::defaults::note(walker, name, call);
    match name {
        "kubectl" | "oc" => kube::kubectl(walker, call),
        "helm" => kube::helm(walker, call),
        "stern" | "k9s" | "kubetail" => kube::viewer(walker, call),
        "aws" => clouds::aws(walker, call),
        "gcloud" => clouds::gcloud(walker, call),
        "databricks" => clouds::databricks(walker, call),
        "systemctl" | "service" | "reboot" | "shutdown" | "kill" | "pkill" | "killall" => {
            administer(walker, name, call)
        }
        "scp" | "rsync" | "sftp" => copy(walker, call),
        "curl" | "wget" | "http" | "xh" => web(walker, call),
        _ => super::tunnels::note_proxy(walker, name, call),
    }
}

/// Where a wrapper runs its command, unless that is this machine. `args` has its place first.
pub(crate) fn entered(
    walker: &mut Walker<'_>,
    name: &str,
    call: &Invocation,
    args: &Arguments,
) -> Option<Connection> {
    let place = args.operands.first()?;
    match name {
        "ssh" | "autossh" => {
            let config =
                ssh::Config::read(args.value("-F").map(Text::as_str), &mut View { walker, call });
            let Some(host) = config.host(place) else { return Some(Connection::default()) };
            if walker.executes {
                walker
                    .action
                    .tunnels
                    .extend(args.values("-L").filter_map(|it| ssh::tunnel(it, host.clone())));
            }
            let connection = Connection { route: vec![host], ..Connection::default() };
            walker.touch_server(&connection, Intent::Read, place);
            Some(connection).filter(|it| !it.is_local())
        }
        "kubectl" | "oc" => Some(kube::cluster(walker, call)),
        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => {
            Some(container(walker, name, call, args, place))
        }
        _ => None,
    }
}

fn container(
    walker: &mut Walker<'_>,
    name: &str,
    call: &Invocation,
    args: &Arguments,
    place: &Text,
) -> Connection {
    let mut view = View { walker, call };
    let engine =
        args.value("-H --host").map(|it| it.to_string()).or_else(|| view.variable("DOCKER_HOST"));
    let context = args
        .value("--context")
        .map(|it| it.to_string())
        .or_else(|| view.variable("DOCKER_CONTEXT"));
    let is_local =
        |it: &String| listed("default desktop-linux colima orbstack rancher-desktop rootless", it);
    let far = match (
        context.filter(|it| !is_local(it)),
        engine.filter(|it| it.starts_with("ssh:") || it.starts_with("tcp:")),
    ) {
        (Some(context), _) => Some(Address::new(ServerKind::Ssh, &context)),
        (None, Some(engine)) => {
            Some(ssh::Config::read(None, &mut view).host(engine.trim_start_matches("tcp://")))
        }
        (None, None) => None,
    };
    if let Some(far) = far.filter(|it| it.as_ref().is_none_or(|it| !it.is_loopback())) {
        return Connection { route: Vec::from_iter(far), ..Connection::default() };
    }
    if let Some(remote) = &walker.remote {
        return remote.connection.clone();
    }
    let is_compose =
        name.ends_with("compose") || call.args.iter().take(3).any(|it| it.as_str() == "compose");
    let folder = match args.value("-f --file") {
        Some(file) if is_compose => walker.path(file).parent().map(ToOwned::to_owned),
        _ if is_compose => compose::above(&walker.cwd, Wanted::Service(place))
            .or_else(|| compose::above(&walker.cwd, Wanted::AnyDatabase)),
        _ => walker.compose_folder(Wanted::Container(place)),
    };
    let address = Address::new(ServerKind::Docker, place).or(Address::new(ServerKind::Docker, "*"));
    Connection { route: Vec::from_iter(address), folder, source: None }
}

/// Stops or starts something on the machine that the command runs on.
fn administer(walker: &mut Walker<'_>, name: &str, call: &Invocation) {
    let changes = !listed("systemctl service", name)
        || call.args.iter().any(|it| listed(CHANGES_A_SERVICE, it));
    if let Some(remote) = walker.remote.clone().filter(|_| changes) {
        walker.touch_if_foreign(&remote.connection, Intent::Mutate, &call.program);
    }
}

fn copy(walker: &mut Walker<'_>, call: &Invocation) {
    let args = Arguments::parse(&call.args, "-e -i -F -o -J --exclude --include --filter");
    for (index, operand) in args.operands.iter().enumerate() {
        let Some((host, _)) = operand.split_once(':').filter(|(host, _)| !host.contains('/'))
        else {
            continue;
        };
        let route = Vec::from_iter(ssh::Config::read(None, &mut View { walker, call }).host(host));
        let is_target = index > 0 && index + 1 == args.operands.len();
        let intent = if is_target { Intent::Write } else { Intent::Read };
        walker.touch_server(&Connection { route, ..Connection::default() }, intent, operand);
    }
}

fn web(walker: &mut Walker<'_>, call: &Invocation) {
    let args = Arguments::parse(
        &call.args,
        "-X --request --method -H --header -e --referer -d --data --json",
    );
    let method = args.value("-X --request --method").map(|it| it.to_uppercase());
    let intent = match method.as_deref() {
        Some("DELETE") => Intent::Destructive,
        Some("PUT" | "PATCH") => Intent::Mutate,
        // Many interfaces are searched by POST.
        _ => Intent::Read,
    };
    for url in args.operands.iter().filter(|it| it.starts_with("http")) {
        let host = url_parts(url).next().unwrap_or_default();
        // Supabase serves a project's tables at a name beside its database's.
        let database = host
            .strip_suffix(".supabase.co")
            .and_then(|project| Address::new(ServerKind::Postgres, &supabase_host(project)));
        let route = format!("https://{host}").parse().into_iter().chain(database).collect();
        walker.touch_server(&Connection { route, ..Connection::default() }, intent, url);
    }
}

/// What a compose file gives a service. Its references go by the environment, and then by `.env`.
pub(crate) fn service_variables(
    walker: &mut Walker<'_>,
    call: &Invocation,
    args: &Arguments,
    connection: &Connection,
) -> Env {
    let Some((folder, service)) = connection.folder.as_ref().zip(args.operands.first()) else {
        return Env::new();
    };
    let named = Vec::from_iter(args.values("-f --file").map(|it| walker.path(it)));
    let (files, lines) = compose::environment(folder, &named, service);
    let mut present = |file: &std::path::Path| {
        if walker.exists(file) { variables_in(walker, file, call) } else { Env::new() }
    };
    let mut variables = Env::from_iter(files.iter().flat_map(|it| present(it)));
    let usual = present(&folder.join(".env"));
    for line in lines {
        let line = if line.contains('=') { line } else { format!("{line}=${{{line}}}") };
        let value = |name: &str| {
            call.variable(walker, name).or_else(|| usual.get(name)?.as_deref().cloned())
        };
        variables.extend(assignment(&expanded(&line.as_str().into(), value)));
    }
    variables
}
