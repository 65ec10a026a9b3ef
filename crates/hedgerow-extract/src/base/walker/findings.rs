//! Records what was found, once each, and leaves out what an edit did not change.

use std::collections::HashSet;
use std::mem;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use hedgerow_model::{
    Action, Confidence, Connection, Intent, Position, Tampering, Target, Touch, Unreadable,
};
use itertools::Itertools;

use super::Walker;
use crate::base::Text;

const MAX_UNREADABLE: usize = 50;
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
pub(super) type Sighting = (Effect, bool, Option<PathBuf>, Option<Position>);

/// Which findings count.
pub(super) enum Focus {
    Everything,
    /// An edited file. Each finding waits, with whether it lies in an edited statement.
    After(Vec<(Sighting, bool, Touch)>, HashSet<(Sighting, bool, Confidence)>),
    /// Its earlier version, in which none counts.
    Before(HashSet<Effect>),
}

impl TextPlace<'_> {
    fn is_edited(&self) -> bool {
        self.text.is_edited(self.statement.clone())
    }
}

impl Walker<'_> {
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

    fn position(&self, place: &TextPlace<'_>) -> Position {
        place.text.position(place.offset).or_else(|| self.here.position(0)).unwrap_or_default()
    }
}
