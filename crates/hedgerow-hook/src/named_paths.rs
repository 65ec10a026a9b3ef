//! The paths in a payload that could not be read as a call, found without parsing it.

use hedgerow_model::path::on_windows;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// No more than this many are remembered, and later ones may repeat.
const MOST_REMEMBERED: usize = 100_000;
const LONGEST_PATH: usize = 4_096;

/// Every word or quoted phrase of this JSON that may be a path, once, as it leads from `cwd`.
pub(crate) fn named_paths<'a>(json: &'a [u8], cwd: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
    let is_quote = |byte: &u8| matches!(byte, b'"' | b'\'' | b'`');
    let phrases = json.split(is_quote).flat_map(|phrase| {
        let mut before = 0;
        let ends_word = move |byte: &u8| {
            let is_escaped = std::mem::replace(&mut before, *byte) == b'\\';
            match byte {
                b' ' => !is_escaped,
                b'n' | b'r' | b't' => is_escaped,
                _ => matches!(byte, b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>' | b'=' | b','),
            }
        };
        [phrase].into_iter().chain(phrase.split(ends_word))
    });
    let mut seen = HashSet::new();
    let is_new = move |word: &&'a [u8]| {
        if seen.len() == MOST_REMEMBERED {
            seen.clear();
        }
        (1..LONGEST_PATH).contains(&word.len()) && seen.insert(*word)
    };
    let paths = phrases.filter(is_new).map(move |word| {
        let word = String::from_utf8_lossy(word);
        // In JSON, the backslash between two folders is doubled.
        let word = if cfg!(windows) {
            on_windows(&word.replace(r"\\", "/").replace('\\', ""))
        } else {
            word.replace('\\', "")
        };
        let at_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|it| word.strip_prefix(it));
        at_home
            .zip(std::env::home_dir())
            .map_or_else(|| cwd.join(&word), |(it, home)| home.join(it))
    });
    // One look is far cheaper than the search for a workspace.
    paths.filter(move |path| path.parent() != Some(cwd) || path.exists())
}
