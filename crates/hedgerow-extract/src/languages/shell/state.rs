//! What a shell remembers between commands.

use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use std::path::PathBuf;
use std::rc::Rc;

use crate::base::{Env, HOLE, Text};

/// The state on one path through a script.
#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    /// Those that this shell has set. Every pipe and branch takes a copy, so copies share what they do not change.
    variables: OrdMap<Rc<str>, Variable>,
    /// What it inherited, with what it has exported since.
    exported: Env,
    /// `$1` and so on. None in a script that is only being written.
    pub(super) arguments: Option<Vec<Text>>,
    pub(super) cwd: PathBuf,
    /// The stack of `pushd`.
    pub(super) folders: Vec<PathBuf>,
    /// `set -a`.
    pub(super) exports_all: bool,
    pub(super) exited: bool,
}

/// Every variable is an array. A plain one has the one key `0`.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Variable {
    pub(super) items: Rc<Vec<(String, Text)>>,
    pub(super) exported: bool,
}

impl Variable {
    pub(super) fn get(&self, key: &str) -> Option<&Text> {
        self.items.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }
}

pub(super) fn scalar(value: Text) -> Vec<(String, Text)> {
    vec![("0".into(), value)]
}

pub(super) fn numbered(values: impl IntoIterator<Item = Text>) -> Vec<(String, Text)> {
    values.into_iter().enumerate().map(|(index, value)| (index.to_string(), value)).collect()
}

impl State {
    pub(super) fn new(inherited: Env, arguments: Option<Vec<Text>>, cwd: PathBuf) -> Self {
        Self { exported: inherited, arguments, cwd, ..Self::default() }
    }

    pub(super) fn get(&self, name: &str) -> Option<Variable> {
        self.variables.get(name).cloned().or_else(|| {
            let items =
                self.exported.get(name)?.as_deref().cloned().map(scalar).unwrap_or_default();
            Some(Variable { items: Rc::new(items), exported: true })
        })
    }

    /// `None` removes it.
    pub(super) fn put(&mut self, name: &str, variable: Option<Variable>) {
        match variable.as_ref().filter(|it| it.exported) {
            Some(it) => self.exported.insert(name.into(), it.get("0").cloned().map(Rc::new)),
            None => self.exported.remove(name),
        };
        match variable {
            Some(variable) => self.variables.insert(name.into(), variable),
            None => self.variables.remove(name),
        };
    }

    pub(super) fn export(&mut self, name: &str) {
        self.put(name, self.get(name).map(|it| Variable { exported: true, ..it }));
    }

    pub(super) fn exported(&self) -> Env {
        self.exported.clone()
    }

    /// Keeps what is the same in both states. The rest becomes unknown, and is returned.
    pub(super) fn absorb(&mut self, other: &Self) -> Vec<Text> {
        let (unknown, mut lost) = (Rc::new(scalar(Text::hole())), Vec::new());
        let differing = self.variables.diff(&other.variables).map(|item| match item {
            DiffItem::Add(name, _)
            | DiffItem::Remove(name, _)
            | DiffItem::Update { new: (name, _), .. } => Rc::clone(name),
        });
        for name in differing.collect::<Vec<_>>() {
            let Some(theirs) = other.get(&name) else { continue };
            // A variable that only one path sets has that value wherever it is of any use.
            let mut ours = self.get(&name).unwrap_or_else(|| theirs.clone());
            if ours.items != theirs.items {
                lost.extend(ours.items.iter().chain(&*theirs.items).map(|(_, it)| it.clone()));
                ours.items = Rc::clone(&unknown);
            }
            self.put(&name, Some(ours));
        }
        if self.arguments != other.arguments {
            self.arguments = None;
        }
        if self.cwd != other.cwd {
            self.cwd = PathBuf::from("/").join(HOLE);
        }
        lost
    }
}
