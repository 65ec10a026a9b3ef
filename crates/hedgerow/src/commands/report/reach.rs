//! Which client's sessions reached for whose data, and by which connection or folder.

use std::collections::{BTreeMap, BTreeSet};

use hedgerow_audit::Record;
use hedgerow_clients::Clients;
use hedgerow_model::{Match, Target, Touch};
use serde_json::{Value, json};

use super::fate::Fate;

/// For each client, way and owner, the calls by their fate.
#[derive(Default)]
pub(super) struct Reaches(BTreeMap<[String; 3], BTreeMap<Fate, usize>>);

impl Reaches {
    pub(super) fn count(&mut self, record: &Record, fate: Fate, clients: &Clients) {
        let reach = |Match { subject, .. }: &Match| {
            let touch = subject.touch.and_then(|at| record.action.touches.get(at));
            let owner = listed(clients, subject.domain.as_ref().map(|it| it.as_str()))
                .or(subject.client.as_deref());
            let way =
                touch.and_then(|it| way(it, clients)).unwrap_or_else(|| "By name alone".to_owned());
            [
                client_of(record, clients).to_owned(),
                way,
                owner.unwrap_or("Another client").to_owned(),
            ]
        };
        for reach in BTreeSet::from_iter(
            record.decision.matches.iter().filter(|it| it.subject.foreign).map(reach),
        ) {
            *self.0.entry(reach).or_default().entry(fate).or_default() += 1;
        }
    }

    pub(super) fn rows(&self) -> Value {
        self.0.iter().map(|([from, by, to], fates)| json!({ "from": from, "by": by, "to": to, "fates": fates })).collect()
    }
}

/// The client whose session made the call.
pub(super) fn client_of<'a>(record: &'a Record, clients: &'a Clients) -> &'a str {
    let by_folder =
        || Some(clients.folder_of(record.workspace_root.as_ref())?.0.client()?.name.as_str());
    let named =
        listed(clients, record.domain.as_deref()).or(record.client.as_deref()).or_else(by_folder);
    named.unwrap_or(if record.workspace_id.is_empty() {
        &record.workspace_root
    } else {
        &record.workspace_id
    })
}

fn listed<'a>(clients: &'a Clients, domain: Option<&str>) -> Option<&'a str> {
    clients.clients.iter().find(|it| Some(it.domain.as_str()) == domain).map(|it| it.name.as_str())
}

fn way(touch: &Touch, clients: &Clients) -> Option<String> {
    match &touch.target {
        Target::File(path) => {
            Some(clients.folder_of(path).map_or(path.as_path(), |it| it.1).display().to_string())
        }
        Target::Path(path) => Some(path.address()?.server().to_string()),
        _ => {
            let route = &touch.connection.as_ref()?.route;
            Some(
                route
                    .iter()
                    .find(|it| clients.claim_on(it).is_some())
                    .or(route.first())?
                    .server()
                    .to_string(),
            )
        }
    }
}
