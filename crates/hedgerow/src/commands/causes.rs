//! Stops, grouped by what caused them.

use std::collections::BTreeMap;

use hedgerow_model::Provider;
use hedgerow_model::text::counted;
use hedgerow_model::{Action, Decision, Target, Touch, Verdict, rule_id};
use itertools::Itertools;
use serde::Serialize;

use crate::output::{DIM, Output, PLAIN, verdict_style};

/// Past this many, further subjects are counted together, so that memory stays bounded.
const MOST_CAUSES: usize = 1_000;
const MOST_SHOWN: usize = 15;

#[derive(Serialize)]
pub(super) struct Cause {
    client: String,
    rule_id: String,
    title: String,
    verdict: Verdict,
    /// A server, or else a table or a file.
    about: String,
    count: usize,
    /// What would end it, if it is a stop that should not be.
    command: Option<String>,
}

#[derive(Default)]
pub(super) struct Causes(BTreeMap<(String, String, String), Cause>);

impl Causes {
    /// `client` is an id in `clients.yaml` if `is_listed`. `id` is the decision's, if it was recorded.
    pub(super) fn add(
        &mut self,
        (client, is_listed): (&str, bool),
        decision: &Decision,
        action: &Action,
        id: Option<&str>,
    ) {
        let Some(found) =
            decision.deciding_match().filter(|_| decision.policy_verdict != Verdict::Allow)
        else {
            return;
        };
        let touch = found.subject.touch.and_then(|at| action.touches.get(at));
        let about = match (self.0.len() < MOST_CAUSES, touch.and_then(server)) {
            (false, _) => "others".to_owned(),
            (_, Some(server)) if found.subject.urns.is_empty() => server,
            _ => found.subject.name.clone(),
        };
        let cause = || Cause {
            client: client.to_owned(),
            rule_id: found.rule_id.clone(),
            title: found.title.clone(),
            verdict: decision.policy_verdict,
            about: about.clone(),
            count: 0,
            command: command(
                &found.rule_id,
                touch,
                is_listed.then_some(client),
                id.filter(|_| {
                    !found.subject.urns.is_empty() && decision.provenance.provider == Provider::Live
                }),
            )
            .or_else(|| Some(format!("hedgerow audit show {}", id?))),
        };
        self.0
            .entry((client.to_owned(), found.rule_id.clone(), about.clone()))
            .or_insert_with(cause)
            .count += 1;
    }

    /// By client, and the most frequent first.
    pub(super) fn sorted(&self) -> Vec<&Cause> {
        self.0.values().sorted_by_key(|it| (&it.client, std::cmp::Reverse(it.count))).collect()
    }

    pub(super) fn print(&self, out: &mut Output) {
        for (client, causes) in &self.sorted().into_iter().chunk_by(|it| &it.client) {
            let causes = causes.collect_vec();
            out.blank();
            out.heading(client);
            for it in causes.iter().take(MOST_SHOWN) {
                let about =
                    if it.about.is_empty() { String::new() } else { format!(": {}", it.about) };
                out.hanging(
                    verdict_style(it.verdict),
                    &format!("{:>5} {:5}", it.count, it.verdict.into_str()),
                    &format!("{} {}{about}", it.rule_id, it.title),
                );
                it.command
                    .iter()
                    .for_each(|command| out.spans(&[(PLAIN, "           "), (DIM, command)]));
            }
            if causes.len() > MOST_SHOWN {
                out.paragraph(&format!(
                    "--json also has {}.",
                    counted(causes.len() - MOST_SHOWN, "rarer cause")
                ));
            }
        }
    }
}

/// Unless it is on this machine. A tunnel goes by its far end.
fn server(touch: &Touch) -> Option<String> {
    match &touch.target {
        Target::Path(path) => Some(path.address()?.server().to_string()),
        _ => touch
            .connection
            .as_ref()?
            .route
            .iter()
            .find(|it| !it.is_loopback())
            .map(|it| it.server().to_string()),
    }
}

/// `asset` is the id of a decision about an asset on a server, through which its owner can be asked.
fn command(
    rule: &str,
    touch: Option<&Touch>,
    client: Option<&str>,
    asset: Option<&str>,
) -> Option<String> {
    let (server, whose) = (touch.and_then(server), format!("--client {}", client.unwrap_or("ID")));
    let database = touch
        .and_then(|it| it.connection.as_ref()?.route.first()?.path.first())
        .map(|it| format!("/{it}"))
        .unwrap_or_default();
    Some(match (rule, server) {
        (rule_id::UNCLAIMED | "ZR-011" | "ZR-016" | "ZR-019", Some(server)) => {
            format!("hedgerow claim {server} {whose}")
        }
        ("ZR-011" | "ZR-016" | "ZR-019", None) => "hedgerow setup".to_owned(),
        (rule_id::PRODUCTION_CHANGE, Some(server)) if !database.is_empty() => format!(
            "hedgerow claim {server}{database} --env DEV {whose}  # only if it is for development"
        ),
        ("ZR-007" | "ZR-015", _) => "hedgerow mend".to_owned(),
        ("ZR-017" | "ZR-000", _) => "hedgerow doctor".to_owned(),
        (
            rule_id::OTHER_CLIENTS | rule_id::PRODUCTION_CHANGE | rule_id::NEAR_CRITICAL | "ZR-006",
            _,
        ) => format!("hedgerow request send {}", asset?),
        _ => return None,
    })
}
