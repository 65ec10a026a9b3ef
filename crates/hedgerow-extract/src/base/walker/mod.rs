//! The context that every language shares: where we are, what is left to spend, and what was found.

mod budget;
pub(super) mod change;
pub(super) mod stream;
mod unread;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use hedgerow_model::{
    Action, Confidence, Connection, Intent, Position, Tampering, Target, Touch, Unreadable,
};
use itertools::Itertools;

use self::budget::Spent;
use self::unread::LeftOut;
use crate::base::{Appended, Env, Stream, Text};
use crate::{ExtractContext, paths};

pub(crate) use self::budget::EASY_STEPS;

const MAX_UNREADABLE: usize = 50;
const MAX_REENTRIES: usize = 5;
pub(crate) const MISREAD_NAME: &str =
    "a name holds a character that could not be decoded; save as UTF-8";

/// Something that an extractor found, before it has a position.
#[derive(Clone)]
pub(crate) struct Finding {
    pub(crate) target: Target,
    pub(crate) raw: String,
    pub(crate) intent: Intent,
    pub(crate) confidence: Confidence,
    pub(crate) extractor: &'static str,
}

impl Finding {
    /// Its `raw` is the target's own name, and not the text of the call.
    pub(crate) fn new(
        target: Target,
        intent: Intent,
        confidence: Confidence,
        extractor: &'static str,
    ) -> Self {
        Self { raw: target.to_string(), target, intent, confidence, extractor }
    }
}

/// Where in a text a finding is.
#[derive(Clone)]
pub(crate) struct TextPlace<'a> {
    pub(crate) text: &'a Text,
    pub(crate) offset: usize,
    /// An edit anywhere in these bytes affects the finding.
    pub(crate) statement: Range<usize>,
}

impl<'a> From<&'a Text> for TextPlace<'a> {
    fn from(text: &'a Text) -> Self {
        Self { text, offset: 0, statement: 0..text.len() }
    }
}

type Effect = (Target, Intent, Option<Arc<Connection>>);
/// An effect, whether it runs, the file being read, and its place if each place counts.
type Sighting = (Effect, bool, Option<PathBuf>, Option<Position>);

/// Another machine or a container, in which the command in hand runs.
#[derive(Clone)]
pub(crate) struct Remote {
    pub(crate) connection: Connection,
    /// The variables from outside, which it does not inherit.
    pub(crate) outer: Env,
}

/// Which findings count.
enum Focus {
    Everything,
    /// An edited file. Each finding waits, with whether it lies in an edited statement.
    After(Vec<(Sighting, bool, Touch)>, HashSet<(Sighting, bool, Confidence)>),
    /// Its earlier version, in which none counts.
    Before(HashSet<Effect>),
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

    pub(crate) fn finish(mut self) -> Action {
        while let Some((path, appended)) = self.appended.pop_first() {
            self.judge_appended(&path, appended);
        }
        // A file that is written and then run needs only the second verdict.
        let effect = |touch: &Touch| (touch.target.clone(), touch.intent, touch.connection.clone());
        let run: HashSet<Effect> =
            self.action.touches.iter().filter(|t| t.executes).map(effect).collect();
        self.action.touches.retain(|touch| touch.executes || !run.contains(&effect(touch)));
        for paths in [&mut self.action.target_paths, &mut self.action.visited_paths] {
            *paths = paths.drain(..).unique().collect();
        }
        self.action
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

    /// Keeps what is new in a file, or lies in an edited statement. The old version is read only if
    /// something was found elsewhere.
    pub(crate) fn edited(&mut self, before: &Text, after: &Text, read: impl Fn(&mut Self, &Text)) {
        let pass = |walker: &mut Self, focus, code| {
            let outer = mem::replace(&mut walker.focus, focus);
            walker.written(|walker| read(walker, code));
            mem::replace(&mut walker.focus, outer)
        };
        let start = self.spent;
        let Focus::After(mut found, _) =
            pass(self, Focus::After(Vec::new(), HashSet::new()), after)
        else {
            return;
        };
        if found.iter().any(|(_, is_edited, _)| !is_edited)
            && let Focus::Before(known) =
                self.as_if_at(start, |walker| pass(walker, Focus::Before(HashSet::new()), before))
        {
            // What a cut-short reading missed is not thereby new. The limit itself asks.
            let is_whole = !self.is_exhausted();
            found.retain(|(sighting, is_edited, _)| {
                *is_edited || is_whole && !known.contains(&sighting.0)
            });
        }
        found.into_iter().for_each(|(sighting, _, touch)| self.keep(sighting, touch));
    }

    /// Records a finding once for each server that it may reach.
    pub(crate) fn touch<'t>(&mut self, finding: Finding, place: impl Into<TextPlace<'t>>) {
        let place = place.into();
        // A bucket's address is in its name.
        if self.connections.is_empty() || matches!(finding.target, Target::Path(_) | Target::Urn(_))
        {
            return self.touch_on(None, finding, place);
        }
        for connection in self.connections.clone() {
            let connection = if finding.intent > Intent::Read {
                self.by_listener(connection)
            } else {
                connection
            };
            self.touch_on(
                crate::connections::for_target(connection, &finding.target),
                finding.clone(),
                place.clone(),
            );
        }
    }

    pub(crate) fn touch_on(
        &mut self,
        connection: Option<Arc<Connection>>,
        finding: Finding,
        place: TextPlace<'_>,
    ) {
        let Finding { target, raw, intent, confidence, extractor } = finding;
        let executes = self.executes;
        if target == Target::Unknown && !executes {
            return;
        }
        if target == Target::Unknown {
            self.report_limit();
        }
        if confidence > Confidence::Low && raw.contains(char::REPLACEMENT_CHARACTER) {
            self.unreadable_at(MISREAD_NAME, place.clone());
        }
        let effect = (target.clone(), intent, connection.clone());
        let occurrence = self.every_occurrence.then(|| self.position(&place));
        let sighting = (effect, executes, self.open_files.last().cloned(), occurrence);
        let is_edited = matches!(self.focus, Focus::After(..)) && place.is_edited();
        let is_new = match &mut self.focus {
            Focus::Everything => self
                .seen
                .get(&sighting)
                .and_then(|at| self.action.touches.get(*at))
                .is_none_or(|it| it.confidence < confidence),
            Focus::After(_, met) => met.insert((sighting.clone(), is_edited, confidence)),
            Focus::Before(known) => {
                known.insert(sighting.0);
                return;
            }
        };
        if !is_new || !self.step() {
            return;
        }
        let (position, extractor) = (self.position(&place), extractor.into());
        let touch =
            Touch { target, raw, intent, executes, confidence, extractor, position, connection };
        match &mut self.focus {
            Focus::After(found, _) => found.push((sighting, is_edited, touch)),
            _ => self.keep(sighting, touch),
        }
    }

    fn keep(&mut self, sighting: Sighting, touch: Touch) {
        if let Some(known) =
            self.seen.get(&sighting).and_then(|at| self.action.touches.get_mut(*at))
        {
            known.confidence = known.confidence.max(touch.confidence);
        } else {
            self.seen.insert(sighting, self.action.touches.len());
            self.action.touches.push(touch);
        }
    }

    /// Records that the command in hand may reach data in a way that cannot be read.
    pub(crate) fn unreadable(&mut self, cause: impl ToString) {
        self.unreadable_at(cause, &self.here.clone());
    }

    pub(crate) fn unreadable_at<'t>(
        &mut self,
        cause: impl ToString,
        place: impl Into<TextPlace<'t>>,
    ) {
        let (place, executes) = (place.into(), self.executes);
        self.report_limit();
        let alike = self.action.unreadable.iter().filter(|part| part.executes == executes);
        let counts = match self.focus {
            Focus::Everything => true,
            Focus::Before(_) => false,
            Focus::After(..) => place.is_edited(),
        };
        if counts && alike.count() < MAX_UNREADABLE {
            let part = Unreadable {
                cause: cause.to_string(),
                executes,
                position: self.position(&place),
                connection: self.connections.iter().exactly_one().ok().cloned(),
            };
            if !self.action.unreadable.contains(&part) {
                self.action.unreadable.push(part);
            }
        }
    }

    pub(crate) fn tampering(&mut self, target: String, cause: &str) {
        if self.executes && !self.action.tampering.iter().any(|known| known.target == target) {
            self.action.tampering.push(Tampering { target, cause: cause.into() });
        }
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

    fn position(&self, place: &TextPlace<'_>) -> Position {
        place.text.position(place.offset).or_else(|| self.here.position(0)).unwrap_or_default()
    }
}

impl TextPlace<'_> {
    fn is_edited(&self) -> bool {
        self.text.is_edited(self.statement.clone())
    }
}
