//! What one call of an agent's session means for its later ones.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hedgerow_disk::{FileError, json};
use hedgerow_model::{Tunnel, digest};
use hedgerow_workspace::{Home, Settings, Workspace};
use serde::{Deserialize, Serialize};

const FOLDER: &str = "session-clients";
const VERSION: u32 = 1;
const KEPT_FOR: std::time::Duration = std::time::Duration::from_secs(30 * 24 * 3_600);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SessionState {
    /// For a session that began outside every workspace, the first client that it touched.
    pub client: Option<String>,
    pub tunnels: Vec<Tunnel>,
}

/// The same, kept in memory alone. Clones share it.
#[derive(Clone, Default)]
pub struct PastSession(Arc<Mutex<SessionState>>);

impl PastSession {
    pub(crate) fn state(&self) -> MutexGuard<'_, SessionState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SessionState {
    pub(crate) fn read(home: &Home, session_id: &str) -> Result<Self, FileError> {
        Ok(json::read(&path(home, session_id), VERSION)?.unwrap_or_default())
    }

    pub(crate) fn save(&self, home: &Home, session_id: &str) -> Result<(), FileError> {
        json::write(&path(home, session_id), &json::Versioned { version: VERSION, body: self })?;
        let age = |file: &PathBuf| file.metadata().ok()?.modified().ok()?.elapsed().ok();
        json::list(&home.dir().join(FOLDER))?
            .iter()
            .filter(|it| age(it) > Some(KEPT_FOR))
            .try_for_each(|it| json::remove(it))
    }
}

/// For a session that began outside every workspace, that of the client which it has come to belong to.
pub fn workspace_of_session(
    settings: &Settings,
    session_id: &str,
) -> Result<Option<Workspace>, FileError> {
    Ok(SessionState::read(&settings.home, session_id)?
        .client
        .and_then(|id| settings.workspace_of(&id)))
}

fn path(home: &Home, session_id: &str) -> PathBuf {
    home.dir().join(FOLDER).join(format!("{}.json", digest::short(session_id, 32)))
}
