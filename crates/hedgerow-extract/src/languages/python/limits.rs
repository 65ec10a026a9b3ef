//! Values that were too many to keep. Unlike a value that only running reveals, such a value could
//! have been checked, so SQL, a command or a bucket that depends on one is reported.

use std::path::PathBuf;

use super::imports::MAX_MODULES;
use super::value::{MARK, Value, excess_text};
use super::{Frame, Python};
use crate::base::Text;
use crate::programs::mentions_data;

const LIMIT: &str = "the Python is over the limit of 64 possible values, 2000 items, 12 levels of \
                     lists, 64 modules, or 100000 steps before a loop";
/// After this many steps, one last round stands for the rest of each loop.
const LOOP_STEPS: usize = 100_000;

impl Python<'_, '_> {
    pub(super) fn check_excess(&mut self, sql: &Text) {
        // Inside a string value it names no table.
        let mut code = sql.split('\'').step_by(2);
        if self.walker.executes && sql.has_hole() && code.any(|it| it.contains(MARK)) {
            self.walker.over_limit(LIMIT);
        }
    }

    /// Text for a reader that knows only plain holes.
    pub(super) fn unmarked(&mut self, text: &Text) -> Text {
        if !text.contains(MARK) {
            return text.clone();
        }
        self.walker.leave_out(LIMIT);
        text.replaced(&excess_text(), &Text::hole())
    }

    /// For code, SQL or a bucket that is used and is not known.
    pub(super) fn report_unknown(&mut self, text: &Text) {
        if !self.is_idle {
            self.unmarked(text);
            self.walker.report_left_out();
        }
    }

    /// Gives `round` each item, for as long as that can be afforded.
    pub(super) fn rounds(&mut self, items: Vec<Value>, mut round: impl FnMut(&mut Self, Value)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 && (self.steps > LOOP_STEPS || self.walker.is_laden()) {
                return round(self, Value::Excess);
            }
            round(self, item);
        }
    }

    /// A module that will not be read matters if it, or one that it imports, may reach data.
    pub(super) fn check_skipped_module(&mut self, file: PathBuf, code: &Text) {
        if !self.walker.executes || !self.skipped.insert(file.clone()) || !self.walker.spend(code) {
            return;
        }
        let runs_program = ["subprocess", "os.system", "Bucket"].iter().any(|it| code.contains(it));
        if runs_program || mentions_data(code) {
            return self.walker.over_limit(format_args!(
                "the Python imports are over the limit of {MAX_MODULES} modules"
            ));
        }
        let mut is_open = false;
        let imports = code.lines().map(str::trim).filter(|line| {
            let counts = is_open || line.starts_with("import ") || line.starts_with("from ");
            is_open = counts && (is_open || line.contains('(')) && !line.contains(')');
            counts
        });
        let imports = imports.collect::<Vec<_>>().join("\n");
        let frame =
            Frame { file: file.into(), scope: self.new_scope(Vec::new()), ..Frame::default() };
        let outer = std::mem::replace(&mut self.frame, frame);
        self.source(&imports.as_str().into());
        self.frame = outer;
    }
}
