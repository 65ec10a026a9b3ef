//! The context that every language shares: where we are, what is left to spend, and what was found.

mod budget;
pub(super) mod change;
mod findings;
pub(super) mod stream;
mod unread;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::mem;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use hedgerow_model::{Action, Connection};

use self::budget::Spent;
use self::findings::{Focus, Sighting};
use self::unread::LeftOut;
use crate::base::{Appended, Env, Stream, Text};
use crate::{ExtractContext, paths};

pub(crate) use self::budget::EASY_STEPS;
pub(crate) use self::findings::{Finding, MISREAD_NAME, TextPlace};

const MAX_REENTRIES: usize = 5;

/// Another machine or a container, in which the command in hand runs.
#[derive(Clone)]
pub(crate) struct Remote {
    pub(crate) connection: Connection,
    /// The variables from outside, which it does not inherit.
    pub(crate) outer: Env,
    /// A container whose ports are this machine's.
    pub(crate) shares_network: bool,
}

pub(crate) struct Walker<'a> {
    pub(crate) context: &'a ExtractContext,
    /// The call's own directory.
    pub(crate) start: &'a Path,
    pub(crate) cwd: PathBuf,
    /// False inside code that is only being written down.
    pub(crate) executes: bool,
    /// The files that the call has changed so far.
    pub(crate) overlay: Rc<BTreeMap<PathBuf, Stream>>,
    pub(crate) appended: BTreeMap<PathBuf, Appended>,
    /// The guard's own folder, as it is named and with links followed.
    pub(crate) state_dirs: OnceCell<Vec<PathBuf>>,
    /// Settings that the call has saved so far, by the variable that would override each.
    pub(crate) saved_settings: BTreeMap<&'static str, Text>,
    /// Each switch of kubectl's context so far.
    pub(crate) kube_switches: Vec<crate::connections::Switch>,
    /// Starts where the command that is being read does. It places what has no place of its own.
    pub(crate) here: Text,
    /// Whether a name that comes again in another place is another touch.
    pub(crate) every_occurrence: bool,
    pub(crate) left_out: LeftOut,
    /// Each server that the program in hand may reach.
    pub(crate) connections: Vec<Arc<Connection>>,
    pub(crate) remote: Option<Rc<Remote>>,
    /// The shell's start-up files, once they have been read.
    pub(crate) exports: Option<std::collections::BTreeMap<String, String>>,
    /// Something that was not read may have set variables, so no server is sure to be the local one.
    pub(crate) has_unseen_variables: bool,
    /// For each local port that has been looked at, the tunnel that listens there.
    pub(crate) listeners: BTreeMap<u16, Option<hedgerow_model::Tunnel>>,
    pub(crate) dbt_targets: Vec<(hedgerow_dbt::Output, Vec<Arc<Connection>>)>,
    /// Some of the call went unread, and may lead to other places than those that were found.
    pub(crate) is_incomplete: bool,
    pub(crate) action: Action,
    /// The index of each touch.
    seen: HashMap<Sighting, usize>,
    focus: Focus,
    open_files: Vec<PathBuf>,
    spent: Spent,
}

impl<'a> Walker<'a> {
    pub(crate) fn new(start: &'a Path, context: &'a ExtractContext) -> Self {
        Self {
            context,
            start,
            cwd: start.to_owned(),
            executes: true,
            overlay: Rc::default(),
            appended: BTreeMap::new(),
            state_dirs: OnceCell::new(),
            saved_settings: BTreeMap::new(),
            kube_switches: Vec::new(),
            here: Text::default(),
            every_occurrence: false,
            left_out: LeftOut::default(),
            connections: Vec::new(),
            remote: None,
            exports: None,
            has_unseen_variables: false,
            listeners: BTreeMap::new(),
            dbt_targets: Vec::new(),
            is_incomplete: false,
            action: Action::default(),
            seen: HashMap::new(),
            focus: Focus::Everything,
            open_files: Vec::new(),
            spent: Spent::default(),
        }
    }

    /// The one way into nested code. The directory and the position are restored afterwards.
    pub(crate) fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if !self.descend() {
            return T::default();
        }
        let outer =
            (self.cwd.clone(), self.here.clone(), self.connections.clone(), self.remote.clone());
        let result = read(self);
        (self.cwd, self.here, self.connections, self.remote) = outer;
        self.ascend();
        result
    }

    /// Reads a file that the call runs. Tasks in one file often run each other, so a file may be
    /// inside itself a few times.
    pub(crate) fn within_file<T: Default>(
        &mut self,
        path: &Path,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if self.open_files.iter().filter(|open| *open == path).count() > MAX_REENTRIES
            || !self.spend_file()
        {
            return T::default();
        }
        self.visit(path);
        self.open_files.push(path.to_owned());
        let result = self.nested(read);
        self.open_files.pop();
        result
    }

    /// Reads code that is only being written down. It changes no file.
    pub(crate) fn written(&mut self, read: impl FnOnce(&mut Self)) {
        let outer = (mem::replace(&mut self.executes, false), Rc::clone(&self.overlay));
        let notes = (mem::take(&mut self.saved_settings), self.left_out.clone());
        self.nested(read);
        (self.saved_settings, self.left_out) = notes;
        (self.executes, self.overlay) = outer;
    }

    /// Records a folder that the call enters or a file that it runs.
    pub(crate) fn visit(&mut self, path: &Path) {
        if self.executes && paths::is_real(path) {
            self.action.visited_paths.push(path.to_owned());
        }
    }

    /// Records a file on whose contents the findings depend.
    pub(crate) fn consult(&mut self, path: &Path) {
        self.action.read_paths.push(path.to_owned());
    }

    /// Records a file that the call writes, moves or removes.
    pub(crate) fn target(&mut self, path: &Path) {
        if self.executes && paths::is_real(path) {
            self.action.target_paths.push(path.to_owned());
        }
    }

    /// Notes what a file holds from now on.
    pub(crate) fn remember(&mut self, path: &Path, content: Stream) {
        Rc::make_mut(&mut self.overlay).insert(path.to_owned(), content);
    }

    /// The files that the call has changed at or beneath `folder`.
    pub(crate) fn changed_in<'s>(&'s self, folder: &'s Path) -> impl Iterator<Item = &'s PathBuf> {
        let later = self.overlay.range(folder.to_owned()..).map(|(path, _)| path);
        later.take_while(move |path| path.starts_with(folder))
    }

    /// The absolute path that `name` means here.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        paths::absolute(&self.cwd, name)
    }

    /// As [`Self::path`], for a name in which a tool would expand `~/`.
    pub(crate) fn expanded_path(&self, name: &str) -> PathBuf {
        let at_home =
            name.strip_prefix('~').and_then(|it| it.strip_prefix(std::path::is_separator));
        match at_home.zip(self.context.home.as_ref()) {
            Some((rest, home)) => paths::absolute(home, rest),
            None => self.path(name),
        }
    }
}
