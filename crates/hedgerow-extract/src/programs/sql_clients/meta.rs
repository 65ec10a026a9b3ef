//! A client's own commands, such as `\i` and `!source`. Those not named here touch nothing.

use hedgerow_clients::{Field, Found};
use hedgerow_model::{Confidence, Intent, Namespace, Target};

use super::run::ClientRun;
use super::table::{Role, Style};
use crate::Walker;
use crate::base::{Arguments, Change, Finding, Invocation, Stream, Text, listed};
use crate::languages::{shell, sql};

impl ClientRun<'_> {
    pub(super) fn meta(&mut self, walker: &mut Walker<'_>, command: &Text) {
        if !walker.step() {
            return;
        }
        let line = command.trim();
        let end = if ["\\!", "!!", "@@"].iter().any(|short| line.starts_with(short)) {
            2
        } else if self.style == Style::SqlPlus && line.starts_with(['@', '!']) {
            1
        } else {
            line.find([' ', '\t', '(']).unwrap_or(line.len())
        };
        let (name, rest) = line.split_at_checked(end).unwrap_or((line, ""));
        let name = name.trim_end_matches('+').to_lowercase();
        let rest = self.filled(&command.part(rest.trim()));
        let argument = rest.part(rest.trim_end_matches(';').trim_matches(['\'', '"']));
        let outer = std::mem::replace(&mut walker.here, command.clone());
        match name.as_str() {
            super::DUMP => self.restore(walker),
            "@" | "start" => self.include(walker, &script_name(&first_word(&argument))),
            "\\i" | "\\include" | ":r" | "!run" | "!source" | "!load" | ".read" | "source"
            | "\\."
                if !argument.is_empty() =>
            {
                self.include(walker, &argument)
            }
            "\\ir" | "\\include_relative" | "@@" => {
                let folder =
                    self.file.as_deref().and_then(std::path::Path::parent).unwrap_or(&walker.cwd);
                self.include(walker, &folder.join(argument.as_str()).to_string_lossy());
            }
            "use" | "connect" | "\\u" | "\\r" if self.style == Style::MySql => {
                self.configure(Role::Schema, &first_word(&rest))
            }
            "\\c" | "\\connect" if first_word(&rest).as_str() == "-" => {
                self.reconnect(walker, &rest)
            }
            "\\c" | "\\connect" if !rest.is_empty() && !rest.starts_with('-') => {
                self.session.schema = None;
                let address = if rest.contains('=') { argument } else { first_word(&rest) };
                self.configure(Role::Database, &address);
                self.reconnect(walker, &rest);
            }
            "!connect" if self.style == Style::Hive => {
                self.configure(Role::Schema, &first_word(&rest))
            }
            "!connect" | ":connect" => {
                (self.session.database, self.session.schema) = (None, None);
                let field = if name == "!connect" { Field::Profile } else { Field::Host };
                walker.connect(
                    self.locator,
                    self.call,
                    &Arguments::default(),
                    Found::one(field, &first_word(&rest)),
                );
            }
            ".open" => self.configure(Role::LocalFile, &argument),
            "\\copy" => sql::judge(
                walker,
                &mut self.session,
                &Text::join([&command.slice(1..5), &rest], " "),
            ),
            "\\!" | "!!" | "!" | "host" | "!sh" | "!system" | "system" | ".shell" | ".system" => {
                shell::run(walker, &rest, &Invocation::bare("", &self.call.env));
            }
            "\\set" | "!define" | ":setvar" | "define" | "def" => {
                let (variable, value) = rest.split_once([' ', '=']).unwrap_or((&rest, ""));
                let value = if value.contains('`') || !walker.spend_value(rest.weight()) {
                    Text::hole()
                } else {
                    rest.part(value.trim_matches([' ', '=', '\'', '"']))
                };
                self.variables.insert(variable.to_lowercase(), value);
            }
            "\\o" | "\\out" | ":out" | "spool" | "!spool" | ".output" | ".once"
                if !argument.is_empty() && !listed("off stdout", &argument) =>
            {
                walker.change(&walker.path(&argument), Change::Write(Stream::output_of("a query")));
            }
            "\\gexec" => walker.unreadable("\\gexec runs SQL that a query produces"),
            _ if listed("\\d \\dt \\dv \\dm \\dn \\dp \\z \\sv", &name) => {
                self.describe(walker, &name, &first_word(&rest))
            }
            _ => {}
        }
        walker.here = outer;
    }

    /// psql's `\c` keeps the host and the port, unless it is given others or a connection string.
    fn reconnect(&mut self, walker: &mut Walker<'_>, rest: &str) {
        let words = Vec::from_iter(rest.split_whitespace());
        let given = match words.as_slice() {
            _ if rest.contains('=') || rest.contains("://") => {
                Found::of_string(rest.trim_matches(['\'', '"', ';']))
            }
            [_, _, host, port @ ..] => {
                let now = walker.connections.first().and_then(|it| it.route.first());
                let mut given = Found::default();
                given.set(Field::Host, now.map_or(hedgerow_model::HOLE, |it| &it.place));
                given.set(
                    Field::Port,
                    &now.and_then(|it| it.port).map(|it| it.to_string()).unwrap_or_default(),
                );
                for (field, word) in
                    [Field::Host, Field::Port].into_iter().zip([host].into_iter().chain(port))
                {
                    if *word != "-" {
                        given.set(field, word);
                    }
                }
                given
            }
            _ => return,
        };
        let found = walker.connect(self.locator, self.call, &Arguments::default(), given);
        crate::connections::complete(&mut self.session, &found);
    }

    /// `\d table` reads one table's metadata. With a wildcard or no name, it lists a namespace.
    fn describe(&mut self, walker: &mut Walker<'_>, command: &str, pattern: &Text) {
        if !pattern.is_empty() && !pattern.contains(['*', '?']) && command != "\\dn" {
            return sql::judge(walker, &mut self.session, &pattern.between("select * from ", ""));
        }
        let lower = pattern.to_lowercase().replace('"', "");
        let mut qualifiers =
            lower.rsplit('.').skip(1).map(|part| (!part.contains('*')).then(|| part.to_owned()));
        let schema = qualifiers.next().unwrap_or_else(|| self.session.schema.clone());
        let namespace = Namespace {
            database: qualifiers.next().unwrap_or_else(|| self.session.database.clone()),
            schema,
        };
        if namespace != Namespace::default() {
            let target = Target::Namespace(namespace);
            let finding = Finding::new(target, Intent::Search, Confidence::High, "shell");
            walker.touch(finding, &walker.here.clone());
        }
    }
}

/// SQL*Plus adds `.sql` to a name that has no extension.
pub(super) fn script_name(name: &Text) -> Text {
    let extension =
        if std::path::Path::new(name.as_str()).extension().is_some() { "" } else { ".sql" };
    Text::join([name, &extension.into()], "")
}

fn first_word(text: &Text) -> Text {
    text.part(text.split([' ', '\t', ';']).next().unwrap_or_default())
}
