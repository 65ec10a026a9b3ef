//! Files as a boundary: a file is its folder's client's, and some of the user's own hold clients' logins.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use hedgerow_clients::{Client, Clients};
use hedgerow_model::path::{ends_with, is_same, is_within};
use hedgerow_model::{Action, Confidence, FileUse, Intent, PlacementKind, Position, Target, Touch};
use hedgerow_workspace::{Home, folder_of, read_text, resolve_links};
use itertools::Itertools;

use super::{Holder, Placer, placement};

const DATA: &str = "csv tsv parquet avro orc jsonl ndjson xlsx xls xlsm ods dump bak backup sqlite sqlite3 db duckdb feather arrow pkl sav dta";
const PACKED: &str = "gz bz2 xz zst zip";
const KEYS: &str = "pem key p8 p12 pfx keytab";
/// How the path of a file that holds logins ends.
const LOGINS: [&str; 20] = [
    "profiles.yml",
    ".pgpass",
    "pgpass.conf",
    "my.ini",
    "_netrc",
    ".pg_service.conf",
    ".my.cnf",
    "connections.toml",
    ".snowflake/config.toml",
    "snowflake/config.toml",
    ".snowsql/config",
    ".databrickscfg",
    ".aws/credentials",
    ".kube/config",
    ".netrc",
    ".envrc",
    ".mcp.json",
    ".claude.json",
    "secrets.toml",
    "credentials.json",
];
const SECRETS: [&str; 4] = ["\"private_key\"", ";password=", ";pwd=", "accountkey="];
const LARGEST_SETTINGS: u64 = 64 << 10;
/// One call's touches of files, past which more would only repeat the answer.
const MOST_TOUCHES: usize = 200;
/// Entries looked at to tell whether a folder that is copied holds data.
const MOST_ENTRIES: usize = 2_000;

/// Each client whose file or folder a call uses, with the path and what is done to it, in order.
pub(crate) fn uses<'a>(
    action: &Action,
    clients: &'a Clients,
    home: &Home,
) -> Vec<(Option<&'a Client>, PathBuf, Intent)> {
    if clients.clients.is_empty() {
        return Vec::new();
    }
    let plain = |intent| {
        move |path: &PathBuf| FileUse {
            path: path.clone(),
            intent,
            is_recursive: false,
            is_shown: false,
        }
    };
    let changed = action.target_paths.iter().map(plain(Intent::Mutate));
    let all = action
        .files
        .iter()
        .cloned()
        .chain(action.visited_paths.iter().map(plain(Intent::Search)))
        .chain(changed);
    let (mut uses, removed) =
        (Vec::new(), std::collections::HashSet::<&PathBuf>::from_iter(&action.removed_paths));
    for FileUse { path, intent, is_recursive, is_shown } in all.unique() {
        let (is_removed, path) = (removed.contains(&path), resolve_links(&path));
        match folder_of(clients, &path) {
            Some((owner, _)) => {
                uses.extend(owner.client().map(|it| (Some(it), path.clone(), intent)))
            }
            None if intent == Intent::Read && is_list(&path, home) => {
                uses.push((None, path.clone(), intent))
            }
            None if is_shown && intent == Intent::Read => {
                let text = holds_logins(&path)
                    .then(|| read_text(&path).ok())
                    .flatten()
                    .unwrap_or_default();
                uses.extend(clients.named_in(&text).map(|it| (Some(it), path.clone(), intent)));
            }
            None => {}
        }

        if is_recursive || intent.changes() && is_removed {
            let beneath = clients
                .folders()
                .filter(|(_, folder)| is_within(folder, &path) && !is_within(&path, folder));
            uses.extend(beneath.filter_map(|(owner, folder)| {
                Some((Some(owner.client()?), folder.to_owned(), intent))
            }));
        }
    }
    uses
}

impl<'a> Placer<'a> {
    /// The touches of other clients' files. One's own are not kept, and so are not recorded.
    pub(crate) fn foreign_files(&self, uses: &[(Option<&Client>, PathBuf, Intent)]) -> Vec<Touch> {
        let is_foreign = |client: &Option<&Client>| {
            client.is_none_or(|it| !self.is_ours(hedgerow_clients::Owner::Client(it)))
        };
        let mut foreign = uses
            .iter()
            .filter(|(client, ..)| is_foreign(client))
            .map(|(_, path, intent)| (path, *intent))
            .unique()
            .collect_vec();
        // Whatever is denied is kept.
        foreign.sort_by_key(|(path, intent)| {
            (!intent.changes(), !(*intent == Intent::Read && sensitivity(path).is_some()))
        });
        let touch = |(path, intent): (&PathBuf, Intent)| Touch {
            target: Target::File(path.clone()),
            raw: path.display().to_string(),
            intent,
            executes: true,
            confidence: Confidence::Exact,
            extractor: "file".to_owned(),
            position: Position::default(),
            connection: None,
        };
        foreign.into_iter().take(MOST_TOUCHES).map(touch).collect()
    }

    pub(super) fn file_holder(&self, path: &Path, intent: Intent) -> Holder<'a> {
        let clients = &*self.workspace.clients;
        let (client, is_ours, how) = match folder_of(clients, path) {
            Some((owner, folder)) => {
                let whose = owner
                    .client()
                    .map_or("shared".to_owned(), |it| format!("{}'s folder", it.name));
                (
                    owner.client(),
                    self.is_ours(owner),
                    format!("It is in {}, which is {whose}.", folder.display()),
                )
            }
            None if holds_logins(path) => {
                let text = read_text(path).unwrap_or_default();
                let other = clients
                    .named_in(&text)
                    .find(|it| !self.is_ours(hedgerow_clients::Owner::Client(it)));
                let how = "It names a server of theirs. `hedgerow connections` shows this client's, with no secret.";
                (other, other.is_none(), how.to_owned())
            }
            None => (
                None,
                path.file_stem().is_none_or(|it| !it.eq_ignore_ascii_case("clients")),
                "It shows all your clients. `hedgerow connections` shows this client's part, and `--client ID` narrows a scan or a report."
                    .to_owned(),
            ),
        };
        let mut placement = placement(PlacementKind::Folder, None, how, Some(is_ours));
        placement.folder = folder_of(clients, path).map(|(_, folder)| folder.to_owned());
        placement.sensitivity = (intent == Intent::Read && !is_ours)
            .then(|| sensitivity(path).or_else(|| sensitivity_inside(path)))
            .flatten();
        Holder { client, environment: None, placement }
    }
}

fn holds_logins(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_example = ["example", "sample", "template", "dist"].iter().any(|it| name.ends_with(it));
    let is_dotenv = name == ".env" || name.starts_with(".env.") || name.ends_with(".env");
    is_dotenv && !is_example || LOGINS.iter().any(|it| ends_with(path, it))
}

fn sensitivity(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let among = |list: &str, ending: &str| list.split(' ').any(|it| it == ending);
    let mut endings = name.rsplit('.').take(name.matches('.').count());
    let last = endings.next().unwrap_or_default();
    // SQL that has been packed, or that calls itself one, is a dump.
    let is_data = match endings.next() {
        Some(inner) if among(PACKED, last) => {
            among(DATA, inner) || ["sql", "json"].contains(&inner)
        }
        _ => {
            among(DATA, last)
                || last == "sql"
                    && ["dump", "backup"].iter().any(|it| {
                        path.iter().rev().take(2).any(|part| part.to_string_lossy().contains(it))
                    })
        }
    };
    if holds_logins(path) || among(KEYS, last) || last == "json" && holds_secret(path) {
        Some("holds their credentials")
    } else {
        is_data.then_some("holds their data")
    }
}

/// A service account's key, or settings with a connection string, may have any name.
fn holds_secret(json: &Path) -> bool {
    let is_small = json.metadata().is_ok_and(|it| it.len() < LARGEST_SETTINGS);
    let text = is_small.then(|| read_text(json).ok()).flatten().unwrap_or_default().to_lowercase();
    SECRETS.iter().any(|it| text.contains(it))
}

fn sensitivity_inside(folder: &Path) -> Option<&'static str> {
    let mut waiting = VecDeque::from([folder.to_owned()]);
    for _ in 0..MOST_ENTRIES {
        let path = waiting.pop_front()?;
        if let Some(found) = sensitivity(&path) {
            return Some(found);
        }
        if !path.is_symlink() && waiting.len() < MOST_ENTRIES {
            waiting.extend(
                path.read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .take(MOST_ENTRIES)
                    .map(|it| it.path()),
            );
        }
    }
    None
}

fn is_list(path: &Path, home: &Home) -> bool {
    path.file_stem().is_some_and(|it| it.eq_ignore_ascii_case("clients"))
        && [home.clients_path(), home.clients_cache_path()]
            .iter()
            .any(|it| is_same(&resolve_links(it), path))
}

/// A file of the user's that a call uses outside the repository, or else the folder, that it runs in.
pub(crate) fn outside(action: &Action, cwd: &Path, home: Option<&Path>) -> Option<PathBuf> {
    let own = resolve_links(cwd.ancestors().find(|it| it.join(".git").exists()).unwrap_or(cwd));
    let near = Vec::from_iter(home.map(resolve_links).into_iter().chain(
        own.ancestors().skip(1).take(2).filter(|it| it.parent().is_some()).map(Path::to_owned),
    ));
    let used = action
        .files
        .iter()
        .map(|it| &it.path)
        .chain(&action.visited_paths)
        .chain(&action.target_paths);
    used.map(|it| resolve_links(it))
        .find(|it| !is_within(it, &own) && near.iter().any(|near| is_within(it, near)))
}
