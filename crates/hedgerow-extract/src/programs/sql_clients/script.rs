//! Parts a client's input into SQL and the client's own commands, and fills in its variables.

use hedgerow_sql::Dialect;

use super::run::ClientRun;
use super::table::Style;
use crate::Walker;
use crate::base::{Text, delimited, is_name_char, leading_name, listed, tail};
use crate::languages::sql;

const SQL_PLUS_COMMANDS: &str = "set spool prompt rem remark define def column col whenever exit \
                                 quit connect conn start host show ttitle break variable print";

impl ClientRun<'_> {
    pub(super) fn script(&mut self, walker: &mut Walker<'_>, script: &Text) {
        let script = &sql::without_jinja(script, &self.variables);
        let (mut pending, mut copied, mut at) = (Text::default(), 0, 0);
        // Where the statement in hand starts, if one does.
        let mut statement = None;
        while let Some(c) = tail(script, at).chars().next() {
            let rest = tail(script, at);
            let mut length = c.len_utf8();
            if c.is_whitespace() {
            } else if let Some(comment) = self.comment(rest) {
                length = comment;
            } else if let Some(command) = self
                .line_command(script, at, statement.is_none())
                .or_else(|| self.command(rest, statement.is_none()))
            {
                pending.push_slice(script, copied..at);
                self.judge(walker, &std::mem::take(&mut pending));
                self.meta(walker, &script.part(command));
                (length, copied, statement) = (command.len(), at + command.len(), None);
            } else if c == ';' {
                let start = statement.take().unwrap_or(at);
                if let Some(rows) = copied_rows(script.get(start..at).unwrap_or_default(), rest) {
                    pending.push_slice(script, copied..at + 1);
                    (length, copied) = (rows, at + rows);
                }
            } else if let Some((used, value)) = self.variable(script, at) {
                if !walker.spend(&value) {
                    return;
                }
                pending.push_slice(script, copied..at);
                pending.push(&value);
                (length, copied, statement) = (used, at + used, statement.or(Some(at)));
            } else {
                statement = statement.or(Some(at));
                length = self.quoted(rest).unwrap_or(leading_name(rest).len()).max(length);
                if !matches!(self.style, Style::Psql)
                    && "'\"`".contains(c)
                    && !self.variables.is_empty()
                {
                    // These clients fill in variables inside quotes too.
                    pending.push_slice(script, copied..at);
                    pending.push(&self.filled(&script.slice(at..at + length)));
                    copied = at + length;
                }
                length += rest.as_bytes().get(length..).map_or(0, plain_length);
            }
            at += length;
        }
        pending.push_slice(script, copied..script.len());
        self.judge(walker, &pending);
    }

    fn comment(&self, rest: &str) -> Option<usize> {
        let hashes = matches!(self.session.dialect, Dialect::MySql | Dialect::BigQuery);
        let slashes = self.session.dialect == Dialect::Snowflake;
        if rest.starts_with("--")
            || (hashes && rest.starts_with('#'))
            || (slashes && rest.starts_with("// "))
        {
            return Some(until(rest, 0, "\n"));
        }
        rest.starts_with("/*").then(|| until(rest, 2, "*/"))
    }

    fn quoted(&self, rest: &str) -> Option<usize> {
        let quote = rest.chars().next()?;
        if quote == '$' {
            let tag = rest
                .get(..leading_name(tail(rest, 1)).len() + 2)
                .filter(|tag| tag.ends_with('$'))?;
            return (self.style != Style::MySql).then(|| until(rest, tag.len(), tag));
        }
        let escapes =
            matches!(self.session.dialect, Dialect::MySql | Dialect::BigQuery | Dialect::Snowflake);
        let inside = rest.strip_prefix(['\'', '"', '`'])?;
        let closed = if escapes { delimited(inside, quote) } else { inside.split_once(quote) };
        Some(closed.map_or(rest.len(), |(inside, _)| inside.len() + 2))
    }

    /// A command that takes a whole line, and needs no `;` before it or after it.
    fn line_command<'t>(&self, script: &'t str, at: usize, between: bool) -> Option<&'t str> {
        if !matches!(self.style, Style::SqlCmd | Style::SqlPlus) {
            return None;
        }
        let before = script.get(..at)?.trim_end_matches([' ', '\t']);
        if !before.is_empty() && !before.ends_with('\n') {
            return None;
        }
        let line = tail(script, at).lines().next()?;
        let word = leading_name(line).to_lowercase();
        let is_command = match self.style {
            Style::SqlCmd => word == "go" || line.starts_with(':') || line.starts_with("!!"),
            _ if line.trim() == "/" => true,
            _ => between && (line.starts_with(['@', '!']) || listed(SQL_PLUS_COMMANDS, &word)),
        };
        is_command.then_some(line)
    }

    /// The client's own command that starts here, if one does.
    fn command<'t>(&self, rest: &'t str, between_statements: bool) -> Option<&'t str> {
        let is = |style| self.style == style || self.style == Style::Any;
        let named = tail(rest, 1).starts_with(|c: char| c.is_ascii_alphabetic());
        let ends: &[char] = match rest.chars().next()? {
            '\\' if self.style == Style::MySql && tail(rest, 1).starts_with(['G', 'g']) => {
                return rest.get(..2);
            }
            '\\' if self.style == Style::MySql => &['\n', ';'],
            '\\' if is(Style::Psql) && (rest.starts_with("\\!") || rest.starts_with("\\copy")) => {
                &['\n']
            }
            '\\' if is(Style::Psql) => &['\n', '\\'],
            '!' if (is(Style::Snowflake) || is(Style::Hive)) && between_statements && named => {
                &['\n', ';']
            }
            's' | 'S' if self.style == Style::Hive && between_statements => {
                leading_name(rest).eq_ignore_ascii_case("source").then_some(&['\n', ';'])?
            }
            '.' if is(Style::Dot) && between_statements && named => &['\n'],
            's' | 'S' | 'u' | 'U' | 'c' | 'C' if is(Style::MySql) && between_statements => {
                let words = if self.style == Style::Any {
                    "source system"
                } else {
                    "source system use connect"
                };
                listed(words, &leading_name(rest).to_lowercase()).then_some(&['\n', ';'])?
            }
            _ => return None,
        };
        rest.get(..tail(rest, 1).find(ends).map_or(rest.len(), |end| end + 1))
    }

    /// The length and the value of the variable that starts at `at`, if one does.
    fn variable(&self, script: &str, at: usize) -> Option<(usize, Text)> {
        let rest = tail(script, at);
        let forms: &[(&str, &str)] = match (self.style, rest.chars().next()?) {
            (Style::Psql, ':')
                if !script.get(..at)?.ends_with(|c| c == ':' || c == '[' || is_name_char(c)) =>
            {
                &[(":'", "'"), (":\"", "\""), (":", "")]
            }
            (Style::Snowflake, '&' | '<') => &[("&{", "}"), ("<%", "%>"), ("&", "")],
            (Style::SqlCmd, '$') => &[("$(", ")")],
            (Style::SqlPlus, '&') => &[("&&", ""), ("&", "")],
            (Style::Hive, '$') => {
                &[("${hivevar:", "}"), ("${hiveconf:", "}"), ("${var:", "}"), ("${", "}")]
            }
            _ => return None,
        };
        let (inside, close) =
            forms.iter().find_map(|(open, close)| Some((rest.strip_prefix(open)?, *close)))?;
        let inside = if close.is_empty() { inside } else { inside.trim_start() };
        let name = leading_name(inside);
        let after = tail(inside, name.len());
        let after =
            if close.is_empty() { after } else { after.trim_start().strip_prefix(close)? };
        let value = self.variables.get(&name.to_lowercase()).cloned().unwrap_or_else(Text::hole);
        let quote = if listed("' \"", close) { close } else { "" };
        name.starts_with(|c: char| !c.is_ascii_digit() || self.style == Style::SqlPlus)
            .then(|| (rest.len() - after.len(), value.between(quote, quote)))
    }

    /// Text with every variable in it filled in.
    pub(super) fn filled(&self, text: &Text) -> Text {
        let found = text
            .match_indices([':', '&', '<', '$'])
            .filter_map(|(at, _)| Some((at, self.variable(text, at)?)));
        text.spliced(found.map(|(at, (length, value))| (at..at + length, value)))
    }
}

/// How much can be passed over inside a statement, because it starts nothing of a client's own.
fn plain_length(bytes: &[u8]) -> usize {
    let is_plain = |byte: &&u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b' ' | b'('..=b',' | b'.' | b'=')
    };
    bytes.iter().take_while(is_plain).count()
}

/// The length up to and including `end`, or of everything if it never comes.
fn until(rest: &str, from: usize, end: &str) -> usize {
    tail(rest, from).find(end).map_or(rest.len(), |at| from + at + end.len())
}

/// The length of the rows that follow `COPY … FROM stdin` in a dump.
fn copied_rows(statement: &str, rest: &str) -> Option<usize> {
    let copies = leading_name(statement).eq_ignore_ascii_case("copy")
        && statement.to_lowercase().contains("from stdin");
    // With `-c`, the rows come from elsewhere and more statements may follow on the same line.
    (copies && tail(rest, 1).trim_start_matches([' ', '\r']).starts_with('\n'))
        .then(|| rest.find("\n\\.").map(|end| end + 3))?
}
