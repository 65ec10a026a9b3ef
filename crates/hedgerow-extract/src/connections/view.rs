//! The variables and files that one program would see.

use std::path::{Path, PathBuf};

use hedgerow_clients::Machine;

use crate::Walker;
use crate::base::Invocation;

pub(crate) struct View<'a, 'w> {
    pub(crate) walker: &'a mut Walker<'w>,
    pub(crate) call: &'a Invocation,
}

impl Machine for View<'_, '_> {
    fn variable(&mut self, name: &str) -> Option<String> {
        let value = match (&self.walker.remote, self.call.env.get(name)) {
            (Some(remote), own) if own == remote.outer.get(name) => None,
            (_, Some(own)) => own.as_deref().map(|it| it.to_string()),
            (_, None) => self
                .call
                .variable(self.walker, name)
                .map(|it| it.to_string())
                .or_else(|| self.exported(name)),
        };
        value.filter(|it| !it.is_empty())
    }

    fn read(&mut self, path: &Path) -> Option<String> {
        let path = self.walker.expanded_path(&path.to_string_lossy());
        let is_here = self.walker.remote.is_none() && self.walker.exists(&path);
        is_here.then(|| self.walker.read(&path).ok()).flatten().map(|it| it.to_string())
    }

    fn home(&self) -> Option<PathBuf> {
        self.walker.context.home.clone().filter(|_| self.walker.remote.is_none())
    }
}

impl View<'_, '_> {
    fn exported(&mut self, name: &str) -> Option<String> {
        if self.walker.exports.is_none() {
            self.home()?;
            self.walker.exports = Some(hedgerow_clients::profiles::shell::exports(self));
        }
        self.walker.exports.as_ref()?.get(name).cloned()
    }
}
