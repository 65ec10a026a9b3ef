//! Programs whose output follows from their arguments.

use std::path::Path;

use crate::Walker;
use crate::base::{Arguments, HOLE, Invocation, Stream, Text, tail};

pub(crate) fn echo(_: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let is_option = |arg: &&Text| {
        arg.strip_prefix('-').is_some_and(|letters| {
            !letters.is_empty() && letters.chars().all(|c| "neE".contains(c))
        })
    };
    let options: String = call.args.iter().take_while(is_option).map(Text::as_str).collect();
    let text = Text::join(call.args.iter().skip_while(is_option), " ");
    // Without `-e`, bash keeps `\n` and zsh breaks the line. No SQL holds a bare `\n`.
    let text =
        if options.contains('e') { unescape(&text) } else { text.replaced("\\n", &"\n".into()) };
    Some(if options.contains('n') { text.into() } else { Stream::line(text) })
}

pub(crate) fn printf(args: &[Text]) -> Text {
    let mut args = args.iter().skip_while(|arg| arg.as_str() == "--").peekable();
    let format = args.next().map(unescape).unwrap_or_default();
    let mut output = Text::default();
    loop {
        let (mut changes, mut done, mut consumed) = (Vec::new(), 0, false);
        for (at, _) in format.match_indices('%') {
            let rest = tail(&format, at + 1)
                .trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.".contains(c));
            let Some(conversion) = rest.chars().next().filter(|_| at >= done) else { continue };
            done = format.len() - rest.len() + conversion.len_utf8();
            consumed |= conversion != '%';
            let value = match conversion {
                '%' => "%".into(),
                'b' => args.next().map(unescape).unwrap_or_default(),
                _ => args.next().cloned().unwrap_or_default(),
            };
            changes.push((at..done, value));
        }
        output.push(&format.spliced(changes));
        if output.is_cut() || !consumed || args.peek().is_none() {
            return output;
        }
    }
}

/// Reads `\n`, `\x41` and the like.
pub(crate) fn unescape(text: &Text) -> Text {
    text.spliced(text.match_indices('\\').filter_map(|(at, _)| {
        let rest = tail(text, at + 1);
        let number = |skip: usize, most: usize, radix: u32| {
            let digits =
                tail(rest, skip).chars().take(most).take_while(|c| c.is_digit(radix)).count();
            let code = u32::from_str_radix(rest.get(skip..skip + digits)?, radix).ok()?;
            Some((char::from_u32(code)?, skip + digits))
        };
        let (c, length) = match rest.chars().next()? {
            'n' => ('\n', 1),
            't' => ('\t', 1),
            'r' => ('\r', 1),
            c @ ('\\' | '\'' | '"') => (c, 1),
            'x' => number(1, 2, 16)?,
            'u' => number(1, 4, 16)?,
            _ => number(0, 3, 8)?,
        };
        Some((at..at + 1 + length, c.to_string().into()))
    }))
}

/// Programs that print a path.
pub(crate) fn path(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "");
    let first = args.operands.first();
    let text = match call.name().as_str() {
        "pwd" => walker.cwd.as_path().into(),
        "dirname" => {
            let parent =
                Path::new(first.filter(|path| !path.ends_with(HOLE))?.as_str()).parent()?;
            if parent.as_os_str().is_empty() { ".".into() } else { parent.into() }
        }
        "basename" => {
            let name = first?.trim_end_matches('/').rsplit('/').next()?;
            let suffix = args.operands.get(1).map_or("", Text::as_str);
            first?.part(name.strip_suffix(suffix).unwrap_or(name))
        }
        // A name of its own, so that what is written there can be found again.
        "mktemp" => {
            let at = walker.here.position(0);
            let number = at.map_or(0, |at| u64::from(at.line) << 16 | u64::from(at.column));
            format!("/tmp/{HOLE}.{number}").into()
        }
        "which" => installed(first?),
        _ => walker.path(first?).as_path().into(),
    };
    Some(Stream::line(text))
}

/// The path of an installed program, as far as it is known.
pub(crate) fn installed(name: &Text) -> Text {
    Text::join([&Text::default(), &Text::hole(), &"bin".into(), name], "/")
}
