//! What a call's meaning depends on, besides the call and the files on disk.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hedgerow_model::time::Deadline;

type FolderTest = dyn Fn(&Path) -> bool + Send + Sync;

/// It has no `Debug`, because the environment holds secrets.
#[derive(Clone, Default)]
pub struct ExtractContext {
    /// What `~` stands for.
    pub home: Option<PathBuf>,
    /// The guard's own folder, which no call may change.
    pub state_dir: Option<PathBuf>,
    pub env: BTreeMap<String, String>,
    pub deadline: Option<Deadline>,
    /// The dbt projects read so far. Clones share them, and do not see later changes on disk.
    pub dbt: hedgerow_dbt::Projects,
    /// Saved files that are each read whole in the same pass, so that no other need lead to them.
    pub read_apart: Arc<HashSet<PathBuf>>,
    pub clients: Arc<hedgerow_clients::Clients>,
    /// The id of the client that the session works for.
    pub client: Option<String>,
    /// Without it, every folder is taken to be in one.
    pub is_in_workspace: Option<Arc<FolderTest>>,
    /// The list of clients could not be read, so any folder may be one's.
    pub has_broken_clients: bool,
    /// Those that earlier calls of the session opened.
    pub tunnels: Vec<hedgerow_model::Tunnel>,
}

impl ExtractContext {
    pub(crate) fn minds_files(&self) -> bool {
        self.has_broken_clients || !self.clients.clients.is_empty()
    }

    /// This process's home folder and environment, with no deadline.
    pub fn of_process(state_dir: impl Into<Option<PathBuf>>) -> Self {
        let variables = std::env::vars_os();
        let env = variables
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        // Windows ignores the letter case of names, and spells one of them `Path`.
        let env = env.flat_map(|it| {
            cfg!(windows).then(|| (it.0.to_uppercase(), it.1.clone())).into_iter().chain([it])
        });
        Self {
            home: std::env::home_dir(),
            state_dir: state_dir.into(),
            env: env.collect(),
            ..Self::default()
        }
    }
}
