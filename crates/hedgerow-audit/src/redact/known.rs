//! The names and paths that reading a call has shown to be just that.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hedgerow_model::{Action, Target, Touch};

use super::vocabulary;

pub(super) struct Known {
    /// Each lower-cased word of each name that is touched.
    touched: HashSet<String>,
    /// The table or the bucket of each name that is touched now, and not only written down.
    running: HashSet<String>,
    /// Part of the call runs against data and could not be read.
    has_gap: bool,
    paths: Vec<PathBuf>,
}

impl Known {
    pub(super) fn of(action: &Action) -> Self {
        let named = || action.touches.iter().filter(|it| it.target != Target::Unknown);
        let words_of = |touch: &Touch| Vec::from_iter(words(&touch.target.to_string()));
        let main_word = |touch: &Touch| match &touch.target {
            Target::Path(_) => words_of(touch).into_iter().next(),
            Target::Urn(urn) => words(urn.short_name()).last(),
            _ => words_of(touch).pop(),
        };
        let is_unknown = |it: &Touch| it.executes && it.target == Target::Unknown;
        let files = action.touches.iter().filter_map(|it| it.position.file.as_ref());
        let paths = files.chain(&action.target_paths).chain(&action.visited_paths);
        Self {
            touched: named().flat_map(words_of).collect(),
            running: named().filter(|it| it.executes).filter_map(main_word).collect(),
            has_gap: action.unreadable.iter().any(|it| it.executes)
                || action.touches.iter().any(is_unknown),
            paths: Vec::from_iter(paths.cloned().collect::<HashSet<_>>()),
        }
    }

    /// Whether the text is made of touched names alone, in any quoting.
    pub(super) fn has_name(&self, text: &str) -> bool {
        let is_punctuation = |c: char| ".-/:*\"'`[](),".contains(c);
        text.chars().all(|c| is_word(c) || is_punctuation(c))
            && text.contains(is_word)
            && words(text).all(|word| self.touched.contains(&word))
    }

    pub(super) fn has_path(&self, text: &str) -> bool {
        let path = Path::new(text.trim_start_matches("~/").trim_start_matches("./"));
        let is_plain = text.chars().all(|c| is_word(c) || "-./~*".contains(c));
        let extension = path.extension().and_then(|it| it.to_str());
        (is_plain && extension.is_some_and(vocabulary::is_extension))
            || (text.contains(is_word) && self.paths.iter().any(|it| it.ends_with(path)))
    }

    /// Whether the text names something that the call touches now.
    pub(super) fn is_run_in(&self, text: &str) -> bool {
        words(text).any(|word| self.running.contains(&word))
    }

    /// Whether the text may be the SQL in which the touches were found.
    pub(super) fn may_be_sql(&self, text: &str) -> bool {
        self.may_run(text) || words(text).any(|word| self.touched.contains(&word))
    }

    /// Whether the text may be SQL that runs, as opposed to the contents of a file.
    pub(super) fn may_run(&self, text: &str) -> bool {
        self.is_run_in(text) || (self.has_gap && hedgerow_sql::looks_like_sql(text))
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c| !is_word(c)).filter(|word| !word.is_empty()).map(str::to_lowercase)
}
