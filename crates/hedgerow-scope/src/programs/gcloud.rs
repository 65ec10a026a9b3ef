//! gcloud's folder: its configurations, and the accounts that they log in with.

use std::path::{Path, PathBuf};

use hedgerow_clients::profiles::entries;
use hedgerow_model::{Address, ServerKind};
use itertools::Itertools;
use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use crate::Standing;
use crate::filter::{Filter, Outcome, read, unreadable};

const DEFAULT_LOGIN: &str = "application_default_credentials.json";

fn setting<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    entries(text).find(|(section, key, _)| (*section, *key) == ("core", name)).map(|(.., it)| it)
}

/// Of the project that a key file is for. A person's login names none, or only one that pays.
pub(crate) fn standing_of_key(filter: &Filter<'_>, text: &str) -> Option<Standing> {
    let key: Value = serde_json::from_str(text).ok()?;
    Some(
        filter.standing_of(&[Address::new(ServerKind::Bigquery, key.get("project_id")?.as_str()?)]),
    )
}

pub(super) fn filter(filter: &mut Filter<'_>) -> Outcome {
    let folder = filter.file("CLOUDSDK_CONFIG", ".config/gcloud");
    let active = read(&folder.join("active_config"))?
        .map_or("default".to_owned(), |it| it.trim().to_owned());
    let (mut kept, mut hidden) = (Vec::new(), Vec::new());
    for file in files_in(&folder.join("configurations")) {
        let (name, text) = (
            file.file_name().unwrap_or_default().to_string_lossy().replacen("config_", "", 1),
            read(&file)?.unwrap_or_default(),
        );
        let (project, account) = (setting(&text, "project"), setting(&text, "account"));
        let standing = match project {
            Some(project) => filter.standing_of(&[Address::new(ServerKind::Bigquery, project)]),
            None if account
                .into_iter()
                .chain([&*name])
                .any(|it| filter.is_named_after_another(it)) =>
            {
                Standing::OtherClients
            }
            None => {
                let exposed = |it| {
                    format!(
                        "Google's account {it}: its configuration names no project, so it may reach any"
                    )
                };
                filter.scope.exposed.extend(account.map(exposed));
                Standing::Kept
            }
        };
        if filter.note(&format!("configuration `{name}`"), &folder, standing) {
            &mut kept
        } else {
            &mut hidden
        }
        .push((name, text));
    }
    let default_login = read(&folder.join(DEFAULT_LOGIN))?;
    let is_login_kept = default_login
        .as_ref()
        .and_then(|it| standing_of_key(filter, it))
        .is_none_or(|it| filter.note(DEFAULT_LOGIN, &folder, it));
    let uses_google = filter
        .rule
        .connections
        .iter()
        .any(|it| [ServerKind::Bigquery, ServerKind::Gs].contains(&it.at.kind));
    // With no configuration of its own, this client can only be reached by the active account.
    if let Some(account) = hidden
        .iter()
        .find(|(name, _)| *name == active)
        .and_then(|(_, it)| setting(it, "account"))
        .filter(|_| kept.is_empty() && uses_google)
    {
        kept.push((active.clone(), format!("[core]\naccount = {account}\n")));
    }
    let accounts = kept.iter().filter_map(|(_, it)| setting(it, "account")).unique().collect_vec();
    let reaching = hidden
        .iter()
        .filter_map(|(_, it)| setting(it, "account"))
        .filter(|it| accounts.contains(it))
        .unique();
    filter.scope.exposed.extend(reaching.map(|it| {
        format!("Google's account {it}: this run needs it, and it also reaches a hidden project")
    }));
    let default_login = default_login.filter(|_| is_login_kept);
    filter.scope.exposed.extend(
        default_login
            .iter()
            .map(|_| "Google's application default login: it may reach other projects".to_owned()),
    );
    if hidden.is_empty() && is_login_kept {
        return Ok(());
    }
    filter
        .hidden_names
        .extend(hidden.iter().map(|(name, _)| ("CLOUDSDK_ACTIVE_CONFIG_NAME", name.clone())));
    // In place of a hidden configuration comes one with an account and no project, because another project may be production.
    let mut files = vec![(PathBuf::from("active_config"), active.clone().into_bytes())];
    if kept.iter().all(|(name, _)| *name != active) {
        let account = accounts.first().map(|it| format!("account = {it}\n")).unwrap_or_default();
        files.push((
            format!("configurations/config_{active}").into(),
            format!("[core]\n{account}").into_bytes(),
        ));
    }
    files.extend(kept.iter().map(|(name, text)| {
        (format!("configurations/config_{name}").into(), text.clone().into_bytes())
    }));
    files.extend(default_login.map(|it| (DEFAULT_LOGIN.into(), it.into_bytes())));
    for file in accounts.iter().flat_map(|it| files_in(&folder.join("legacy_credentials").join(it)))
    {
        files.push((
            file.strip_prefix(&folder).unwrap_or(&file).to_owned(),
            std::fs::read(&file).map_err(unreadable(&file))?,
        ));
    }
    // Google's refresh tokens do not change when they are used, so the view can refresh and the original stays valid.
    let store = folder.join("credentials.db");
    if store.exists() {
        files.push((
            "credentials.db".into(),
            with_only(&store, &accounts).map_err(unreadable(&store))?,
        ));
    }
    filter.add_view(
        &["CLOUDSDK_CONFIG"],
        "gcloud",
        files
            .into_iter()
            .map(|(name, content)| (Path::new("gcloud").join(name), content))
            .collect(),
        [folder],
    );
    Ok(())
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path())
        .filter(|it| it.is_file())
        .sorted()
        .collect()
}

/// A new database, so that no freed page holds another account's token.
fn with_only(store: &Path, accounts: &[&str]) -> rusqlite::Result<Vec<u8>> {
    let (original, mut view) = (
        Connection::open_with_flags(store, OpenFlags::SQLITE_OPEN_READ_ONLY)?,
        Connection::open_in_memory()?,
    );
    view.execute("CREATE TABLE credentials (account_id TEXT PRIMARY KEY, value BLOB)", [])?;
    for account in accounts {
        for value in original
            .prepare("SELECT value FROM credentials WHERE account_id = ?")?
            .query_map([account], |row| row.get::<_, rusqlite::types::Value>(0))?
        {
            view.execute("INSERT INTO credentials VALUES (?, ?)", (account, value?))?;
        }
    }
    Ok(view.serialize(rusqlite::MAIN_DB)?.to_vec())
}
