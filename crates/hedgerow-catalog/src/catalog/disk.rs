//! A catalog on disk: opening it, and keeping it open for the length of one call.

use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;
use std::{fmt, slice};

use hedgerow_model::LookupError;

use super::{Backend, Catalog};
use crate::graph::Graph;
use crate::store::{self, Snapshot};
use crate::{ImportError, Limits, Progress, StoreError};

#[derive(Clone, Debug)]
pub(super) enum Disk {
    Embedded { store: PathBuf },
    Files { files: Vec<PathBuf>, index: PathBuf },
    Fixture { file: PathBuf, index: PathBuf },
}

/// The open store, and the entities that have been read from it.
#[derive(Clone, Default)]
pub(super) struct OpenStore(Arc<Mutex<Option<(Snapshot, Graph)>>>);

impl fmt::Debug for OpenStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("OpenStore")
    }
}

impl Catalog {
    /// On disk, every question will see the catalog as the first one did, and nothing is read
    /// twice. For the length of one call only, since later changes go unseen.
    pub fn pinned(self) -> Self {
        Self { pin: Some(self.pin.unwrap_or_default()), ..self }
    }

    /// Whether this is the embedded catalog, and something has been imported into it.
    pub fn has_imports(&self) -> Result<bool, StoreError> {
        let Backend::Disk(Disk::Embedded { store }) = &self.backend else { return Ok(false) };
        let Some(snapshot) = Snapshot::open_if_filled(store)? else { return Ok(false) };
        if let Some(OpenStore(pin)) = &self.pin {
            let mut held = pin.lock().unwrap_or_else(PoisonError::into_inner);
            held.get_or_insert((snapshot, Graph::default()));
        }
        Ok(true)
    }

    pub(super) fn on_disk<T>(
        &self,
        disk: &Disk,
        work: impl FnOnce(&Snapshot, &mut Graph) -> Result<T, LookupError>,
    ) -> Result<T, LookupError> {
        let OpenStore(pin) = self.pin.clone().unwrap_or_default();
        let mut held = pin.lock().unwrap_or_else(PoisonError::into_inner);
        let (snapshot, graph) = match &mut *held {
            Some(open) => open,
            closed => closed.insert((disk.open(self.limits)?, Graph::default())),
        };
        work(snapshot, graph)
    }
}

impl Disk {
    pub(super) fn indexed(
        &self,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Snapshot, ImportError> {
        match self {
            Self::Embedded { store } => Ok(Snapshot::open(store)?),
            Self::Files { files, index } => store::indexed(files, index, progress),
            Self::Fixture { file, index } => store::indexed_fixture(file, index, progress),
        }
    }

    /// Indexing that misses the deadline is left running, and keeps nothing if the process ends.
    pub(super) fn open(&self, limits: Option<Limits>) -> Result<Snapshot, LookupError> {
        let (limits, files, index) = match (limits, self) {
            (Some(limits), Self::Files { files, index }) => (limits, files.as_slice(), index),
            (Some(limits), Self::Fixture { file, index }) => (limits, slice::from_ref(file), index),
            _ => return self.indexed(&mut |_| {}).map_err(LookupError::new),
        };
        if let Some(snapshot) = store::current_index(files, index).map_err(LookupError::new)? {
            return Ok(snapshot);
        }
        let ((sender, receiver), disk) = (sync_channel(1), self.clone());
        let index = move || sender.send(disk.indexed(&mut |_| {})).is_ok();
        std::thread::Builder::new().spawn(index).map_err(LookupError::new)?;
        match receiver.recv_timeout(limits.deadline.saturating_duration_since(Instant::now())) {
            Ok(indexed) => indexed.map_err(LookupError::new),
            Err(RecvTimeoutError::Timeout) => Err(LookupError::unindexed()),
            Err(RecvTimeoutError::Disconnected) => {
                Err(LookupError::new("the indexing of the catalog's files crashed"))
            }
        }
    }
}
