//! Moving rows between tables and files.

use hedgerow_model::{Intent, Target};

use super::{Scanner, Verb};
use crate::tokens::Kind;

impl Scanner<'_, '_> {
    pub(super) fn copy(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        if tokens.key(at + 1) == "into" {
            self.begin(Verb::None);
            let next = self.required_table(at + 2, Intent::Write)?;
            let from = tokens.find(next, &["from"])?;
            self.frame.table_at = Some(from + 1);
            return Some(from + 1);
        }
        if !self.at_start(at) {
            return None;
        }
        if tokens.key(at + 1) == "from" && tokens.key(at + 2) == "database" {
            let to = self.namespace(at + 3, true, Target::Contents, Intent::Read)?;
            return self.namespace(to + 1, true, Target::Namespace, Intent::Write);
        }
        let direction = tokens.find(at + 1, &["from", "to"])?;
        let (table, file) = match tokens.key(direction) {
            "from" => (Intent::Write, Intent::Read),
            _ => (Intent::Read, Intent::Write),
        };
        self.paths(direction + 1..direction + 2, file);
        if tokens.key(at + 1) == "("
            || tokens.key(at + 1) == "files" && tokens.key(at + 2) == "into"
        {
            return None;
        }
        self.table(tokens.skip(at + 1, &["binary"]), table);
        Some(direction + 1)
    }

    pub(super) fn transfer(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        match (tokens.key(at), tokens.key(at + 1)) {
            ("unload", "(") => {
                let to = tokens.after(at + 1);
                self.paths(to..to + 2, Intent::Write);
                if matches!(tokens.kind(at + 2), Kind::Text | Kind::Verbatim)
                    || tokens.is_hole(at + 2)
                {
                    self.run_text(at + 2);
                }
                None
            }
            ("export", "data" | "model") => {
                let options = tokens.find(at, &["options"])? + 1;
                self.paths(options..tokens.after(options), Intent::Write);
                None
            }
            (verb @ ("export" | "import"), _) => {
                let (table, file) = if verb == "export" {
                    (Intent::Read, Intent::Write)
                } else {
                    (Intent::Write, Intent::Read)
                };
                self.paths(tokens.level(at).take(16), file);
                self.table(tokens.find(at, &["table"])? + 1, table)
            }
            ("load", "data" | "xml") => {
                let into = self.find_or_report(at, &["into", "overwrite"])?;
                let name = tokens.skip(into, &["into", "overwrite", "temp", "temporary", "table"]);
                let replaces = tokens.key(into) == "overwrite" || tokens.before(into) == "replace";
                let next = self
                    .required_table(name, if replaces { Intent::Mutate } else { Intent::Write })?;
                if tokens.key(into + 1).starts_with("temp") && name > into + 1 {
                    self.make_latest_temporary();
                }
                self.paths(at..into, Intent::Read);
                let Some(files) = tokens.find(next, &["files"]) else { return Some(next) };
                self.paths(files..tokens.after(files + 1), Intent::Read);
                Some(files + 1)
            }
            ("load" | "unload", _) => None,
            // The commands on stages, of which only a table's own stage matters.
            (verb, _) => {
                let stage =
                    tokens.level(at).take(16).find(|at| tokens.get(*at).text.starts_with('@'))?;
                let intent = match verb {
                    "put" => Intent::Write,
                    "remove" | "rm" => Intent::Mutate,
                    _ => Intent::Read,
                };
                self.table(stage, intent)
            }
        }
    }
}
