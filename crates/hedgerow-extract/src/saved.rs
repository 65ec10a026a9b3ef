//! Reads a file that is already saved, as code that is written and not run.

use std::path::Path;

use hedgerow_model::time::Deadline;
use hedgerow_model::{Action, ToolKind};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::base::{Change, Text};
use crate::programs::dbt::is_yaml;
use crate::{ExtractContext, Walker, languages};

/// Whether [`extract_file`] could find anything in a file of this name.
pub fn may_hold_code(path: &Path) -> bool {
    languages::may_be_code(path) || is_yaml(path)
}

/// Every occurrence of everything that the file touches. Given the file's `earlier` content, only
/// what an edit from that would bring. `path` and `start` are absolute.
pub fn extract_file(
    path: &Path,
    content: &str,
    earlier: Option<&str>,
    start: &Path,
    context: &ExtractContext,
) -> Action {
    let mut walker = Walker::new(start, context);
    walker.every_occurrence = true;
    let (tool_name, tool_kind, change) = match earlier {
        None => {
            // Compared with its own copy on disk, a dbt file would bring nothing new.
            walker.remember(path, Text::default().into());
            ("Write", ToolKind::FileWrite, Change::Write(Text::source(Some(path), content).into()))
        }
        Some(earlier) => {
            // git may keep other line endings than the work tree has.
            let [earlier, content] = [earlier, content].map(|text| text.replace("\r\n", "\n"));
            walker.remember(path, Text::source(Some(path), &earlier).into());
            let deadline = context.deadline.as_ref().map(Deadline::instant);
            let edit = move |before: Text| {
                let [old, new] =
                    [before.as_str(), &content].map(|it| Vec::from_iter(it.split_inclusive('\n')));
                let mut after = Text::default();
                for step in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
                    if step.tag() == DiffTag::Equal {
                        let kept = old.get(step.old_range()).unwrap_or_default();
                        kept.iter().for_each(|line| after.push(&before.part(line)));
                    } else {
                        after.push_str(&new.get(step.new_range()).unwrap_or_default().concat());
                    }
                }
                after
            };
            ("Edit", ToolKind::FileEdit, Change::Edit(Box::new(edit)))
        }
    };
    walker.written(|walker| walker.require_text(path, content));
    walker.change(path, change);
    Action { tool_name: tool_name.to_owned(), tool_kind, tampering: Vec::new(), ..walker.finish() }
}
