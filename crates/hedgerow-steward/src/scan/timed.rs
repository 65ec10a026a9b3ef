//! A bound on how long a catalog is waited for.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use hedgerow_model::{Asset, Dataset, Inventory, InventoryItem, Lookup, LookupError, Unknown, Urn};

/// Asks on another thread, so that the bound holds even while a server hangs.
pub struct Timed<I> {
    inner: Arc<I>,
    started: Instant,
    allowed: Duration,
}

impl<I: Inventory + Send + Sync + 'static> Timed<I> {
    /// The time runs from now.
    pub fn new(inner: I, allowed: Duration) -> Self {
        Self { inner: Arc::new(inner), started: Instant::now(), allowed }
    }

    fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce(&I, SyncSender<T>) + Send + 'static,
    ) -> Result<Receiver<T>, LookupError> {
        self.time_left()?;
        let (inner, (sender, receiver)) = (Arc::clone(&self.inner), mpsc::sync_channel(64));
        std::thread::Builder::new()
            .spawn(move || work(&inner, sender))
            .map_err(LookupError::new)?;
        Ok(receiver)
    }

    fn next<T>(&self, receiver: &Receiver<T>) -> Result<T, LookupError> {
        receiver.recv_timeout(self.time_left()?).map_err(|error| match error {
            RecvTimeoutError::Timeout => self.too_late(),
            RecvTimeoutError::Disconnected => LookupError::new("reading the catalog broke off"),
        })
    }

    fn time_left(&self) -> Result<Duration, LookupError> {
        let left = self.allowed.checked_sub(self.started.elapsed());
        left.filter(|left| !left.is_zero()).ok_or_else(|| self.too_late())
    }

    fn too_late(&self) -> LookupError {
        LookupError::new(format!("the time limit of {:?} ran out", self.allowed))
    }

    fn ask<T: Send + 'static>(&self, urn: &Urn, question: fn(&I, &Urn) -> Lookup<T>) -> Lookup<T> {
        let urn = urn.clone();
        // Sending fails only once nobody waits for the answer.
        let receiver = self.start(move |inner, sender| drop(sender.send(question(inner, &urn))));
        receiver.and_then(|receiver| self.next(&receiver)).unwrap_or_else(Lookup::Failed)
    }
}

impl<I: Inventory + Send + Sync + 'static> Inventory for Timed<I> {
    fn survey(&self, visit: &mut dyn FnMut(InventoryItem)) {
        let receiver = self.start(|inner, sender| {
            inner.survey(&mut |item| drop(sender.send(Some(item))));
            drop(sender.send(None));
        });
        let outcome = receiver.and_then(|receiver| {
            while let Some(item) = self.next(&receiver)? {
                visit(item);
            }
            Ok(())
        });
        if let Err(cause) = outcome {
            let what = "the rest of the catalog".to_owned();
            visit(InventoryItem::Unknown(Unknown { urn: None, what, cause: cause.to_string() }));
        }
    }

    fn dataset(&self, urn: &Urn) -> Lookup<Dataset> {
        self.ask(urn, I::dataset)
    }

    fn entity(&self, urn: &Urn) -> Lookup<Asset> {
        self.ask(urn, I::entity)
    }
}
