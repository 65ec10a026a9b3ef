//! Programs that pass text on. Their work is put off until a client needs the text.

use super::sed;
use crate::Walker;
use crate::base::{
    Arguments, Change, HOLE, Invocation, Stream, Syntax, Text, delimited, leading_name, listed,
    tail,
};

pub(crate) fn cat(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    Some(call.input(walker, &Arguments::parse(&call.args, "").operands))
}

pub(crate) fn tac(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    Some(reordered(cat(walker, call)?, |lines| lines.reverse()))
}

/// By whole lines. An order by keys or numbers is not followed.
pub(super) fn sorted(input: Stream, args: &Arguments) -> Stream {
    match args.options.iter().all(|(name, _)| listed("-r -u", name)) {
        true if args.has("-r") => reordered(input, |lines| lines.sort_by(|a, b| b.cmp(a))),
        true => reordered(input, |lines| lines.sort()),
        false => input,
    }
}

fn reordered(input: Stream, order: fn(&mut [&str])) -> Stream {
    input.filtered(move |text| {
        let mut lines = Vec::from_iter(text.lines());
        order(&mut lines);
        Text::join(lines.into_iter().map(|it| text.part(it).between("", "\n")), "")
    })
}

pub(crate) fn tee(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let (args, input) = (Arguments::parse(&call.args, ""), call.open(walker, "-"));
    for file in &args.operands {
        let change = Change::write_or_append(input.clone(), args.has("-a --append"));
        walker.change(&walker.path(file), change);
    }
    Some(input)
}

/// PowerShell's `Set-Content` and its kin.
pub(crate) fn set_content(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let valued = "-Value -value -InputObject -ItemType";
    let args = Syntax { valued, whole_words: true, ..Default::default() }.parse(&call.args);
    let value = args.value("-Value -value -InputObject").or(args.operands.get(1));
    let content = value.cloned().map_or_else(|| call.open(walker, "-"), Stream::line);
    let change = Change::write_or_append(content.clone(), args.has("-Append -append"));
    walker.change(&walker.path(args.operands.first()?), change);
    Some(content)
}

pub(crate) fn head_or_tail(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "-n --lines -c --bytes");
    let letters = args.options.iter().flat_map(|(name, _)| name.chars());
    let digits: String = letters.filter(char::is_ascii_digit).collect();
    let default = if digits.is_empty() { "10" } else { &digits };
    let count = args.value("-n --lines").map_or(default, Text::as_str);
    let from_start = count.starts_with('+');
    let count: usize = count.parse().ok().filter(|_| !args.has("-c --bytes -f -F"))?;
    let is_head = call.name() == "head";
    Some(call.input(walker, &args.operands).filtered(move |text| {
        let total = text.lines().count();
        lines_where(&text, |index, _| match (is_head, from_start) {
            (true, _) => index < count,
            (false, true) => index + 1 >= count,
            (false, false) => total - index <= count,
        })
    }))
}

pub(crate) fn grep(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "");
    if args.has("-q") {
        return Some(Stream::default());
    }
    if args.has("-l -L --files-with-matches --files-without-match") {
        return Some(super::listers::unfollowed());
    }
    let (pattern, files) = args.operands.split_first()?;
    if pattern.has_hole() || args.options.iter().any(|(name, _)| !listed("-v -E -i -h", name)) {
        return None;
    }
    let (inverted, extended, any_case) =
        (args.has("-v"), args.has("-E") || call.name() == "egrep", args.has("-i"));
    let pattern = pattern.clone();
    Some(call.input(walker, files).filtered(move |text| {
        match sed::compile(&pattern, extended, any_case) {
            Some(regex) => lines_where(&text, |_, line| regex.is_match(line) != inverted),
            None => Text::hole(),
        }
    }))
}

/// A line with a hole may be any line, so it stays.
pub(crate) fn lines_where(text: &Text, keep: impl Fn(usize, &str) -> bool) -> Text {
    let lines = text.split_inclusive('\n').enumerate();
    let kept = lines
        .filter(|(index, line)| line.contains(HOLE) || keep(*index, line.trim_end_matches('\n')));
    Text::join(kept.map(|(_, line)| text.part(line)), "")
}

/// Only one field, or with `N-` that field and the rest.
pub(crate) fn cut(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "-d --delimiter -f --fields -c -b");
    let (fields, mark) = (args.value("-f --fields")?, args.value("-d --delimiter")?.clone());
    let at = fields.trim_end_matches('-').parse::<usize>().ok()?.checked_sub(1)?;
    let most = if fields.ends_with('-') { at.saturating_add(1) } else { usize::MAX };
    (args.options.len() == 2 && mark.len() == 1).then(|| {
        call.input(walker, &args.operands).filtered(move |text| {
            field_of_lines(&text, |line| match line.contains(mark.as_str()) {
                true => Some(line.splitn(most, mark.as_str()).nth(at).unwrap_or_default()),
                false => Some(line),
            })
        })
    })
}

/// Only `/PATTERN/ { print $N }`, where the pattern is optional.
pub(super) fn awk(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "-F -v -f -i");
    let (program, files) = args.operands.split_first()?;
    let (pattern, action) = match program.trim().strip_prefix('/') {
        Some(rest) => delimited(rest, '/')?,
        None => ("", program.as_str()),
    };
    let action: String = action.split_whitespace().collect();
    let number = action.strip_prefix("{print$")?.strip_suffix('}')?;
    let at = number.trim_end_matches(';').parse::<usize>().ok()?.checked_sub(1)?;
    let (regex, mark) = (sed::compile(pattern, true, false)?, args.value("-F").cloned());
    let is_plain =
        args.options.iter().all(|(name, _)| name == "-F") && mark.iter().all(|it| it.len() == 1);
    is_plain.then(|| {
        call.input(walker, files).filtered(move |text| {
            field_of_lines(&text, |line| {
                let field = match mark.as_deref().filter(|it| *it != " ") {
                    Some(mark) => line.split(mark).nth(at),
                    None => line.split_whitespace().nth(at),
                };
                regex.is_match(line).then(|| field.unwrap_or_default())
            })
        })
    })
}

/// `field` gives `None` to leave a line out. A hole may hold any number of fields.
fn field_of_lines(text: &Text, field: impl Fn(&str) -> Option<&str>) -> Text {
    let mut kept = Text::default();
    for line in text.lines() {
        let Some(field) = (if line.contains(HOLE) { Some(HOLE) } else { field(line) }) else {
            continue;
        };
        kept.push(&text.part(field));
        kept.push_str("\n");
    }
    kept
}

/// Only the deletion of characters, or the exchange of one.
pub(crate) fn tr(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "");
    let sets: Vec<Text> = args.operands.iter().map(super::printers::unescape).collect();
    let (from, to) = match sets.as_slice() {
        [from] if args.has("-d") && !from.contains(['-', '[', '_']) => {
            (from.clone(), Text::default())
        }
        [from, to] if from.len() == 1 && to.len() == 1 && from.as_str() != "_" => {
            (from.clone(), to.clone())
        }
        _ => return None,
    };
    Some(call.open(walker, "-").filtered(move |text| {
        text.spliced(
            text.match_indices(|c| from.contains(c)).map(|(at, c)| (at..at + c.len(), to.clone())),
        )
    }))
}

pub(crate) fn envsubst(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let input = walker.load(&call.open(walker, "-"));
    let text = input.text.spliced(input.text.match_indices('$').filter_map(|(at, _)| {
        let rest = tail(&input.text, at + 1);
        let name = leading_name(rest.strip_prefix('{').unwrap_or(rest));
        let braces = if rest.starts_with('{') {
            tail(rest, name.len() + 1).starts_with('}').then_some(2)?
        } else {
            0
        };
        let value = || call.variable(walker, name).unwrap_or_else(Text::hole);
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit());
        is_name.then(|| (at..at + 1 + name.len() + braces, value()))
    }));
    Some(input.gap.map(Stream::from).into_iter().chain([text.into()]).collect())
}
