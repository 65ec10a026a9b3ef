//! What a shell remembers between commands.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use crate::base::{Env, HOLE, Text};

/// The state on one path through a script.
#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    /// Shared until it changes, because every pipe and branch takes a copy.
    pub(super) variables: Rc<BTreeMap<Rc<str>, Variable>>,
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
    /// Creates it if need be.
    pub(super) fn variable(&mut self, name: &str) -> &mut Variable {
        Rc::make_mut(&mut self.variables).entry(name.into()).or_default()
    }

    pub(super) fn exported(&self) -> Env {
        let exported = self.variables.iter().filter(|(_, variable)| variable.exported);
        exported
            .map(|(name, variable)| (name.to_string(), variable.get("0").cloned().map(Rc::new)))
            .collect()
    }

    /// Keeps what is the same in both states. The rest becomes unknown, and is returned.
    pub(super) fn absorb(&mut self, other: &Self) -> Vec<Text> {
        let (unknown, mut lost) = (Rc::new(scalar(Text::hole())), Vec::new());
        for (name, theirs) in other.variables.iter() {
            // A variable that only one path sets has that value wherever it is of any use.
            let ours = Rc::make_mut(&mut self.variables)
                .entry(Rc::clone(name))
                .or_insert_with(|| theirs.clone());
            if ours.items != theirs.items {
                lost.extend(ours.items.iter().chain(&*theirs.items).map(|(_, it)| it.clone()));
                ours.items = Rc::clone(&unknown);
            }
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
