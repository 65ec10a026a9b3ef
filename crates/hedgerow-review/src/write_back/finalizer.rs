//! Chooses the sessions to write, and keeps the outbox in step with each attempt.

use std::collections::BTreeMap;

use hedgerow_audit::{Revision, Trail};
use hedgerow_catalog::Catalog;
use hedgerow_datahub::{Client, ErrorKind, ServerError};
use hedgerow_model::Mode;
use hedgerow_policy::{Policy, WriteBack};
use hedgerow_workspace::{Settings, Workspace};
use jiff::Timestamp;

use super::outbox::Outbox;
use super::publish::publish;
use super::review::Review;
use super::{PendingWrite, WriteBackError, Written};

/// Writes one workspace's sessions to that workspace's server.
pub struct Finalizer {
    root: String,
    policy: Policy,
    client: Client,
    outbox: Outbox,
    trail: Option<Trail>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sessions<'a> {
    /// This session, even if it was written before.
    Session(&'a str),
    /// Every session with something unwritten, and all of the outbox.
    Unwritten,
    /// What may be written without a person asking: the entries of the outbox that are due.
    Due,
}

#[derive(Debug)]
pub struct Finalized {
    /// `None` for an entry of the outbox that cannot be read.
    pub session_id: Option<String>,
    pub result: Result<Written, WriteBackError>,
}

impl Finalizer {
    /// Fails if this workspace is to write nothing, or has no one server to write to.
    pub fn new(settings: &Settings, workspace: &Workspace) -> Result<Self, WriteBackError> {
        let policy = workspace.policy()?;
        if policy.write_back == WriteBack::Off {
            return Err(WriteBackError::Off);
        }
        Ok(Self {
            root: workspace.root.to_string_lossy().into_owned(),
            policy,
            client: settings.client(Some(workspace)).map_err(Box::new)?,
            outbox: Outbox::new(&settings.home),
            trail: Trail::open_existing(settings.home.audit_path())?,
        })
    }

    pub fn server(&self) -> &str {
        self.client.url()
    }

    /// Puts a session that has paused into the outbox if it has something new, without contacting
    /// the server. Returns whether [`Sessions::Due`] now has work.
    pub fn enqueue(&self, session_id: &str) -> Result<bool, WriteBackError> {
        if self.policy.mode == Mode::Audit {
            return Ok(false);
        }
        for entry in self.unwritten(Some(session_id))? {
            self.outbox.add(&entry)?;
        }
        Ok(!self.due()?.is_empty())
    }

    pub fn run(&self, scope: Sessions<'_>) -> Result<Vec<Finalized>, WriteBackError> {
        let _turn = self.outbox.lock(self.server())?;
        let mut results = Vec::new();
        let entries = match scope {
            Sessions::Session(id) => vec![self.entry(id)],
            Sessions::Due if self.policy.mode == Mode::Audit => Vec::new(),
            Sessions::Due => self.due()?,
            Sessions::Unwritten => self.outstanding(&mut results)?,
        };
        let mut outage = None;
        for entry in entries {
            let result = self.finalize(&entry, &mut outage);
            let is_ours = !matches!(result, Err(WriteBackError::JudgedElsewhere));
            if is_ours || scope != Sessions::Unwritten {
                results.push(Finalized { session_id: Some(entry.session_id), result });
            }
        }
        Ok(results)
    }

    /// Adds to `failures` each entry of the outbox that cannot be attempted.
    fn outstanding(
        &self,
        failures: &mut Vec<Finalized>,
    ) -> Result<Vec<PendingWrite>, WriteBackError> {
        let mut entries = self.unwritten(None)?;
        for stored in self.outbox.entries()? {
            match stored {
                Ok(entry) if self.is_ours(&entry) => entries.push(entry),
                Ok(entry) if entry.workspace_root == self.root && entry.server != self.server() => {
                    let file = self.outbox.path(&entry).display().to_string();
                    let result = Err(WriteBackError::MeantElsewhere { server: entry.server, file });
                    failures.push(Finalized { session_id: Some(entry.session_id), result });
                }
                Ok(_) => {}
                Err(error) => {
                    failures.push(Finalized { session_id: None, result: Err(error.into()) });
                }
            }
        }
        entries.sort_by(|a, b| a.session_id.cmp(&b.session_id));
        entries.dedup_by(|a, b| a.session_id == b.session_id);
        Ok(entries)
    }

    /// An entry that cannot be read is never due. `finalize` and `doctor` report it.
    fn due(&self) -> Result<Vec<PendingWrite>, WriteBackError> {
        let (entries, now) = (self.outbox.entries()?, Timestamp::now());
        Ok(entries.into_iter().flatten().filter(|it| self.is_ours(it) && it.is_due(now)).collect())
    }

    fn is_ours(&self, entry: &PendingWrite) -> bool {
        entry.workspace_id == self.policy.workspace_id && entry.server == self.server()
    }

    /// The sessions that have got further than this server was seen to hold.
    fn unwritten(&self, session_id: Option<&str>) -> Result<Vec<PendingWrite>, WriteBackError> {
        let Some(trail) = &self.trail else { return Ok(Vec::new()) };
        let (identity, mut sessions) = (self.policy.identity(), BTreeMap::<_, Revision>::new());
        for activity in trail.activity(session_id)? {
            if activity.is_in(&identity) {
                let revision = sessions.entry(activity.session_id).or_default();
                *revision = revision.merge(activity.revision);
            }
        }
        let mut entries = Vec::new();
        for (session_id, revision) in sessions {
            let entry = self.entry(&session_id);
            if self.outbox.written(&entry)? < Some(revision) {
                entries.push(entry);
            }
        }
        Ok(entries)
    }

    fn entry(&self, session_id: &str) -> PendingWrite {
        PendingWrite {
            workspace_id: self.policy.workspace_id.clone(),
            workspace_root: self.root.clone(),
            session_id: session_id.to_owned(),
            server: self.server().to_owned(),
            ..PendingWrite::default()
        }
    }

    /// After an `outage`, the remaining sessions fail with it instead of each waiting again.
    fn finalize(
        &self,
        entry: &PendingWrite,
        outage: &mut Option<ServerError>,
    ) -> Result<Written, WriteBackError> {
        let session_id = &entry.session_id;
        loop {
            let mut review = self.review(entry)?;
            let entry = self.outbox.add(entry)?;
            let result = match outage {
                Some(error) => Err(error.clone().into()),
                None => {
                    let filled = review.fill_gaps(&Catalog::uncached(self.client.clone()));
                    // What is known is written, and the session stays in the outbox for the rest.
                    publish(&self.client, &self.policy, session_id, &review)
                        .and_then(|written| Ok(filled.map(|()| written)?))
                }
            };
            let error = match result {
                Ok(written) => {
                    self.outbox.settle(&entry, review.revision)?;
                    // A hook that came meanwhile found the entry still there, and relies on it.
                    if self.unwritten(Some(session_id))?.is_empty() {
                        return Ok(written);
                    }
                    continue;
                }
                Err(error) => error,
            };
            if let WriteBackError::Server(error) = &error
                && matches!(error.kind, ErrorKind::Unreachable | ErrorKind::Timeout)
            {
                *outage = Some(error.clone());
            }
            self.outbox.save(&PendingWrite {
                attempts: entry.attempts.saturating_add(1),
                parked: error.parks(),
                last_error: Some(error.to_string()),
                last_attempt: Some(Timestamp::now()),
                ..entry
            })?;
            return Err(error);
        }
    }

    /// A session with nothing for this server, perhaps after `audit prune`, leaves the outbox.
    fn review(&self, entry: &PendingWrite) -> Result<Review, WriteBackError> {
        let calls = match &self.trail {
            Some(trail) => trail.session(&self.policy.identity(), &entry.session_id)?,
            None => Vec::new(),
        };
        let nothing = if calls.is_empty() {
            WriteBackError::UnknownSession(entry.session_id.clone())
        } else {
            WriteBackError::JudgedElsewhere
        };
        match Review::for_server(calls, self.server()) {
            Some(review) => Ok(review),
            None => Err(self.outbox.remove(entry).map_or_else(Into::into, |()| nothing)),
        }
    }
}
