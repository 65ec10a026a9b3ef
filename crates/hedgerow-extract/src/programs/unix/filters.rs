//! Programs that pass text on. Their work is put off until a client needs the text.

use super::sed;
use crate::Walker;
use crate::base::{
    Arguments, Change, HOLE, Invocation, Stream, Syntax, Text, leading_name, listed, tail,
};

pub(crate) fn cat(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    Some(call.input(walker, &Arguments::parse(&call.args, "").operands))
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
