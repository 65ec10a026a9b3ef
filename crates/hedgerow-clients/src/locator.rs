//! How a family of programs finds its server, as data.

use std::path::{Path, PathBuf};

use hedgerow_model::ServerKind;

use crate::scoped::{Outside, SCOPE};
use crate::{Field, Found};

/// The machine on which a program runs, as that program would see it.
pub trait Machine {
    fn variable(&mut self, name: &str) -> Option<String>;

    /// `None` if the file is missing or cannot be read. A relative path starts where the program does.
    fn read(&mut self, path: &Path) -> Option<String>;

    fn home(&self) -> Option<PathBuf>;

    /// The file that a variable names, or else this one in the home folder.
    fn file(&mut self, variable: &str, usual: &str) -> Option<PathBuf> {
        self.variable(variable)
            .map(PathBuf::from)
            .or_else(|| Some(crate::places::usual(&self.home()?, usual)))
    }

    /// With `~` for the home folder.
    fn shown(&self, path: &Path) -> String {
        match self.home().and_then(|home| path.strip_prefix(home).ok()) {
            Some(rest) => format!("~/{}", hedgerow_model::path::slashed(rest)),
            None => path.display().to_string(),
        }
    }
}

pub struct Locator {
    pub kind: ServerKind,
    /// The program's options that say where it connects.
    pub options: &'static [(&'static str, Field)],
    /// Where it looks for whatever those leave open, the strongest first.
    pub(crate) layers: &'static [Layer],
}

pub(crate) enum Layer {
    Variables(&'static [(&'static str, Field)]),
    /// A settings file, in which what has been found so far may choose an entry.
    Saved(fn(&Found, &mut dyn Machine) -> Option<Found>),
}

impl Locator {
    /// Completes what a call gives.
    pub fn locate(&self, given: Found, machine: &mut dyn Machine) -> Found {
        let found = self.completed(given.clone(), machine);
        // A login that `run` hides would fail anyway, but whose it is makes the better answer.
        if found.addresses(self.kind).contains(&None) && machine.variable(SCOPE).is_some() {
            return self.completed(given, &mut Outside(machine));
        }
        found
    }

    fn completed(&self, mut found: Found, machine: &mut dyn Machine) -> Found {
        // What cannot be read would beat every one of them.
        let layers = if found.get(Field::Hidden).is_some() { &[] } else { self.layers };
        for layer in layers {
            match layer {
                Layer::Variables(variables) => {
                    for (name, field) in *variables {
                        let value = machine.variable(name).unwrap_or_default();
                        found.fill(Found::one(*field, &value).from(&format!("${name}")));
                    }
                }
                Layer::Saved(read) => found.fill(read(&found, machine).unwrap_or_default()),
            }
        }
        found
    }
}
