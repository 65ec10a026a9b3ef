//! Dotted names, in all their spellings.

use crate::keywords::is_reserved;
use crate::tokens::{Kind, Tokens};
use crate::{Dialect, HOLE};

#[derive(Clone, Debug)]
pub(crate) struct Name {
    /// Lower-cased and unquoted. The schema of `db..t` is empty.
    pub(crate) parts: Vec<String>,
    /// The index of its first token.
    pub(crate) at: usize,
    /// The index after its last token.
    pub(crate) next: usize,
}

impl Name {
    /// A name that was given as a string.
    pub(crate) fn from_text(text: &str, at: usize, next: usize) -> Self {
        let unquoted = |part: &str| part.trim_matches([' ', '"', '`', '[', ']']).to_lowercase();
        Self { parts: text.split('.').map(unquoted).collect(), at, next }
    }

    pub(crate) fn leaf(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }

    /// The name, if it has only one part.
    pub(crate) fn bare(&self) -> Option<&str> {
        (self.parts.len() == 1).then(|| self.leaf())
    }
}

impl Tokens<'_> {
    /// The name that starts here. A placeholder in it becomes a [`HOLE`].
    pub(crate) fn name(&self, at: usize) -> Option<Name> {
        let starts = match self.kind(at) {
            Kind::Word => self.key(at + 1) == "." || !is_reserved(self.key(at)),
            Kind::Number => !self.get(at).text.bytes().all(|byte| byte.is_ascii_digit()),
            kind => matches!(kind, Kind::Quoted | Kind::Parameter),
        };
        if !starts {
            return None;
        }
        let mut parts = Vec::new();
        let mut next = self.part(at, &mut parts);
        loop {
            let dots = match (self.key(next), self.key(next + 1)) {
                (".", ".") => 2,
                (".", _) => 1,
                (":", _) if self.is_attached(next) && self.is_attached(next + 1) => 1,
                _ => break,
            };
            let kind = self.kind(next + dots);
            let is_wildcard = self.key(next + dots) == "*";
            if !matches!(kind, Kind::Word | Kind::Number | Kind::Quoted | Kind::Parameter)
                && !is_wildcard
            {
                break;
            }
            if dots == 2 {
                parts.push(String::new());
            }
            next = self.part(next + dots, &mut parts);
        }
        Some(Name { parts, at, next })
    }

    /// Whether a name starts here, and nothing comes after it.
    pub(crate) fn ends_with_name(&self, at: usize) -> bool {
        self.name(at).is_some_and(|name| self.kind(name.next) == Kind::Nothing)
    }

    /// Adds the part that starts here, or the several that one pair of quotes holds.
    fn part(&self, at: usize, parts: &mut Vec<String>) -> usize {
        if self.kind(at) == Kind::Quoted {
            let token = self.get(at);
            let mark = self.source.get(token.end.saturating_sub(1)..token.end).unwrap_or_default();
            let text = token.text.to_lowercase().replace(&mark.repeat(2), mark);
            if text.contains('/') {
                parts.push(text);
            } else {
                let text = without_templates(&text);
                let text = if text.contains('.') { text.replace(':', ".") } else { text };
                parts.extend(text.split('.').map(str::to_owned));
            }
            return at + 1;
        }
        let hyphens = matches!(self.dialect, Dialect::BigQuery | Dialect::Generic);
        let mut part = String::new();
        let mut next = at;
        while next == at || self.is_attached(next) {
            let token = self.get(next);
            match token.kind {
                Kind::Parameter => part.push_str(HOLE),
                Kind::Word | Kind::Number => part.push_str(token.text),
                Kind::Symbol if token.key == "*" => part.push('*'),
                Kind::Symbol if token.key == "-" && hyphens => part.push('-'),
                _ => break,
            }
            next += 1;
        }
        parts.push(if part.is_ascii() { part } else { part.to_lowercase() });
        next
    }
}

/// Turns each `{x}`, `${x}` and `{{ x }}` into a [`HOLE`].
fn without_templates(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, inside)) = text.split_once('{')
        && let Some((_, after)) = inside.split_once('}')
    {
        plain.push_str(before.trim_end_matches('$'));
        plain.push_str(HOLE);
        text = after.trim_start_matches('}');
    }
    plain + text
}
