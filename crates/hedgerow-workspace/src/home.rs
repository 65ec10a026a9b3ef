//! The folder that holds hedgerow's own state.

use std::io;
use std::path::{Path, PathBuf};

use hedgerow_datahub::Client;
use hedgerow_model::digest;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    dir: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no folder to keep hedgerow's state in: set HEDGEROW_HOME")]
pub struct NoHome;

impl Home {
    /// `$HEDGEROW_HOME`, else `hedgerow` in the platform's data folder.
    pub fn from_env() -> Result<Self, NoHome> {
        let chosen = std::env::var_os("HEDGEROW_HOME").filter(|dir| !dir.is_empty());
        let platform = || Some(dirs::data_local_dir()?.join("hedgerow"));
        let dir = chosen.map(PathBuf::from).or_else(platform).ok_or(NoHome)?;
        std::path::absolute(dir).map(Self::at).map_err(|_| NoHome)
    }

    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Makes the folder if need be, readable by the user alone.
    pub fn create(&self) -> io::Result<()> {
        hedgerow_disk::create_private_dir(&self.dir)
    }

    pub fn audit_path(&self) -> PathBuf {
        self.dir.join("audit.db")
    }

    /// The user's own settings, which hedgerow reads and never writes.
    pub fn settings_path(&self) -> PathBuf {
        self.dir.join("settings.yaml")
    }

    /// Whose folders and connections are whose.
    pub fn clients_path(&self) -> PathBuf {
        self.dir.join("clients.yaml")
    }

    pub fn clients_cache_path(&self) -> PathBuf {
        self.dir.join("cache").join("clients.json")
    }

    /// The cached evidence and the mirror of one server.
    pub fn cache_dir(&self, client: &Client) -> PathBuf {
        self.dir.join("cache").join(client.cache_key())
    }

    /// The embedded catalog.
    pub fn catalog_path(&self) -> PathBuf {
        self.dir.join("catalog.db")
    }

    /// Each list of metadata files has its own index, so that workspaces never see each other's.
    pub(crate) fn index_path(&self, files: &[PathBuf]) -> PathBuf {
        let names = files.iter().flat_map(|file| [file.as_os_str().as_encoded_bytes(), &[0]]);
        self.dir.join(format!("index-{}.db", digest::short(Vec::from_iter(names).concat(), 24)))
    }
}
