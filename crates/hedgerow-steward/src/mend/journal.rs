//! The append-only account of every round on one catalog: one JSON object to a line.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use hedgerow_disk::json::{FileError, unless_missing};
use hedgerow_model::{Editor, Urn};
use hedgerow_workspace::Home;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::proposer::new_value;
use super::record::Record;
use super::step::{Change, Outcome, Step};
use super::{MendError, gate};
use crate::{Kind, Span};

/// Version 2 adds the changes to a container, to several columns, and that create an entity.
const VERSION: u32 = 2;
const FILE: &str = "journal.jsonl";

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    round: String,
    at: Timestamp,
    #[serde(flatten)]
    event: Event,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(super) enum Event {
    Began {
        catalog: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        limits: Vec<String>,
    },
    /// Replaces an earlier line about the same step.
    Step {
        step: Box<Step>,
    },
    Ended,
    /// The round's files hold everything above.
    Recorded,
}

/// What the lines add up to.
#[derive(Default)]
struct Rounds {
    records: Vec<Record>,
    positions: HashMap<String, usize>,
    unrecorded: HashSet<String>,
}

/// The journal, held against every other round until it is dropped.
pub struct Journal {
    file: File,
    dir: PathBuf,
    /// Where the last whole line ends.
    length: u64,
    rounds: Rounds,
}

/// What [`Journal::settle`] did for one earlier round.
pub struct Settlement {
    /// The writes that had no outcome. One that still cannot be read back stays unverified.
    pub steps: Vec<Step>,
    pub record: Record,
}

impl Journal {
    pub fn open(state_dir: &Path) -> Result<Self, MendError> {
        let path = state_dir.join(FILE);
        let failed = FileError::at(&path);
        Home::at(state_dir).create().map_err(&failed)?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.read(true).write(true).create(true).open(&path).map_err(&failed)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(MendError::Busy),
            Err(TryLockError::Error(cause)) => return Err(failed(cause).into()),
        }
        // A new file's name must outlast a power cut too.
        #[cfg(unix)]
        File::open(state_dir).and_then(|dir| dir.sync_all()).map_err(&failed)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(&failed)?;
        let (rounds, length) = Rounds::parse(&bytes, &path)?;
        Ok(Self { file, dir: state_dir.to_owned(), length, rounds })
    }

    /// Reads back each write that has no outcome, and completes the records that lack something.
    pub fn settle(&mut self, editor: &dyn Editor) -> Result<Vec<Settlement>, MendError> {
        let is_open = |step: &&Step| step.outcome == Outcome::Unverified;
        let unfinished: Vec<Record> = (self.rounds.records.iter())
            .filter(|record| {
                self.rounds.unrecorded.contains(&record.round)
                    || record.steps.iter().any(|step| is_open(&step))
            })
            .cloned()
            .collect();
        let mut settlements = Vec::new();
        for record in unfinished {
            let mut steps: Vec<Step> = record.steps.iter().filter(is_open).cloned().collect();
            for step in &mut steps {
                let Some(change) = step.change.clone() else { continue };
                let ending = gate::verify(editor, &change, step, None);
                step.conclude(ending);
                if step.read_back.is_some() {
                    step.settled_at = Some(Timestamp::now());
                    self.add_step(&record.round, step)?;
                }
            }
            settlements.push(Settlement { steps, record: self.publish(&record.round)? });
        }
        Ok(settlements)
    }

    /// The repair that `id` names: its own id, or that of the finding that it repaired.
    pub fn repair(&self, id: &str) -> Result<Step, MendError> {
        let is_named = |step: &&Step| step.id == id || step.closes().any(|it| it == id);
        if let Some(step) = self.rounds.standing().into_iter().find(is_named) {
            return Ok(step.clone());
        }
        let why = match self.rounds.steps().rfind(is_named) {
            None => "no change to this catalog, and no repaired finding, has that id".to_owned(),
            Some(step) if step.outcome != Outcome::Verified => {
                format!("it is not a verified change, but ended as \"{}\"", step.outcome)
            }
            Some(step) if step.id == id && step.undoes.is_some() => "it is itself an undo".into(),
            Some(_) => "it was already undone, or a later repair replaced it".to_owned(),
        };
        Err(MendError::CannotUndo { id: id.to_owned(), why })
    }

    /// An attempt to propose what this step would: one that the server took, if there is such.
    pub(super) fn earlier_proposal(&self, step: &Step) -> Option<&Step> {
        let is_same = |other: &&Step| {
            matches!(other.outcome, Outcome::Proposed | Outcome::Unconfirmed)
                && other.finding.id == step.finding.id
                && other.change.as_ref().map(new_value) == step.change.as_ref().map(new_value)
        };
        let attempts = self.rounds.steps().filter(is_same);
        attempts.max_by_key(|it| (it.outcome == Outcome::Proposed, it.acknowledgement.is_some()))
    }

    /// How many repairs that stand have added this value.
    pub(super) fn uses_of(&self, value: &Urn) -> usize {
        let changes = self.rounds.standing().into_iter().filter_map(|it| it.change.as_ref());
        changes.filter(|it| it.added().iter().any(|added| added == value.as_str())).count()
    }

    pub(super) fn round_count(&self) -> usize {
        self.rounds.records.len()
    }

    pub(super) fn add_step(&mut self, round: &str, step: &Step) -> Result<(), MendError> {
        self.append(round, Event::Step { step: Box::new(step.clone()) })
    }

    /// Returns once the line is on disk.
    pub(super) fn append(&mut self, round: &str, event: Event) -> Result<(), MendError> {
        let mut span = Span::start("hedgerow.audit");
        span.word("hedgerow.store", "journal");
        if let Event::Step { step } = &event {
            span.finding(&step.finding);
            span.outcome(step.outcome);
        }
        let line = Line { version: VERSION, round: round.to_owned(), at: Timestamp::now(), event };
        let mut write = || -> io::Result<()> {
            // Nothing relied on a torn line, and left there it would spoil this one.
            if self.file.metadata()?.len() > self.length {
                self.file.set_len(self.length)?;
            }
            // On Windows, a file that is open for appending cannot be cut short.
            self.file.seek(SeekFrom::Start(self.length))?;
            let text = serde_json::to_string(&line)? + "\n";
            self.file.write_all(text.as_bytes())?;
            self.file.sync_data()?;
            self.length += text.len() as u64;
            Ok(())
        };
        let written = write().inspect_err(|_| span.fail("the journal could not be written"));
        written.map_err(|cause| MendError::Unjournalled { path: self.dir.join(FILE), cause })?;
        self.rounds.apply(line, &self.dir);
        Ok(())
    }

    /// Writes a round's files from what the journal holds.
    pub(super) fn publish(&mut self, round: &str) -> Result<Record, MendError> {
        let missing = || FileError::at(&self.dir)(io::Error::from(ErrorKind::NotFound));
        let record = self.rounds.get(round).cloned().ok_or_else(missing)?;
        let mut span = Span::start("hedgerow.audit");
        span.word("hedgerow.store", "record");
        span.count("hedgerow.steps", record.steps.len());
        record.save().inspect_err(|_| span.fail("the record could not be written"))?;
        if self.rounds.unrecorded.contains(round) {
            self.append(round, Event::Recorded)?;
        }
        Ok(record)
    }
}

/// The ids of the findings that we repaired and did not undo. It takes no lock.
pub fn fixed_ids(state_dir: &Path) -> Result<Vec<String>, MendError> {
    Ok(read(state_dir)?.standing().into_iter().flat_map(Step::closes).cloned().collect())
}

/// Every step of every round, oldest first, less proposals, which are no repairs. It takes no lock.
pub fn journalled_steps(state_dir: &Path) -> Result<Vec<Step>, MendError> {
    let steps = read(state_dir)?.records.into_iter().flat_map(|record| record.steps);
    Ok(steps.filter(|step| step.proposal.is_none()).collect())
}

/// The tags and terms that a person has approved as marks of personal data, in repairs that stand.
pub(crate) fn approved_labels(state_dir: &Path) -> Result<Vec<Urn>, MendError> {
    let rounds = read(state_dir)?;
    let repairs = rounds.standing().into_iter().filter(|it| it.finding.kind == Kind::PiiUntagged);
    let added = repairs
        .filter(|it| !it.creates())
        .filter_map(|step| step.change.as_ref())
        .flat_map(Change::added);
    Ok(added.filter_map(|value| value.parse().ok()).collect())
}

fn read(state_dir: &Path) -> Result<Rounds, MendError> {
    let path = state_dir.join(FILE);
    let bytes = unless_missing(fs::read(&path)).map_err(FileError::at(&path))?.unwrap_or_default();
    Ok(Rounds::parse(&bytes, &path)?.0)
}

impl Rounds {
    /// Also gives the length of the whole lines.
    fn parse(bytes: &[u8], path: &Path) -> Result<(Self, u64), MendError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let (mut rounds, mut length) = (Self::default(), 0);
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').filter(|it| it.ends_with(b"\n"));
        for (line, text) in (1..).zip(lines) {
            let damaged = |cause| MendError::Damaged { path: path.to_owned(), line, cause };
            let Versioned { version } = serde_json::from_slice(text).map_err(damaged)?;
            if version > VERSION {
                return Err(MendError::Newer { path: path.to_owned(), version });
            }
            let dir = path.parent().unwrap_or(path);
            rounds.apply(serde_json::from_slice(text).map_err(damaged)?, dir);
            length += text.len() as u64;
        }
        Ok((rounds, length))
    }

    fn apply(&mut self, Line { round, at, event, .. }: Line, dir: &Path) {
        let position = *self.positions.entry(round.clone()).or_insert_with(|| {
            self.records.push(Record::new(&round, at, dir));
            self.records.len() - 1
        });
        let Some(record) = self.records.get_mut(position) else { return };
        match event {
            Event::Began { catalog, limits } => (record.catalog, record.limits) = (catalog, limits),
            Event::Step { step } => record.put(*step),
            Event::Ended => record.ended_at = Some(at),
            Event::Recorded => {
                self.unrecorded.remove(&round);
                return;
            }
        }
        self.unrecorded.insert(round);
    }

    fn get(&self, round: &str) -> Option<&Record> {
        self.records.get(*self.positions.get(round)?)
    }

    fn steps(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.records.iter().flat_map(|record| &record.steps)
    }

    /// The last verified step for each finding and entity, unless that is an undo.
    fn standing(&self) -> Vec<&Step> {
        let mut seen = HashSet::new();
        let verified = self.steps().rev().filter(|step| step.outcome == Outcome::Verified);
        verified
            .filter(|step| {
                seen.insert(((!step.creates()).then_some(&step.finding.id), step.target()))
                    && step.undoes.is_none()
            })
            .collect()
    }
}
