use std::path::{Path, PathBuf};

use hedgerow_clients::{Clients, Entry, Found, Machine, dotenv, saved, settings, with_entry};
use hedgerow_model::{Address, ServerKind};

use crate::split;

/// A machine on which every file of one name holds the same text.
struct OneFile<'a>(&'a str, &'a str);

impl Machine for OneFile<'_> {
    fn variable(&mut self, _: &str) -> Option<String> {
        None
    }

    fn read(&mut self, path: &Path) -> Option<String> {
        path.ends_with(self.0).then(|| self.1.to_owned())
    }

    fn home(&self) -> Option<PathBuf> {
        Some("/hedgerow-fuzz".into())
    }
}

/// The first line names a file that may hold connections, and the rest is its text.
pub fn settings(input: &[u8]) {
    let (name, body) = split(input);
    let mut addresses = Vec::from_iter(body.parse::<Address>());
    addresses.extend(saved::named(&mut OneFile(&name, &body)).into_iter().map(|it| it.address));
    addresses.extend(Found::of_string(&body).addresses(ServerKind::Postgres).into_iter().flatten());
    addresses.extend(body.lines().flat_map(hedgerow_discovery::in_line));
    addresses.extend(hedgerow_discovery::in_variables(&body).into_iter().map(|(it, _)| it));
    for address in addresses {
        assert!(address.covers(&address), "{address} does not cover itself");
    }
    settings::all_servers(&settings::read(Path::new(&name), &body, &mut |_| None), None);

    let text = format!("{body}\nZQ7=planted");
    assert_eq!(
        dotenv::assignments(&text).last().map(|it| it.value),
        Some("planted"),
        "a line hid the next"
    );
    if name == "clients.yaml" {
        add_folder(&body);
    }
}

/// An edit may be refused, but one that parses must keep every claim.
fn add_folder(text: &str) {
    let parse =
        |text: &str| Clients::parse(text, Some("/hedgerow-fuzz".as_ref()), Path::to_owned).ok();
    let Some(before) = parse(text) else { return };
    let id = before.clients.first().map(|it| it.id.as_str());
    let edited = with_entry(text, id, &Entry::Folder("/zq7".to_owned())).ok().flatten();
    if let Some(after) = edited.as_deref().and_then(parse) {
        assert!(
            before.claims().map(|(_, it)| it).eq(after.claims().map(|(_, it)| it)),
            "an edit changed a claim"
        );
        assert!(
            before.folders().all(|(_, old)| after.folders().any(|(_, it)| it == old)),
            "an edit lost a folder"
        );
    }
}
