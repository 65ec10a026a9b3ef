//! Sessions that wait to be written, and how far each was written before.
//!
//! Each is one small file, replaced atomically. A file names a session and a server, and holds
//! neither a token nor what is to be written, which is read from the trail at each attempt.

use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;

use hedgerow_audit::{Revision, Trail};
use hedgerow_disk::json::{self, FileError, Versioned};
use hedgerow_workspace::Home;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{WriteBackError, digest};

const FORMAT: u32 = 1;

/// A blip is retried at the very next event. After this many failures the waits begin, and double.
const PROMPT_ATTEMPTS: u32 = 3;
const FIRST_WAIT: SignedDuration = SignedDuration::from_secs(30);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(1);

/// A session whose record has not reached its server yet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingWrite {
    pub workspace_id: String,
    pub workspace_root: String,
    pub session_id: String,
    /// The address of the only server that it may be written to.
    pub server: String,
    pub attempts: u32,
    /// The server refused it with a 403, so only `finalize` tries again.
    pub parked: bool,
    pub last_error: Option<String>,
    pub last_attempt: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    session_id: String,
    #[serde(flatten)]
    revision: Revision,
}

pub(super) struct Outbox {
    waiting: PathBuf,
    written: PathBuf,
}

/// Everything in the outbox, for every workspace and server.
pub fn pending_write_backs(home: &Home) -> Result<Vec<PendingWrite>, FileError> {
    Outbox::new(home).entries()?.into_iter().collect()
}

/// Removes the receipt of each session that has left the trail. Any other must stay, or its session
/// would be written again.
pub fn prune_receipts(home: &Home, trail: &Trail) -> Result<(), WriteBackError> {
    // Listed first, so that a session which begins meanwhile has no receipt among them.
    let paths = json::list(&Outbox::new(home).written)?;
    if paths.is_empty() {
        return Ok(());
    }
    let kept: HashSet<String> = trail.activity(None)?.into_iter().map(|it| it.session_id).collect();
    for path in paths {
        // One that is damaged or newer is left for `finalize` to report.
        if matches!(json::read(&path, FORMAT), Ok(Some(Receipt { session_id, .. })) if !kept.contains(&session_id))
        {
            json::remove(&path)?;
        }
    }
    Ok(())
}

impl PendingWrite {
    pub(super) fn is_due(&self, now: Timestamp) -> bool {
        let wait = self.attempts.checked_sub(PROMPT_ATTEMPTS).map(|doublings| {
            FIRST_WAIT.saturating_mul(2_i32.saturating_pow(doublings)).min(LONGEST_WAIT)
        });
        // A clock that was set back must not hold an entry for longer.
        let waits = |(wait, then)| now.duration_since(then).abs() < wait;
        !self.parked && !wait.zip(self.last_attempt).is_some_and(waits)
    }

    fn file_name(&self) -> String {
        digest(&[&self.server, &self.workspace_id, &self.session_id]) + ".json"
    }
}

impl Outbox {
    pub(super) fn new(home: &Home) -> Self {
        let dir = home.dir();
        Self { waiting: dir.join("outbox"), written: dir.join("written") }
    }

    /// An entry that cannot be read is an error in its place, and does not hold up the others.
    pub(super) fn entries(&self) -> Result<Vec<Result<PendingWrite, FileError>>, FileError> {
        Ok(json::list(&self.waiting)?
            .iter()
            .filter_map(|path| json::read(path, FORMAT).transpose())
            .collect())
    }

    pub(super) fn path(&self, entry: &PendingWrite) -> PathBuf {
        self.waiting.join(entry.file_name())
    }

    /// Adds the entry unless it is there, and returns it as stored, with its earlier attempts.
    pub(super) fn add(&self, entry: &PendingWrite) -> Result<PendingWrite, FileError> {
        match json::read(&self.path(entry), FORMAT)? {
            Some(stored) => Ok(stored),
            None => self.save(entry).map(|()| entry.clone()),
        }
    }

    pub(super) fn save(&self, entry: &PendingWrite) -> Result<(), FileError> {
        json::write(&self.path(entry), &Versioned { version: FORMAT, body: entry })
    }

    pub(super) fn remove(&self, entry: &PendingWrite) -> Result<(), FileError> {
        json::remove(&self.path(entry))
    }

    /// How much of this session its server was seen to hold.
    pub(super) fn written(&self, entry: &PendingWrite) -> Result<Option<Revision>, FileError> {
        Ok(json::read::<Receipt>(&self.written.join(entry.file_name()), FORMAT)?
            .map(|it| it.revision))
    }

    pub(super) fn settle(&self, entry: &PendingWrite, written: Revision) -> Result<(), FileError> {
        let body = Receipt { session_id: entry.session_id.clone(), revision: written };
        json::write(&self.written.join(entry.file_name()), &Versioned { version: FORMAT, body })?;
        self.remove(entry)
    }

    /// Waits for its turn to write to this server. The turn ends with the file, or the process.
    pub(super) fn lock(&self, server: &str) -> Result<File, FileError> {
        json::lock(&self.waiting.join(digest(&[server])))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn entry(server: &str) -> PendingWrite {
        PendingWrite {
            workspace_id: "acme".into(),
            workspace_root: "/acme".into(),
            session_id: "../session".into(),
            server: server.into(),
            attempts: 0,
            parked: false,
            last_error: None,
            last_attempt: None,
        }
    }

    #[test]
    fn an_entry_keeps_its_attempts_until_it_is_settled_for_its_own_server() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().join("state"));
        assert_eq!(pending_write_backs(&home).unwrap(), []);
        assert!(!home.dir().exists());

        let outbox = Outbox::new(&home);
        let parked = PendingWrite { attempts: 1, parked: true, ..entry("a") };
        outbox.save(&parked).unwrap();
        assert_eq!(outbox.add(&entry("a")).unwrap(), parked);
        assert_eq!(outbox.add(&entry("b")).unwrap(), entry("b"));

        let revision = Revision { latest_ms: 5, events: 2 };
        outbox.settle(&entry("b"), revision).unwrap();
        assert_eq!(pending_write_backs(&home).unwrap(), [parked]);
        assert_eq!(outbox.written(&entry("a")).unwrap(), None);
        assert_eq!(outbox.written(&entry("b")).unwrap(), Some(revision));
    }

    #[test]
    fn a_newer_or_damaged_entry_is_refused_untouched_and_holds_up_no_other() {
        for (text, complaint) in [(r#"{"version":2}"#, "newer hedgerow"), ("{", "damaged")] {
            let folder = tempfile::tempdir().unwrap();
            let outbox = Outbox::new(&Home::at(folder.path()));
            outbox.add(&entry("b")).unwrap();
            let path = outbox.path(&entry("a"));
            fs::write(&path, text).unwrap();
            assert!(outbox.add(&entry("a")).unwrap_err().to_string().contains(complaint));
            assert_eq!(fs::read_to_string(path).unwrap(), text);
            assert_eq!(outbox.entries().unwrap().iter().flatten().count(), 1);
        }
    }

    #[test]
    fn retries_back_off_and_a_parked_entry_is_never_due() {
        let then = Timestamp::from_second(1_000_000).unwrap();
        for (attempts, parked, seconds_later, due) in [
            (2, false, 0, true),
            (3, false, 29, false),
            (3, false, 30, true),
            (5, false, 119, false),
            (500, false, 3_599, false),
            (500, false, 3_600, true),
            (3, false, -86_400, true),
            (1, true, 86_400, false),
        ] {
            let entry = PendingWrite { attempts, parked, last_attempt: Some(then), ..entry("a") };
            let now = then + SignedDuration::from_secs(seconds_later);
            assert_eq!(entry.is_due(now), due, "{attempts} attempts, {seconds_later} s later");
        }
    }
}
