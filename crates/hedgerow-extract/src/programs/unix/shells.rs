//! Programs that start shells, or build command lines.

use crate::base::{Arguments, Invocation, Stream, Syntax, Text, ends_in, listed};
use crate::languages::shell;
use crate::programs::unknown;
use crate::{Walker, languages, programs};

/// Beyond this many command lines, one with unknown arguments stands for the rest.
const MAX_COMMAND_LINES: usize = 500;

pub(crate) fn shell(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse_leading(&call.args, "-o -O --rcfile --init-file");
    if args.has("-n --version --help") {
        return None;
    }
    if args.has("-c") {
        let (script, words) = args.operands.split_first()?;
        let inner = call
            .with_words(words)
            .or_else(|| call.with_words(std::slice::from_ref(&call.program)))?;
        return Some(shell::run(walker, script, &inner));
    }
    match call.with_words(&args.operands) {
        Some(inner) if !args.has("-s") && !listed("- /dev/stdin", &inner.program) => {
            walker.run_file(&inner, Some(shell::run))
        }
        _ => {
            let script = walker.load(call.stdin.as_ref()?).text;
            let inner = Invocation { args: args.operands, stdin: None, ..call.clone() };
            Some(shell::run(walker, &script, &inner))
        }
    }
}

pub(crate) fn powershell(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let is_start =
        |arg: &Text| listed("-c -command -f -file", &arg.to_lowercase()) || ends_in(arg, ".ps1");
    let mut words = call.args.get(call.args.iter().position(is_start)?..)?;
    if words.first()?.starts_with('-') {
        words = words.get(1..)?;
    }
    let inner = call.with_words(words)?;
    if ends_in(&inner.program, ".ps1") && !inner.program.contains(' ') {
        return walker.run_file(&inner, Some(languages::read_powershell));
    }
    Some(languages::read_powershell(walker, &Text::join(words, " "), call))
}

/// `su -c 'command'` and the like.
pub(crate) fn command_option(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let inner = call.with_args(&[]);
    let own: Vec<Text> = call.args.iter().take_while(|arg| arg.as_str() != "--").cloned().collect();
    let args = Arguments::parse(&own, "-c --command -s --shell -u -g");
    match (args.value("-c --command"), &call.stdin) {
        (Some(script), _) => Some(shell::run(walker, script, &inner)),
        (None, Some(input)) if args.operands.len() <= 2 && own.len() == call.args.len() => {
            let script = walker.load(input).text;
            Some(shell::run(walker, &script, &Invocation { stdin: None, ..inner }))
        }
        (None, _) => unknown::unknown(walker, call),
    }
}

/// Runs every script in a folder.
pub(crate) fn run_parts(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "-a --arg -u --umask --regex");
    let folder = args.operands.first().filter(|_| !args.has("--list --test"))?;
    for script in walker.glob(&format!("{}/*", folder.as_str())) {
        programs::run(walker, &call.with_words(&[script.as_str().into()])?);
    }
    None
}

/// `xargs`, and GNU `parallel`.
pub(crate) fn xargs(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let valued = "-I -n -L -P -d -a -s -E -j --jobs --max-args --max-procs --delimiter --arg-file";
    let args =
        Syntax { valued, joined: "-i", ends_at: Some(0), ..Syntax::default() }.parse(&call.args);
    let is_parallel = call.name() == "parallel";
    let mut groups = args.operands.split(|word| word.as_str() == ":::");
    let mut command = groups.next()?.to_vec();
    if command.is_empty() {
        command.push("echo".into());
    } else if command.first().is_some_and(|program| programs::only_reads(program)) {
        return None;
    }
    let file = args.value("-a --arg-file").map_or("-", Text::as_str);
    let input = match groups.next() {
        Some(values) => Text::join(values, "\n"),
        None => walker.load(&call.open(walker, file)).text,
    };
    let by_line = is_parallel || args.has("-I -i --replace -0 --null -d --delimiter");
    let items = if by_line {
        let lines = input.split(['\n', '\0']).map(|line| input.part(line.trim()));
        lines.filter(|line| !line.is_empty()).collect()
    } else {
        words(&input)
    };
    let placeholder =
        args.value("-I -i --replace").map(Text::as_str).filter(|text| !text.is_empty());
    let placeholder = placeholder.or((args.has("-i --replace")
        || (is_parallel && command.iter().any(|word| word.contains("{}"))))
    .then_some("{}"));
    let per_line = args.value("-n -L --max-args").and_then(|count| count.parse().ok());
    let per_line = if placeholder.is_some() || is_parallel {
        1
    } else {
        per_line.unwrap_or(items.len()).max(1)
    };
    let rest = [Text::hole()];
    let rest = (items.len().div_ceil(per_line) > MAX_COMMAND_LINES).then_some(rest.as_slice());
    let call = Invocation { stdin: Some(Stream::default()), args: Vec::new(), ..call.clone() };
    let run = |walker: &mut Walker<'_>, items: &[Text]| {
        let words: Vec<Text> = match placeholder.zip(items.first()) {
            Some((placeholder, item)) => {
                command.iter().map(|word| word.replaced(placeholder, item)).collect()
            }
            None => command.iter().chain(items).cloned().collect(),
        };
        let inner = call.with_words(&words)?;
        // parallel hands its words to a shell. A second layer of quotes shows that this is meant.
        let is_quoted = |word: &Text| word.starts_with(['"', '\'']) && word.ends_with(['"', '\'']);
        let is_script = is_parallel && (inner.program.contains(' ') || words.iter().any(is_quoted));
        Some(if is_script {
            shell::run(walker, &Text::join(&words, " "), &call)
        } else {
            programs::run(walker, &inner)
        })
    };
    let lines = items.chunks(per_line).take(MAX_COMMAND_LINES);
    let mut output: Stream = lines.map(|items| run(walker, items)).collect::<Option<_>>()?;
    if let Some(rest) = rest {
        let name = if is_parallel { "parallel" } else { "xargs" };
        walker.leave_out(format_args!("{name} is over the limit of {MAX_COMMAND_LINES} commands"));
        output.append(run(walker, rest)?);
    }
    Some(output)
}

/// Splits at blanks outside quotes, and drops the quotes.
pub(crate) fn words(input: &Text) -> Vec<Text> {
    let mut quote = None;
    let words = input.split(|c: char| {
        if "'\"".contains(c) && quote.is_none_or(|open| open == c) {
            quote = quote.xor(Some(c));
        }
        c.is_whitespace() && quote.is_none()
    });
    let unquoted = |word: &str| {
        let quote = word.matches(['\'', '"']).next().unwrap_or_default();
        input.part(word).replaced(quote, &Text::default())
    };
    words.filter(|word| !word.is_empty()).map(unquoted).collect()
}
