//! A catalog in memory, and a person who follows a script.

mod cloud;
mod gate;
mod proposals;
mod tools;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::rc::Rc;

use hedgerow_model::{
    Asset, Column, Dataset, Editor, Inventory, InventoryItem, Lookup, LookupError, Slot, SlotState,
    Urn, WriteError,
};
use hedgerow_workspace::{Home, Settings};
use tempfile::TempDir;

use super::{Answer, Choices, Journal, Person, Question, Round, Step};
use crate::{Finding, Kind, Severity, Steward};

const ANA: &str = "urn:li:corpuser:ana";
const BO: &str = "urn:li:corpuser:bo";

fn urn(text: &str) -> Urn {
    Urn::parse(text).unwrap()
}

fn table(name: &str) -> Urn {
    Urn::for_dataset("hive", name, "PROD").unwrap()
}

#[derive(Default)]
struct Memory {
    entities: RefCell<BTreeMap<Urn, Dataset>>,
    /// The one slot that every read and write is about.
    values: RefCell<Vec<String>>,
    version: Cell<u32>,
    writes: Cell<usize>,
    drops_writes: Cell<bool>,
    write_error: RefCell<Option<WriteError>>,
    is_blind_after_write: Cell<bool>,
}

impl Memory {
    /// Changes an entity, and first makes it if need be.
    fn edit(&self, urn: Urn, change: impl FnOnce(&mut Dataset)) {
        let blank = Dataset {
            asset: Asset::new(urn.clone()),
            columns: vec![Column { name: "email".into(), ..Column::default() }],
            containers: Vec::new(),
            upstream: Ok(Vec::new()),
            downstream: Ok(Vec::new()),
            has_assertion: Ok(false),
            properties: Ok(Vec::new()),
        };
        change(self.entities.borrow_mut().entry(urn).or_insert(blank));
    }

    fn set(&self, values: &[String]) {
        self.values.replace(values.to_vec());
        self.version.update(|version| version + 1);
    }
}

struct Shared(Rc<Memory>);

impl Inventory for Shared {
    fn survey(&self, visit: &mut dyn FnMut(InventoryItem)) {
        let entities = self.0.entities.borrow();
        let datasets = entities.values().filter(|it| it.asset.urn.dataset().is_some());
        datasets.for_each(|it| visit(InventoryItem::Dataset(Box::new(it.clone()))));
    }

    fn dataset(&self, urn: &Urn) -> Lookup<Dataset> {
        Lookup::among(self.0.entities.borrow().get(urn).cloned().into_iter().collect())
    }

    fn entity(&self, urn: &Urn) -> Lookup<Asset> {
        Lookup::among(self.0.entities.borrow().get(urn).iter().map(|it| it.asset.clone()).collect())
    }
}

/// It ignores the condition, so that only the gate's own check stands before a stale write.
impl Editor for Memory {
    fn read(&self, _: &Urn, _: &Slot) -> Result<SlotState, LookupError> {
        if self.is_blind_after_write.get() && self.writes.get() > 0 {
            return Err(LookupError::new("down"));
        }
        let (values, version) = (self.values.borrow().clone(), self.version.get().to_string());
        Ok(SlotState { values, version })
    }

    fn write(&self, approval: hedgerow_model::Approval) -> Result<String, WriteError> {
        let new = &approval.parts().1.after;
        self.writes.update(|writes| writes + 1);
        if !self.drops_writes.get() {
            self.set(new);
        }
        self.write_error.take().map_or(Ok("ok".to_owned()), Err)
    }
}

/// Input ends when the answers do.
struct Script<'a> {
    answers: VecDeque<Answer>,
    meanwhile: &'a dyn Fn(),
    /// Each question's new values, source and notes.
    seen: Vec<String>,
}

fn script<'a>(answers: &[Answer]) -> Script<'a> {
    Script { answers: answers.iter().cloned().collect(), meanwhile: &|| (), seen: Vec::new() }
}

impl Person for Script<'_> {
    fn name(&self) -> String {
        "tester".to_owned()
    }

    fn ask(&mut self, question: &Question<'_>) -> io::Result<Answer> {
        let change = question.change.map(|it| format!("{} | {}", it.after.join(" "), it.source));
        self.seen.push(format!("{} | {}", change.unwrap_or_default(), question.notes.join(" ")));
        (self.meanwhile)();
        self.answers.pop_front().ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }
}

struct World {
    memory: Rc<Memory>,
    steward: Steward,
    choices: Choices,
    _home: TempDir,
}

impl World {
    /// It holds two users, and the table `orders` with every gap.
    fn new() -> Self {
        let (home, memory) = (TempDir::new().unwrap(), Rc::new(Memory::default()));
        for entity in [urn(ANA), urn(BO), table("orders")] {
            memory.edit(entity, |_| ());
        }
        let steward =
            Steward::open(&Settings::isolated(Home::at(home.path())), None, None).unwrap();
        let steward = steward.with_inventory(Box::new(Shared(Rc::clone(&memory))));
        Self { memory, steward, choices: Choices::default(), _home: home }
    }

    fn journal(&self) -> Journal {
        Journal::open(self.steward.state_dir()).unwrap()
    }

    fn round(&self) -> Round<'_> {
        let choices = self.choices.clone();
        Round::begin(&self.steward, &*self.memory, self.journal(), choices, "memory").unwrap()
    }

    fn mend(&self, kind: Kind, person: &mut Script<'_>) -> Step {
        let mut round = self.round();
        let step = round.mend(&finding(kind), None, person).unwrap();
        assert_eq!(round.finish().unwrap().steps, std::slice::from_ref(&step));
        step
    }
}

fn finding(kind: Kind) -> Finding {
    let (urn, column) = (table("orders"), (kind == Kind::PiiUntagged).then_some("email"));
    Finding {
        id: Finding::id_of(kind, &urn, column),
        kind,
        urn,
        column: column.map(Into::into),
        severity: Severity::Low,
        evidence: "A gap.".into(),
        score: 0,
        ranking: [].into(),
        client: None,
        client_is_probable: false,
    }
}
