//! The one way in which a file changes, whichever tool or program changes it.

use std::path::Path;

use crate::base::{Appended, Change, FileProblem, HOLE, NotKnown, Stream, Text};
use crate::{Walker, languages, paths};

/// Each append means reading the whole file again, so later ones are judged together at the end.
const APPENDS_JUDGED_SINGLY: usize = 8;

/// Stands for an edit that cannot be worked out. What the file held is probably still there, and a
/// hole follows it. If the program is about an agent's hooks, the hole bears the word that shows it.
pub(crate) fn unclear_edit(before: &Text, program: &str) -> Text {
    let mut after = Text::join([before, &Text::hole()], "\n;\n");
    after.push_str(crate::tamper::mentioned_key(program).unwrap_or_default());
    after
}

impl Walker<'_> {
    /// Checks a change for tampering, judges the code that it writes, and remembers the result.
    pub(crate) fn change(&mut self, path: &Path, change: Change) {
        if paths::is_device(path) || !self.step() {
            return;
        }
        self.target(path);
        if let Some(remote) = self.remote.clone() {
            self.touch_if_foreign(
                &remote.connection,
                hedgerow_model::Intent::Mutate,
                &self.here.clone(),
            );
        }
        if self.executes && matches!(change, Change::Remove) {
            self.action.removed_paths.push(path.to_owned());
        }
        if self.executes
            && !matches!(change, Change::Append(_))
            && let Some(appended) = self.appended.remove(path)
        {
            self.judge_appended(path, appended);
        }
        match change {
            Change::Remove => self.check_removal(path),
            _ => self.check_write(path),
        }
        let dbt_file = crate::programs::dbt::Watch::of(self, path, &change);
        if !matches!(change, Change::Attributes) {
            self.check_dependency(path, matches!(change, Change::Remove));
        }
        let (is_removal, is_edit) =
            (matches!(change, Change::Remove), matches!(change, Change::Edit(_)));
        let content = match change {
            Change::Attributes => return,
            Change::Remove => {
                NotKnown::File { name: self.shown(path), problem: FileProblem::Removed }.into()
            }
            Change::Copy(content) => content,
            Change::Write(content) => {
                self.judge_written(path, &content);
                content
            }
            Change::Append(added) if !self.exists(path) => {
                self.judge_written(path, &added);
                added
            }
            Change::Append(added) if languages::may_be_code(path) => self.append_code(path, added),
            Change::Append(added) => [self.open(path), added].into_iter().collect(),
            Change::Edit(edit) => self.judge_edit(path, edit),
        };
        if !is_removal {
            self.check_settings(path, &content, is_edit);
            self.check_variables(path, &content);
        }
        self.remember(path, content);
        if let Some(file) = dbt_file {
            file.judge(self);
        }
    }

    fn append_code(&mut self, path: &Path, added: Stream) -> Stream {
        let before = self.open(path);
        if self.executes {
            let appended = self.appended.entry(path.to_owned()).or_default();
            appended.times += 1;
            // Past its limit on parts, a stream would drop what is added.
            if appended.times > APPENDS_JUDGED_SINGLY && before.has_room_for(&added) {
                let (_, waiting) =
                    appended.waiting.get_or_insert_with(|| (before.clone(), Stream::default()));
                waiting.append(added.clone());
                return [before, added].into_iter().collect();
            }
        }
        self.judge_append(path, &added)
    }

    pub(crate) fn judge_appended(&mut self, path: &Path, appended: Appended) {
        if let Some((before, added)) = appended.waiting {
            let now = self.open(path);
            self.remember(path, before);
            self.judge_append(path, &added);
            self.remember(path, now);
        }
    }

    fn judge_append(&mut self, path: &Path, added: &Stream) -> Stream {
        let added = self.load(added).text;
        self.judge_edit(path, Box::new(move |before| Text::join([&before, &added], "")))
    }

    fn judge_written(&mut self, path: &Path, content: &Stream) {
        if !languages::may_be_code(path) {
            return;
        }
        let code = self.load(content).text;
        if let Some(language) = languages::of_file(path, &code) {
            self.written(|walker| language.read_written(walker, path, &code));
        }
    }

    fn judge_edit(&mut self, path: &Path, edit: Box<dyn Fn(Text) -> Text>) -> Stream {
        if !languages::may_be_code(path) {
            return self.open(path).filtered(edit);
        }
        let old = self.load(&self.open(path));
        let is_unknown = old.gap.is_some() && old.text.trim() == HOLE;
        let before = if is_unknown { Text::default() } else { old.text }.as_source(path);
        let after = edit(before.clone());
        self.report_cut(&after);
        let after = after.saved_over(&before, path);
        if let Some(language) = languages::of_file(path, &after) {
            self.edited(&before, &after, |walker, code| language.read_written(walker, path, code));
        }
        let content = after.as_source(path).into();
        old.gap.map(Stream::from).into_iter().chain([content]).collect()
    }
}
