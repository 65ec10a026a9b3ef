//! What `setup` does after the yes: dbt projects, hooks, and one real stop.

use std::io::Write;
use std::path::Path;

use hedgerow_catalog::{Placement, Store};
use hedgerow_clients::{Client, Clients};
use hedgerow_discovery::{Laptop, Memory, dbt};
use hedgerow_disk::AtomicFile;
use hedgerow_guard::{CallDecision, Guard};
use hedgerow_hosts::Installable;
use hedgerow_install::{Places, Scope, Survey, install, is_transient, on_path, own_path};
use hedgerow_model::text::counted;
use hedgerow_model::{Address, DEVELOPMENT, ServerKind, ToolCall, Verdict, digest};
use hedgerow_workspace::{Settings, Source};
use serde_json::json;

use super::Plan;
use crate::commands::{install::host_names, transcripts};
use crate::output::{DIM, joined, warn};
use crate::terminal::Terminal;
use crate::{CommandResult, Context, Failure, verdict};

pub(super) fn run(
    context: &mut Context,
    settings: &Settings,
    laptop: &Laptop,
    plan: &Plan,
    memory: &mut Memory,
    terminal: Option<Terminal>,
) -> CommandResult {
    let (clients, mut done, mut steps) = (settings.clients()?, Vec::new(), Vec::new());
    done.extend(
        plan.adds_anything()
            .then(|| format!("Wrote {}.", laptop.shown(&settings.home.clients_path()))),
    );
    // An import would take the place of the server's catalog.
    let has_server = matches!(settings.source(None), Ok(Source::Live(_)));
    for (planned, client) in plan
        .clients
        .iter()
        .filter_map(|it| Some((it, clients.named(&it.id)?)))
        .filter(|_| !has_server)
    {
        for root in &planned.survey.dbt_projects {
            match import(settings, laptop, (&clients, client), root, memory) {
                Ok(0) => {}
                Ok(count) => done.push(format!(
                    "Imported {} from the dbt project {}.",
                    counted(count, "table"),
                    laptop.shown(root)
                )),
                Err(failure) => warn(&format!(
                    "the dbt project {} was not imported: {}",
                    laptop.shown(root),
                    failure.message
                )),
            }
        }
    }
    memory.save(settings.home.dir())?;
    let installed = hooks(&context.dir, &mut done, &mut steps);
    if !plan.unclaimed.is_empty() {
        steps.push("Say whose the other addresses are, with `hedgerow claim ADDRESS --client ID` or `--shared`.".to_owned());
    }
    steps.push("`hedgerow doctor` says whether each client is protected.".to_owned());
    let stop = first_stop(settings, &clients).filter(|_| plan.adds_anything());
    let example = stop.as_ref().map(|(client, command, decided)| json!({ "client": client.id, "command": command, "verdict": decided.verdict() }));
    let offers_replay = !transcripts::files(&context.dir).is_empty();
    steps.extend((offers_replay && terminal.is_none()).then(|| "`hedgerow replay --transcripts` shows what it would have stopped in your past sessions.".to_owned()));
    context.show(
        joined(plan.json(), &json!({ "done": done, "example": example, "next": steps })),
        |out| {
            out.blank();
            done.iter().for_each(|line| out.paragraph(line));
            if let Some((client, command, decided)) = &stop
                && let Some(deciding) = decided.deciding()
            {
                out.blank();
                out.heading(&format!(
                    "If an agent that works for {} tried this, it would be stopped.",
                    client.name
                ));
                out.hanging(DIM, "$ ", command);
                verdict::print(out, &deciding.decision, &decided.action);
            }
            out.next_steps(&steps);
        },
    )?;
    context.out.flush();
    installed?;
    let question =
        "Read your past agent sessions, and show what would have been stopped? Nothing is stored.";
    match terminal
        .filter(|_| offers_replay && !context.json)
        .map(|mut it| it.confirm(&[String::new()], question))
    {
        Some(Ok(true)) => transcripts::run(context, None),
        Some(Err(cause)) => Err(cause.into()),
        _ => Ok(()),
    }
}

/// Each target that is on one of the client's own servers is a source. Returns how many tables are new or changed.
fn import(
    settings: &Settings,
    laptop: &Laptop,
    (clients, client): (&Clients, &Client),
    root: &Path,
    memory: &mut Memory,
) -> Result<usize, Failure> {
    let mut manifests = Vec::new();
    match dbt::runs(laptop, root) {
        Ok(runs) => {
            for run in runs.iter() {
                let reached = dbt::address(&run.output)
                    .and_then(|it| laptop.followed(&it, &[]).into_iter().next());
                if let Some((_, claim)) = reached
                    .and_then(|it| clients.claim_on(&it))
                    .filter(|(owner, _)| owner.client() == Some(client))
                {
                    manifests.push((
                        run.output.name.clone(),
                        claim.environment.clone(),
                        run.manifest().to_string().into_bytes(),
                    ));
                }
            }
        }
        // With no profile to go by, only a manifest can tell, and its target may be production. The cause was reported.
        Err(_) => manifests.extend(
            std::fs::read(root.join("target/manifest.json"))
                .map(|it| ("manifest".to_owned(), hedgerow_model::PRODUCTION.to_owned(), it)),
        ),
    }
    let mut count = 0;
    for (target, environment, manifest) in manifests {
        let name = format!("{} ({target})", laptop.shown(root));
        let stamp = digest::sha256(
            [&manifest, environment.as_bytes(), client.domain.as_str().as_bytes()].concat(),
        );
        if memory.imported.get(&name) != Some(&stamp) || !settings.home.catalog_path().exists() {
            let mut file = AtomicFile::private(&settings.home.catalog_path())?;
            file.write_all(&manifest)?;
            let placement =
                Placement { domain: Some(client.domain.clone()), environment: Some(environment) };
            // An empty catalog makes every call ask.
            if manifest.windows(15).any(|it| it == b"\"resource_type\"") {
                count += Store::open(settings.home.catalog_path())?
                    .import_generated(&name, file.draft()?, &placement)?
                    .datasets;
            }
            memory.imported.insert(name, stamp);
        }
    }
    Ok(usize::try_from(count)?)
}

/// For each host that is on this machine. One that fails does not keep the others from being guarded.
fn hooks(dir: &Path, done: &mut Vec<String>, steps: &mut Vec<String>) -> CommandResult {
    let (program, mut outcome, mut has_host) = (own_path()?, Ok(()), false);
    for host in Installable::all() {
        let places = Places::from_env(host, dir)?;
        if !places.user_folder().is_dir()
            && host.programs.iter().all(|it| on_path(Path::new(it)).is_none())
        {
            continue;
        }
        has_host = true;
        if Survey::of(&places).installations.iter().any(|it| it.scope == Scope::Plugin) {
            continue;
        }
        match install(host, &places.user_file(), &program) {
            Ok(false) => {}
            Ok(true) => {
                done.push(format!(
                    "Installed the hooks for {}. Restart it if it is running.",
                    host.name()
                ));
                steps.extend(host.trust.iter().map(|it| it.advice.to_owned()));
            }
            Err(cause) => {
                outcome = Err(Failure::from(cause).with_help(format!(
                    "{0} is not guarded yet. Mend that, and run `hedgerow install {0}`.",
                    host.name()
                )))
            }
        }
    }
    if !has_host {
        steps.push(format!("No agent was found, so none is guarded yet. Run `hedgerow install HOST`, where HOST is {}.", host_names()));
    } else if is_transient(Path::new(&program)) {
        steps.push(format!("{program} is in a temporary folder. Install hedgerow in a lasting place, and run this again."));
    }
    outcome
}

/// A call on another client's server if there is one, else on their folder, else on one's own production.
fn first_stop<'a>(
    settings: &Settings,
    clients: &'a Clients,
) -> Option<(&'a Client, String, CallDecision)> {
    let client =
        clients.clients.iter().find(|it| it.holdings.folders.iter().any(|it| it.is_dir()))?;
    let folder = client.holdings.folders.iter().find(|it| it.is_dir())?;
    let on_servers = |it: &'a Client| {
        it.holdings
            .connections
            .iter()
            .filter(|it| it.environment != DEVELOPMENT)
            .filter_map(|it| deletion(&it.at))
    };
    let others = || clients.clients.iter().filter(|it| *it != client);
    let on_folders =
        others().flat_map(|it| &it.holdings.folders).map(|it| format!("rm -r '{}'", it.display()));
    others().flat_map(on_servers).chain(on_folders).chain(on_servers(client)).find_map(|command| {
        let call = ToolCall {
            tool_name: "Bash".to_owned(),
            input: json!({ "command": command }),
            cwd: folder.clone(),
        };
        let decided = Guard::new(settings.clone()).evaluate(folder.clone(), call);
        (decided.verdict() == Verdict::Deny).then_some((client, command, decided))
    })
}

fn deletion(at: &Address) -> Option<String> {
    let (place, database) = (
        at.place.replace('*', "db"),
        at.path.first().map(|it| format!("/{it}")).unwrap_or_default(),
    );
    let port = at.port.map(|it| format!(":{it}")).unwrap_or_default();
    Some(match at.kind {
        ServerKind::Postgres => {
            format!("psql postgres://{place}{port}{database} -c 'delete from old_orders'")
        }
        ServerKind::Mysql => format!("mysql -h {place} -e 'delete from old_orders'"),
        ServerKind::Snowflake => format!("snow sql --account {place} -q 'delete from old_orders'"),
        ServerKind::Bigquery => format!("bq rm -t {place}:shop.old_orders"),
        _ => return None,
    })
}
