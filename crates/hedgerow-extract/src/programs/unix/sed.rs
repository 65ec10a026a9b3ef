//! `sed`, as far as `s`, `d`, `p`, `a`, `i` and `c` go, and the same edits in `perl -pe`.

use std::ops::Range;

use regex_lite::{Regex, RegexBuilder};

use crate::Walker;
use crate::base::{Change, HOLE, Invocation, Stream, Syntax, Text, delimited, tail};
use crate::files::unclear_edit;

#[derive(Clone)]
struct Script {
    commands: Text,
    extended: bool,
    perl: bool,
    /// The whole file is one line.
    slurps: bool,
    /// Only what is asked for is printed.
    quiet: bool,
}

enum Address {
    Line(usize),
    Last,
    Matching(Regex),
}

pub(crate) fn sed(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let syntax = Syntax { valued: "-e --expression -f --file", joined: "-i", ..Syntax::default() };
    let args = syntax.parse(&call.args);
    // The empty word is the backup suffix that BSD's `-i` needs.
    let mut operands = args.operands.iter().filter(|word| !word.is_empty()).cloned();
    let commands = match args.value("-f --file") {
        Some(file) => walker.load(&call.open(walker, file)).text,
        None if args.has(syntax.valued) => Text::join(args.values("-e --expression"), "\n"),
        None => operands.next()?,
    };
    let script = Script {
        commands,
        extended: args.has("-E -r --regexp-extended"),
        perl: false,
        slurps: args.has("-z"),
        quiet: args.has("-n --quiet"),
    };
    Some(script.run(walker, call, &operands.collect::<Vec<_>>(), args.has("-i --in-place")))
}

/// None unless Perl is used as a filter or an editor.
pub(crate) fn perl(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args =
        Syntax { valued: "-e -E -M -I", joined: "-i", ..Syntax::default() }.parse(&call.args);
    if !args.has("-p -n") || !args.has("-e -E") {
        return None;
    }
    let script = Script {
        commands: Text::join(args.values("-e -E"), ";"),
        extended: true,
        perl: true,
        slurps: args.has("-0"),
        quiet: !args.has("-p"),
    };
    Some(script.run(walker, call, &args.operands, args.has("-i")))
}

impl Script {
    fn run(
        self,
        walker: &mut Walker<'_>,
        call: &Invocation,
        files: &[Text],
        in_place: bool,
    ) -> Stream {
        let edit = move |text: Text| {
            let known = Some(&text)
                .filter(|text| !(in_place && text.trim().trim_start_matches(HOLE).is_empty()));
            known.and_then(|text| self.apply(text.clone())).unwrap_or_else(|| {
                // What is printed may be any part of the input, or none of it.
                if in_place { unclear_edit(&text, &self.commands) } else { Text::hole() }
            })
        };
        if !in_place {
            return call.input(walker, files).filtered(edit);
        }
        for file in files {
            walker.change(&walker.path(file), Change::Edit(Box::new(edit.clone())));
        }
        Stream::default()
    }

    fn apply(&self, mut text: Text) -> Option<Text> {
        let (mut rest, mut printed) = (self.commands.as_str(), Text::default());
        loop {
            rest = rest.trim_start_matches([';', ' ', '\n']);
            if rest.is_empty() {
                return Some(if self.quiet { printed } else { text });
            }
            let filter = rest.strip_prefix("print unless ").map(|rest| (rest, true));
            let filter = filter.or(rest.strip_prefix("print if ").map(|rest| (rest, false)));
            if let Some((mut condition, negated)) = filter {
                let chosen = self.choose(&text, &mut condition, negated)?;
                chosen.into_iter().for_each(|line| printed.push_slice(&text, line));
                rest = condition;
                continue;
            }
            let chosen = self.choose(&text, &mut rest, false)?;
            let (command, after) = rest.split_at_checked(1)?;
            rest = after;
            match command {
                "s" => text = self.substitute(&text, chosen, &mut rest)?,
                _ if self.perl => return None,
                "d" => text = text.spliced(chosen.into_iter().map(|line| (line, Text::default()))),
                "p" if self.quiet => {
                    chosen.into_iter().for_each(|it| printed.push_slice(&text, it))
                }
                "a" | "i" | "c" => {
                    let added = rest.trim_start_matches([' ', '\\', '\n']);
                    let (added, after) = delimited(added, '\n').unwrap_or((added, ""));
                    rest = after;
                    let mut added = super::printers::unescape(&self.commands.part(added));
                    added = added.replaced("\\\n", &"\n".into());
                    added.push_str("\n");
                    if command == "a" && !text.ends_with('\n') {
                        added = Text::join([&"\n".into(), &added], "");
                    }
                    let place = |line: Range<usize>| match command {
                        "a" => line.end..line.end,
                        "i" => line.start..line.start,
                        _ => line,
                    };
                    text = text.spliced(chosen.into_iter().map(|it| (place(it), added.clone())));
                }
                _ => return None,
            }
        }
    }

    /// The lines that the address at the start of `rest` selects, each with its line break.
    fn choose(&self, text: &str, rest: &mut &str, negated: bool) -> Option<Vec<Range<usize>>> {
        let first = self.address(rest)?;
        let last = if take(rest, ',') { Some(self.address(rest)??) } else { None };
        let negated = negated ^ take(rest, '!');
        *rest = rest.trim_start_matches(' ');
        let (mut chosen, mut start, mut inside) = (Vec::new(), 0, false);
        for (index, line) in text.split_inclusive(|c| c == '\n' && !self.slurps).enumerate() {
            let range = start..start + line.len();
            let fits = |address: &Address| match address {
                Address::Line(number) => index + 1 == *number,
                Address::Last => range.end == text.len(),
                Address::Matching(regex) => regex.is_match(line.trim_end_matches('\n')),
            };
            let selected = inside || first.as_ref().is_none_or(fits);
            inside = selected
                && last.as_ref().is_some_and(|last| match last {
                    Address::Line(number) => index + 1 < *number,
                    _ => !(inside && fits(last)),
                });
            start = range.end;
            chosen.extend((selected != negated).then_some(range));
        }
        Some(chosen)
    }

    /// None if it cannot be understood, and `Some(None)` if there is none.
    fn address(&self, rest: &mut &str) -> Option<Option<Address>> {
        if take(rest, '/') {
            let (pattern, after) = delimited(rest, '/')?;
            *rest = after;
            let any_case = take(rest, if self.perl { 'i' } else { 'I' });
            return Some(Some(Address::Matching(compile(pattern, self.extended, any_case)?)));
        }
        if take(rest, '$') {
            return Some(Some(Address::Last));
        }
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let (number, after) = rest.split_at_checked(digits)?;
        *rest = after;
        // GNU's `0,/a/` may end on the first line, and otherwise starts there.
        Some(number.parse().ok().map(|number: usize| Address::Line(number.max(1))))
    }

    fn substitute(&self, text: &Text, lines: Vec<Range<usize>>, rest: &mut &str) -> Option<Text> {
        let opener = rest.chars().next()?;
        let closer = if self.perl && opener == '{' { '}' } else { opener };
        let (pattern, after) = delimited(tail(rest, opener.len_utf8()), closer)?;
        let after =
            if opener == closer { after } else { after.trim_start().strip_prefix(opener)? };
        let (replacement, after) = delimited(after, closer)?;
        *rest = after.trim_start_matches(|c| "giIm".contains(c) || (self.perl && c == 's'));
        let flags = after.strip_suffix(*rest)?;
        let mut pattern = pattern.to_owned();
        if let Some((before, quoted)) = pattern.split_once("\\Q").filter(|_| self.perl) {
            let (quoted, after) = quoted.split_once("\\E").unwrap_or((quoted, ""));
            pattern = [before, &regex_lite::escape(quoted), after].concat();
        }
        for mode in flags.matches(['s', 'm']).filter(|_| self.perl) {
            pattern.insert_str(0, &format!("(?{mode})"));
        }
        let regex = compile(&pattern, self.extended, flags.contains(['i', 'I']))?;
        let replacement = self.commands.part(replacement);
        let most = if flags.contains('g') { usize::MAX } else { 1 };
        Some(text.spliced(lines.into_iter().flat_map(|line| {
            let whole = text.get(line.clone()).unwrap_or_default();
            let content = if self.slurps { whole } else { whole.trim_end_matches(['\r', '\n']) };
            let replacement = &replacement;
            regex.captures_iter(content).take(most).map(move |groups| {
                let found = groups.get(0).map_or(0..0, |found| found.range());
                let range = line.start + found.start..line.start + found.end;
                (range, self.filled(replacement, &groups))
            })
        })))
    }

    /// A replacement with its escapes read and its groups filled in.
    fn filled(&self, replacement: &Text, groups: &regex_lite::Captures<'_>) -> Text {
        let group = |number| Text::from(groups.get(number).map_or("", |group| group.as_str()));
        let signs = ['\\', if self.perl { '$' } else { '&' }];
        replacement.spliced(replacement.match_indices(signs).map(|(at, sign)| {
            match (sign, tail(replacement, at + 1).as_bytes()) {
                ("&", _) => (at..at + 1, group(0)),
                (_, [digit @ b'0'..=b'9', ..]) => (at..at + 2, group(usize::from(digit - b'0'))),
                ("$", [b'{', digit @ b'0'..=b'9', b'}', ..]) => {
                    (at..at + 4, group(usize::from(digit - b'0')))
                }
                ("$", [b'&', ..]) => (at..at + 2, group(0)),
                ("$", _) => (at..at + 1, Text::hole()),
                (_, [b'n', ..]) => (at..at + 2, "\n".into()),
                (_, [b't', ..]) => (at..at + 2, "\t".into()),
                (_, [byte, ..]) if byte.is_ascii() => {
                    (at..at + 2, replacement.slice(at + 1..at + 2))
                }
                _ => (at..at + 1, Text::default()),
            }
        }))
    }
}

fn take(rest: &mut &str, mark: char) -> bool {
    rest.strip_prefix(mark).map(|after| *rest = after).is_some()
}

/// Compiles a POSIX expression. In a basic one, `(` and the like are special only when escaped.
pub(crate) fn compile(pattern: &str, extended: bool, any_case: bool) -> Option<Regex> {
    let (mut translated, mut chars) = (String::new(), pattern.chars().peekable());
    while let Some(c) = chars.next() {
        let (c, mut escaped) = if c == '\\' { (chars.next()?, true) } else { (c, false) };
        escaped ^= !extended && "(){}|+?".contains(c);
        escaped |= c == '$' && !extended && chars.peek().is_some_and(|next| *next != '\\');
        translated.extend(escaped.then_some('\\').into_iter().chain([c]));
    }
    let known = !pattern.contains(HOLE);
    known.then(|| {
        RegexBuilder::new(&translated).case_insensitive(any_case).size_limit(1 << 20).build().ok()
    })?
}
