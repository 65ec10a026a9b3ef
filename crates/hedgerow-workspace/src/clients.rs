//! `clients.yaml`, and the workspaces that it makes of folders with no policy.

use std::path::Path;
use std::sync::Arc;

use hedgerow_clients::{Client, Clients, Owner};
use hedgerow_model::digest;
use hedgerow_policy::{Policy, USUAL_TAGS};
use serde_json::json;

use crate::file::{read_if_present, refuse_misnamed};
use crate::workspace::{located, main_checkout};
use crate::{Settings, Workspace, WorkspaceError, resolve_links};

/// Past this many bytes, YAML takes longer to parse than all else that a hook does.
const WORTH_CACHING: usize = 2_000;

impl Settings {
    /// It is read once. With no file, there are no clients.
    pub fn clients(&self) -> Result<Arc<Clients>, WorkspaceError> {
        let read = || {
            let file = self.home.clients_path();
            match read_if_present(&file)? {
                Some(text) if text.len() > WORTH_CACHING => {
                    self.cached_clients(&text).map(Arc::new)
                }
                Some(text) => self.parse_clients(&text).map(Arc::new),
                None => refuse_misnamed(&file).map(|()| Arc::default()),
            }
        };
        self.clients.get_or_init(read).clone()
    }

    /// The cache holds folders as they are written, because a link can change while the file does not.
    fn cached_clients(&self, text: &str) -> Result<Clients, WorkspaceError> {
        let (file, home) = (self.home.clients_cache_path(), self.user_home.as_deref());
        let key = digest::sha256(format!("{}\0{home:?}\0{text}", env!("CARGO_PKG_VERSION")));
        let cached = std::fs::read(&file)
            .ok()
            .and_then(|it| serde_json::from_slice::<(String, Clients)>(&it).ok());
        if let Some((_, mut clients)) = cached.filter(|(of, _)| *of == key) {
            clients.resolve_folders(resolve_links);
            return Ok(clients);
        }
        let clients = self.parse_clients(text)?;
        // A cache that cannot be written costs only time.
        if let Ok(written) = Clients::parse(text, home, Path::to_owned) {
            hedgerow_disk::json::write(&file, &(key, written)).ok();
        }
        Ok(clients)
    }

    pub fn parse_clients(&self, text: &str) -> Result<Clients, WorkspaceError> {
        Clients::parse(text, self.user_home.as_deref(), resolve_links)
            .map_err(|error| located(&self.home.clients_path(), error))
    }

    /// The nearest policy or client's folder at or above `start`.
    ///
    /// While `clients.yaml` is broken, any folder may be a client's, and no policy loads.
    pub fn workspace(&self, start: &Path) -> Option<Workspace> {
        let found = Workspace::find(start);
        let clients = match self.clients() {
            Ok(clients) => clients,
            Err(fault) => {
                let workspace = found.unwrap_or_else(|| Workspace::planned(self.home.dir()));
                return Some(Workspace {
                    given_policy: Some((self.home.clients_path(), Err(fault))),
                    ..workspace
                });
            }
        };
        let listed = (!clients.clients.is_empty())
            .then(|| folder_of(&clients, &resolve_links(start)))
            .flatten();
        match (found, listed) {
            // A policy above a client's folder is not that client's.
            (found, Some((Owner::Client(client), folder)))
                if found
                    .as_ref()
                    .is_none_or(|it| it.root != folder && folder.starts_with(&it.root)) =>
            {
                Some(Workspace::of_client(&self.home, &clients, client, folder))
            }
            (found, _) => found.map(|it| Workspace { clients: Arc::clone(&clients), ..it }),
        }
    }

    /// The workspace that judges a session which belongs to this client, wherever it runs.
    pub fn workspace_of(&self, id: &str) -> Option<Workspace> {
        let clients = self.clients().ok()?;
        let client = clients.named(id)?;
        let in_folder = client.holdings.folders.first().and_then(|folder| self.workspace(folder));
        in_folder.or_else(|| {
            Some(Workspace::of_client(
                &self.home,
                &clients,
                client,
                &self.home.dir().join(&client.id),
            ))
        })
    }
}

impl Workspace {
    fn of_client(
        home: &crate::Home,
        clients: &Arc<Clients>,
        client: &Client,
        folder: &Path,
    ) -> Self {
        // What `init` would write. JSON is also YAML.
        let policy = json!({
            "workspace_id": client.id,
            "mode": client.mode,
            "active_client": client.name,
            "active_domain": client.domain,
            "allowed_environments": ["DEV", "QA", "TEST"],
            "sensitive_tags": USUAL_TAGS,
            "unknown_reads": "ask",
        });
        Self {
            clients: Arc::clone(clients),
            given_policy: Some((home.clients_path(), Ok(policy.to_string()))),
            ..Self::planned(folder)
        }
    }

    /// Where its policy comes from, which is `clients.yaml` for a client's folder that has none.
    pub fn policy_source(&self) -> std::path::PathBuf {
        self.given_policy.as_ref().map_or_else(|| self.policy_path(), |(file, _)| file.clone())
    }

    /// Whether calls can be judged with no catalog.
    pub fn knows_its_client(&self, policy: &Policy) -> bool {
        self.client(policy).is_some() || !policy.connections.is_empty()
    }

    /// This client's, from `clients.yaml` and then from the policy, where that has a say.
    pub fn connections<'a>(&'a self, policy: &'a Policy) -> Vec<&'a hedgerow_model::Claim> {
        let listed = self.client(policy).into_iter().flat_map(|it| &it.holdings.connections);
        listed
            .chain(policy.connections.iter().filter(|it| self.clients.claim_on(&it.at).is_none()))
            .collect()
    }

    /// The client that has the policy's domain, or else this folder.
    pub fn client(&self, policy: &Policy) -> Option<&Client> {
        let mut all = self.clients.clients.iter();
        let by_domain = all.find(|it| Some(&it.domain) == policy.active_domain.as_ref());
        by_domain.or_else(|| self.clients.folder_of(&self.root)?.0.client())
    }
}

/// Whose a path is, once its links are resolved. A git worktree is its repository's.
pub fn folder_of<'a>(clients: &'a Clients, path: &Path) -> Option<(Owner<'a>, &'a Path)> {
    clients
        .folder_of(path)
        .or_else(|| clients.folder_of(&path.ancestors().find_map(main_checkout)?))
}
