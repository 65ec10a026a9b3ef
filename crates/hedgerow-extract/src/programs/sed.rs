//! `sed`, as far as `s/a/b/` and `/a/d` go. Any other script gives unknown text.

use regex_lite::{Regex, RegexBuilder};

use super::filters::lines_where;
use super::{Invocation, Syntax};
use crate::change::Change;
use crate::stream::Stream;
use crate::text::{Text, tail};
use crate::walker::Walker;

#[derive(Clone)]
struct Script {
    commands: Text,
    extended: bool,
    /// It is in a file, or prints only some lines.
    opaque: bool,
}

pub(super) fn sed(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let syntax = Syntax { valued: "-e --expression -f --file", joined: "-i", ..Syntax::default() };
    let args = syntax.parse(&call.args);
    // The empty word is the backup suffix that BSD's `-i` needs.
    let mut operands = args.operands.iter().filter(|word| !word.is_empty()).cloned();
    let commands = if args.has(syntax.valued) {
        Text::join(args.values("-e --expression"), "\n")
    } else {
        operands.next()?
    };
    let script = Script {
        commands,
        extended: args.has("-E -r --regexp-extended"),
        opaque: args.has("-f --file -n --quiet"),
    };
    let files: Vec<Text> = operands.collect();
    if !args.has("-i --in-place") {
        return Some(
            call.input(walker, &files)
                .filtered(move |text| script.apply(text).unwrap_or_else(Text::hole)),
        );
    }
    for file in files {
        let script = script.clone();
        // What the file held is probably still there, and so is the text that the script adds.
        let unclear = |text: &Text| Text::join([text, &Text::hole()], "\n;\n");
        let edit = move |text: Text| script.apply(text.clone()).unwrap_or_else(|| unclear(&text));
        walker.change(&walker.path(&file), Change::Edit(Box::new(edit)));
    }
    Some(Stream::default())
}

impl Script {
    fn apply(&self, mut text: Text) -> Option<Text> {
        let mut rest = Some(self.commands.as_str()).filter(|_| !self.opaque)?;
        loop {
            rest = rest.trim_start_matches([';', ' ', '\n']);
            if rest.is_empty() {
                return Some(text);
            }
            if let Some(address) = rest.strip_prefix('/') {
                let (pattern, after) = delimited(address, '/')?;
                let regex = compile(pattern, self.extended, false)?;
                text = lines_where(&text, |_, line| !regex.is_match(line));
                rest = after.strip_prefix('d')?;
                continue;
            }
            let delimiter = rest.strip_prefix('s')?.chars().next()?;
            let (pattern, after) = delimited(tail(rest, 1 + delimiter.len_utf8()), delimiter)?;
            let (replacement, after) = delimited(after, delimiter)?;
            rest = after.trim_start_matches(['g', 'i', 'I']);
            let flags = after.strip_suffix(rest)?;
            let regex = compile(pattern, self.extended, flags.contains(['i', 'I']))?;
            text = substitute(&text, &regex, &self.commands.part(replacement), flags.contains('g'));
        }
    }
}

fn substitute(text: &Text, regex: &Regex, replacement: &Text, everywhere: bool) -> Text {
    let lines = text.lines().scan(0, |next, line| {
        let start = *next;
        *next += tail(text, start).find('\n').map_or(line.len(), |end| end + 1);
        Some((start, line))
    });
    text.spliced(lines.flat_map(|(start, line)| {
        regex.captures_iter(line).take(if everywhere { usize::MAX } else { 1 }).map(move |groups| {
            let group = |number| Text::from(groups.get(number).map_or("", |group| group.as_str()));
            let parts = replacement.match_indices(['&', '\\']).map(|(at, sign)| {
                match tail(replacement, at + 1).chars().next() {
                    _ if sign == "&" => (at..at + 1, group(0)),
                    Some(digit @ '0'..='9') => (at..at + 2, group(digit as usize - '0' as usize)),
                    Some('n') => (at..at + 2, "\n".into()),
                    Some(c) => (at..at + 1 + c.len_utf8(), c.to_string().as_str().into()),
                    None => (at..at + 1, Text::default()),
                }
            });
            let whole = groups.get(0).map_or(0..0, |whole| whole.range());
            (start + whole.start..start + whole.end, replacement.spliced(parts))
        })
    }))
}

/// The text before and after the next delimiter that is not escaped.
fn delimited(text: &str, delimiter: char) -> Option<(&str, &str)> {
    let mut escaped = false;
    text.split_once(|c| {
        let ends = c == delimiter && !escaped;
        escaped = c == '\\' && !escaped;
        ends
    })
}

/// Compiles a POSIX expression. In a basic one, `(` and the like are special only when escaped.
pub(super) fn compile(pattern: &str, extended: bool, any_case: bool) -> Option<Regex> {
    let (mut translated, mut chars) = (String::new(), pattern.chars().peekable());
    while let Some(c) = chars.next() {
        let (c, mut escaped) = if c == '\\' { (chars.next()?, true) } else { (c, false) };
        escaped ^= !extended && "(){}|+?".contains(c);
        escaped |= c == '$' && !extended && chars.peek().is_some_and(|next| *next != '\\');
        translated.extend(escaped.then_some('\\').into_iter().chain([c]));
    }
    let known = !pattern.contains(hedgerow_sql::HOLE);
    known.then(|| {
        RegexBuilder::new(&translated).case_insensitive(any_case).size_limit(1 << 20).build().ok()
    })?
}
