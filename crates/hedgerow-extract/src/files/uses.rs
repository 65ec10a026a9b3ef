//! The files that a call would read or search. Whose they are is for the guard to say.

use std::path::{Path, is_separator};

use hedgerow_model::{FileUse, Intent};

use crate::Walker;
use crate::base::{Invocation, listed, paths};

/// Their arguments are text, or are followed in another way.
const NO_FILES: &str =
    "echo printf cd pushd export true false : basename dirname hedgerow zence ssh";
/// They show names or sizes, and no content.
const LISTERS: &str = "ls stat test [ file du tree find fd fdfind realpath readlink chmod chown touch mkdir get-childitem";
const SEARCHERS: &str = "grep egrep fgrep rg ag ack";
const ALWAYS_RECURSIVE: &str = "du tree find fd fdfind rg ag ack rsync tar zip 7z";
/// They print a file or copy it, where other programs may only log in with it.
const SHOWERS: &str = "cat tac head tail less more bat nl cut sort uniq sed gsed awk gawk jq yq strings xxd od base64 diff cp scp rsync tar zip get-content";
const LONGEST_PATH: usize = 4_096;

impl Walker<'_> {
    fn minds_files(&self) -> bool {
        self.executes && self.context.minds_files()
    }

    /// A name with a wildcard stands for what it matches. One that is no file is passed over.
    pub(crate) fn use_file(
        &mut self,
        name: &str,
        intent: Intent,
        is_recursive: bool,
        is_shown: bool,
    ) {
        if !self.minds_files()
            || name.is_empty()
            || name.len() > LONGEST_PATH
            || name.contains("://")
            || !self.step()
        {
            return;
        }
        let path = self.expanded_path(name);
        let is_pattern = paths::is_glob(name)
            && name.contains(is_separator)
            && !name.contains(char::is_whitespace)
            && !name.starts_with("/*");
        let found = if path.symlink_metadata().is_ok() {
            vec![path]
        } else if is_pattern {
            self.glob(&path.to_string_lossy()).iter().map(|it| Path::new(it).to_owned()).collect()
        } else {
            Vec::new()
        };
        self.action.files.extend(found.into_iter().map(|path| FileUse {
            path,
            intent,
            is_recursive,
            is_shown,
        }));
    }

    /// Any program may read whatever file it is given.
    pub(crate) fn use_arguments(&mut self, name: &str, call: &Invocation) {
        if !self.minds_files() || listed(NO_FILES, name) {
            return;
        }
        let (options, operands): (Vec<_>, Vec<_>) =
            call.args.iter().partition(|it| it.starts_with('-'));
        let letters: &[char] = if name == "ls" {
            &['R']
        } else if name == "cp" {
            &['r', 'R', 'a']
        } else {
            &['r', 'R']
        };
        let is_flagged = options.iter().any(|it| {
            it.as_str() == "--recursive" || !it.starts_with("--") && it.contains(letters)
        });
        let searches = listed(SEARCHERS, name);
        let is_shallow = call.args.windows(2).any(|it| matches!(it, [limit, depth] if listed("-maxdepth --max-depth -L -d", limit) && listed("0 1", depth))) || name == "du" && options.iter().any(|it| it.contains('s'));
        let is_recursive = listed(ALWAYS_RECURSIVE, name) && !is_shallow
            || is_flagged && (searches || listed("ls cp scp diff", name));
        // A search's first operand is what it looks for.
        let has_pattern = (searches || listed("fd fdfind", name))
            && !options.iter().any(|it| listed("-e -f --files", it));
        let joined =
            options.iter().filter_map(|it| Some(it.split_once('=')?.1)).filter(|_| !searches);
        // The last operand of a copy is written, which is followed elsewhere.
        let is_copy = listed("cp scp rsync", name)
            && !options
                .iter()
                .any(|it| name == "cp" && (it.as_str() == "-t" || it.starts_with("--target")));
        let operands = operands
            .iter()
            .take(operands.len().saturating_sub(is_copy.into()))
            .skip(has_pattern.into())
            .map(|it| it.trim_start_matches('@'));
        let before = self.action.files.len();
        for file in operands.chain(joined) {
            let only_looks = listed(LISTERS, name)
                || !listed(SHOWERS, name) && self.expanded_path(file).is_dir();
            let intent = if only_looks { Intent::Search } else { Intent::Read };
            self.use_file(file, intent, is_recursive, searches || listed(SHOWERS, name));
        }
        if is_recursive
            && self.action.files.len() == before
            && call.stdin.is_none()
            && !listed(SHOWERS, name)
        {
            self.use_file(".", Intent::Search, true, false);
        }
    }

    /// Code that runs may open any path that it quotes.
    pub(crate) fn use_quoted(&mut self, code: &str) {
        if self.minds_files() {
            for name in code
                .split(['\'', '"'])
                .filter(|it| it.contains(is_separator) && it.len() > 2 && !it.contains('\n'))
            {
                self.use_file(name, Intent::Read, false, false);
            }
        }
    }
}
