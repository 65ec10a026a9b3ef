//! What one call may spend, in all the languages that it nests. `docs/limits.md` states the limits.

use std::fmt::Display;
use std::mem;

use hedgerow_model::Unreadable;
use hedgerow_model::time::Deadline;

use super::Walker;
use crate::base::{MAX_TEXT_BYTES, Text};

const MAX_DEPTH: usize = 48;
const MAX_STEPS: usize = 200_000;
const MAX_BYTES: usize = 256 << 20;
const MAX_VALUE_BYTES: usize = 8 << 20;
const MAX_FILES: usize = 10_000;

/// A dbt project gets the usual time for each 200 of its files.
const DBT_FILES_IN_USUAL_TIME: usize = 200;
/// A host ends a hook after 15 s, and may then let the call run.
const LONGEST_PERCENT: usize = 700;
const STEPS_FOR_A_DBT_FILE: usize = 20;
/// After this many steps, following every path through a script is no longer worth its time.
pub(crate) const EASY_STEPS: usize = 5_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Spent {
    depth: usize,
    steps: usize,
    extra_steps: usize,
    bytes: usize,
    files: usize,
    exhausted: bool,
}

impl Walker<'_> {
    /// Pays for one unit of work. False means stop: the reason has been recorded.
    pub(crate) fn step(&mut self) -> bool {
        self.spent.steps += 1;
        let limit = MAX_STEPS + self.spent.extra_steps;
        if self.context.deadline.as_ref().is_some_and(Deadline::has_passed) {
            self.exhaust("time ran out before the whole call was read");
        } else if self.spent.steps > limit {
            self.exhaust(format_args!("the call is over the limit of {limit} steps"));
        }
        !self.spent.exhausted
    }

    /// dbt itself takes far longer to start in a large project, and a wait is better than a needless question.
    pub(crate) fn allow_for(&mut self, project: &hedgerow_dbt::Project) {
        let files = project.file_count();
        let percent = (100 * files / DBT_FILES_IN_USUAL_TIME).min(LONGEST_PERCENT);
        self.context.deadline.iter().for_each(|it| it.lengthen_to(percent as u64));
        self.spent.extra_steps = self.spent.extra_steps.max(files * STEPS_FOR_A_DBT_FILE);
    }

    pub(crate) fn spend_bytes(&mut self, bytes: usize) -> bool {
        self.spent.bytes = self.spent.bytes.saturating_add(bytes);
        if self.spent.bytes > MAX_BYTES {
            self.exhaust(too_large("the call's text", MAX_BYTES));
        }
        !self.spent.exhausted
    }

    /// Pays for building a value. False means that it is too large to keep.
    pub(crate) fn spend_value(&mut self, bytes: usize) -> bool {
        if bytes > MAX_VALUE_BYTES {
            self.over_limit(too_large("a value", MAX_VALUE_BYTES));
            return false;
        }
        self.spend_bytes(bytes)
    }

    pub(super) fn spend_file(&mut self) -> bool {
        self.spent.files += 1;
        if self.spent.files > MAX_FILES {
            self.exhaust(format_args!(
                "the call is over the limit of {MAX_FILES} scripts and includes"
            ));
        }
        !self.spent.exhausted
    }

    /// Reads as thoroughly as it would have at `start`, so that two versions of a file are read alike.
    pub(super) fn as_if_at<T>(&mut self, start: Spent, read: impl FnOnce(&mut Self) -> T) -> T {
        let since = (self.spent.steps - start.steps, self.spent.bytes - start.bytes);
        (self.spent.steps, self.spent.bytes) = (start.steps, start.bytes);
        let result = read(self);
        self.spent.steps += since.0;
        self.spent.bytes = self.spent.bytes.saturating_add(since.1);
        result
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.spent.exhausted
    }

    pub(crate) fn is_strained(&self) -> bool {
        self.spent.steps > EASY_STEPS
    }

    /// Whether so much text has been read that more of the same would end at the limit.
    pub(crate) fn is_laden(&self) -> bool {
        self.spent.bytes > MAX_BYTES / 4
    }

    fn exhaust(&mut self, cause: impl Display) {
        if !mem::replace(&mut self.spent.exhausted, true) {
            self.over_limit(cause);
        }
    }

    /// What was not reached may run, so this asks even if the part in hand is only being written.
    pub(crate) fn over_limit(&mut self, cause: impl Display) {
        let cause = cause.to_string();
        self.is_incomplete = true;
        if !self.action.unreadable.iter().any(|known| known.cause == cause) {
            let position = self.here.position(0).unwrap_or_default();
            self.action.unreadable.push(Unreadable {
                cause,
                executes: true,
                position,
                connection: None,
            });
        }
    }

    pub(crate) fn report_cut(&mut self, text: &Text) {
        if text.is_cut() {
            self.over_limit(too_large("a text", MAX_TEXT_BYTES));
        }
    }

    /// Pays for reading a text. False means stop.
    pub(crate) fn spend(&mut self, text: &Text) -> bool {
        self.report_cut(text);
        self.spend_bytes(text.weight())
    }

    /// Goes one level down. Each true is paired with one [`Self::ascend`].
    pub(crate) fn descend(&mut self) -> bool {
        if self.spent.depth >= MAX_DEPTH {
            self.is_incomplete |= self.executes;
            self.unreadable(format!("the call is nested over the limit of {MAX_DEPTH} levels"));
            return false;
        }
        let affordable = self.step();
        self.spent.depth += usize::from(affordable);
        affordable
    }

    pub(crate) fn ascend(&mut self) {
        self.spent.depth = self.spent.depth.saturating_sub(1);
    }
}

fn too_large(what: &str, limit: usize) -> String {
    format!("{what} is over the limit of {} MiB", limit >> 20)
}
