//! SQL in the string literals of languages for which we have no parser.
//!
//! A light lexer skips comments, joins literals across `+`, and remembers named strings so that
//! it can fill templates. What then looks like SQL counts, unless it is logged, thrown or asserted.

use std::collections::HashMap;

use hedgerow_model::Confidence;
use hedgerow_sql::looks_like_sql;

use crate::Walker;
use crate::base::{Arguments, Invocation, Stream, Text, leading_name, listed, tail};
use crate::languages::embedded::{
    self, Reading, fill_braces, fill_dollars, fill_percents, unescaped,
};
use crate::programs::frameworks;

pub(crate) const INTERPRETERS: &str = "node nodejs tsx ts-node ts-node-dev nodemon vite-node deno rscript ruby php perl go java kotlin scala julia";
/// Calls that hand their text to a shell.
const STARTERS: &str = "execSync execaCommand execaCommandSync shell_exec system";

/// Calls and keys whose text is for people.
const PROSE: &str = "log info warn warning error errorf debug trace print println printf fprintf \
    fprintln eprintln writeline puts cat message stop panic fatal fatalf alert it test describe \
    expect tobe toequal tocontain tomatch echo raise placeholder title label help description \
    usage example hint tooltip alt comment error_message";

/// Reads a language whose comments start with `//` and `/*`.
pub(crate) fn read_slashed(walker: &mut Walker<'_>, code: &Text, call: &Invocation) -> Stream {
    read_script(walker, code, call, &["//", "/*"]);
    Stream::output_of(&call.name())
}

/// Reads a language whose comments start with `#`.
pub(crate) fn read_hashed(walker: &mut Walker<'_>, code: &Text, call: &Invocation) -> Stream {
    read_script(walker, code, call, &["#"]);
    Stream::output_of(&call.name())
}

/// Reads a language that has both kinds of comment.
pub(crate) fn read_mixed(walker: &mut Walker<'_>, code: &Text, call: &Invocation) -> Stream {
    read_script(walker, code, call, &["//", "/*", "#"]);
    Stream::output_of(&call.name())
}

/// Reads code for a console, which is connected already.
pub(crate) fn read_strings(walker: &mut Walker<'_>, code: &Text) {
    read(walker, code, &Invocation::default(), &[]);
}

fn read_script(walker: &mut Walker<'_>, code: &Text, call: &Invocation, comments: &[&str]) {
    let (outer, before) = (walker.connections.clone(), walker.action.touches.len());
    let intent = walker.executes.then(|| frameworks::script::connect(walker, code, call)).flatten();
    read(walker, code, call, comments);
    if let Some(intent) = intent.filter(|it| it.changes() || walker.action.touches.len() == before)
    {
        walker.touch_database(hedgerow_model::Target::Namespace, intent);
    }
    walker.connections = outer;
}

/// Reads the code that an interpreter is given: inline, as a file, or on its input.
pub(crate) fn run(walker: &mut Walker<'_>, call: &Invocation) {
    let name = call.name();
    let reader = match name.as_str() {
        "rscript" | "ruby" | "perl" | "julia" => read_hashed,
        "php" => read_mixed,
        _ => read_slashed,
    };
    let inline = if name == "php" { "-r" } else { "-e -E -p --eval --print" };
    let valued = format!(
        "{inline} -r --require --import --loader -I -cp --env-file --env-file-if-exists --project -P --watch-path"
    );
    let args = Arguments::parse(&call.args, &valued);
    let mut call = call.clone();
    let chosen =
        args.operands.iter().find_map(|it| Some(it.strip_prefix("dotenv_config_path=")?.into()));
    let chosen: Text =
        chosen.or_else(|| call.variable(walker, "DOTENV_CONFIG_PATH")).unwrap_or(".env".into());
    let preloaded = args
        .values("-r --require --import")
        .filter(|it| it.contains("dotenv"))
        .map(|_| chosen.as_str());
    // Of several files the last wins, and none beats the environment.
    for file in Vec::from_iter(
        preloaded.chain(args.values("--env-file --env-file-if-exists").map(Text::as_str)),
    )
    .into_iter()
    .rev()
    {
        let variables = crate::connections::dotenv::variables_in(walker, &walker.path(file), &call);
        call.env.extend(call.loading(walker, variables, false));
    }
    let call = &call;
    let operands = args.operands.iter().map(Text::as_str).collect::<Vec<_>>();
    let (script, code) = match (name.as_str(), operands.as_slice()) {
        _ if args.has("--check -c -l --test --version") => return,
        _ if args.has(inline) => (None, Text::join(args.values(inline), "\n")),
        ("deno", ["eval", ..]) => (None, args.operands.get(1).cloned().unwrap_or_default()),
        (_, ["run" | "watch", file, ..]) => (Some(*file), Text::default()),
        (_, [] | ["-", ..]) => (None, walker.load(&call.stdin.clone().unwrap_or_default()).text),
        (_, [file, ..]) => (Some(*file), Text::default()),
    };
    let Some(script) = script else {
        reader(walker, &code, call);
        return;
    };
    // Such as `php artisan` and `node node_modules/typeorm/cli.js`.
    let installed = script
        .rsplit_once("node_modules/")
        .and_then(|(_, it)| it.trim_start_matches(".bin/").split('/').next());
    let (program, words) = (
        crate::base::program_name(installed.unwrap_or(script).split('@').next().unwrap_or(script)),
        call.args.iter().skip_while(|it| it.as_str() != script).skip(1),
    );
    frameworks::note(walker, &program, &call.with_args(&Vec::from_iter(words.cloned())));
    let is_package = name == "go" && !script.ends_with(".go");
    let ends: &[&str] = if is_package {
        &["/main.go"]
    } else {
        &["", ".ts", ".js", ".mjs", "/index.ts", "/index.js"]
    };
    let is_file = |name: &String| walker.exists(&walker.path(name)) && !walker.path(name).is_dir();
    let program = ends
        .iter()
        .map(|end| format!("{script}{end}"))
        .find(is_file)
        .unwrap_or_else(|| script.into());
    let call = Invocation { program: program.as_str().into(), ..call.clone() };
    walker.run_file(&call, Some(reader));
}

enum Token<'a> {
    Word(&'a str),
    Literal(Text),
    Mark(char),
}

fn read(walker: &mut Walker<'_>, code: &Text, call: &Invocation, comments: &[&str]) {
    let lower = code.to_ascii_lowercase();
    let has_local_tables = lower.contains("sqlite") || lower.contains("duckdb");
    let reading =
        Reading { extractor: "literal", confidence: Confidence::Medium, has_local_tables };
    let tokens = tokens(code, comments);
    let mut named: HashMap<&str, Text> = HashMap::new();
    // For each open bracket, whether what is inside it is prose.
    let (mut open, mut at) = (Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let mut before = tokens.get(..at).unwrap_or_default().iter().rev().take(3);
        let label = before.find(|token| !matches!(token, Token::Mark('=' | ':' | '!' | '<' | '-')));
        let label = if let Some(Token::Word(word)) = label { word } else { "" };
        let is_prose = || {
            let label = label.to_lowercase();
            listed(PROSE, &label) || label.ends_with("error") || label.ends_with("exception")
        };
        match token {
            Token::Mark('(') => open.push(is_prose() || label.starts_with("assert")),
            Token::Mark('{') => open.push(false),
            Token::Mark(')' | '}') => drop(open.pop()),
            Token::Literal(_) => {
                let is_silent = is_prose() || open.last() == Some(&true);
                let function = match tokens.get(..at) {
                    Some([.., Token::Word(function), Token::Mark('(')]) => function,
                    _ => "",
                };
                let text = joined(&tokens, &mut at, &named);
                if !walker.spend_bytes(text.len()) {
                    return;
                }
                if !is_silent && looks_like_sql(&text) {
                    let sql = fill_percents(&text, |_| Text::hole());
                    embedded::judge(walker, &mut walker.session(), &sql, reading);
                } else if walker.executes && listed(STARTERS, function) && text.contains(' ') {
                    crate::languages::shell::run(walker, &text, &Invocation::bare("sh", &call.env));
                } else if let Some(sql) = table_call(function, &text).filter(|_| !is_silent) {
                    embedded::judge(walker, &mut walker.session(), &sql, reading);
                } else if text.len() < 256 && !label.is_empty() {
                    named.insert(label, text);
                }
            }
            _ => {}
        }
        at += 1;
    }
}

/// The SQL that a call such as Spark's `table("db.t")` stands for, if it is given a qualified name.
fn table_call(function: &str, name: &Text) -> Option<Text> {
    let verb = match function.to_lowercase().as_str() {
        "table" | "dbreadtable" => "select * from ",
        "saveastable" | "insertinto" | "writeto" => "insert into ",
        _ => return None,
    };
    let is_name =
        name.contains('.') && name.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
    is_name.then(|| name.between(verb, ""))
}

/// The literal at `at` with what is added to it. `at` moves to the last token that was used.
fn joined(tokens: &[Token<'_>], at: &mut usize, named: &HashMap<&str, Text>) -> Text {
    let value = |name: &str| named.get(name).cloned().unwrap_or_else(Text::hole);
    let mut text = Text::default();
    loop {
        match tokens.get(*at) {
            Some(Token::Literal(piece)) => {
                let piece = fill_dollars(&piece.replaced("#{", &"${".into()), |n| Some(value(n)));
                text.push(&fill_braces(&piece, value));
            }
            Some(Token::Word(name)) => text.push(&value(name)),
            _ => {}
        }
        match tokens.get(*at + 1..).unwrap_or_default() {
            [Token::Mark('+'), Token::Literal(_) | Token::Word(_), ..]
            | [Token::Mark('.'), Token::Literal(_), ..] => *at += 2,
            _ => return text,
        }
    }
}

fn tokens<'a>(code: &'a Text, comments: &[&str]) -> Vec<Token<'a>> {
    let (mut tokens, mut rest) = (Vec::new(), code.as_str());
    let after = |text: &'a str, end: &str| text.split_once(end).map_or("", |(_, rest)| rest);
    let has_long_strings = comments.contains(&"#");
    while let Some(c) = rest.chars().next() {
        let word = leading_name(rest);
        let follows_word = code.get(..code.len() - rest.len()).is_some_and(|before| {
            before.ends_with(|c: char| c.is_alphanumeric() || "&<".contains(c))
        });
        // An apostrophe in markup, or a lifetime, opens no string.
        let may_open_string = c != '\'' || !follows_word;
        if let Some(comment) = comments.iter().find(|start| rest.starts_with(**start)) {
            rest = after(rest, if *comment == "/*" { "*/" } else { "\n" });
        } else if let Some((body, next)) = heredoc(rest) {
            tokens.push(Token::Literal(code.part(body)));
            rest = next;
        } else if may_open_string && let Some((body, next)) = quoted(rest, has_long_strings) {
            tokens.push(Token::Literal(unescaped(&code.part(body))));
            rest = next;
        } else if word.is_empty() {
            tokens.extend((!c.is_whitespace() && !"$@#".contains(c)).then_some(Token::Mark(c)));
            rest = tail(rest, c.len_utf8());
        } else {
            tokens.push(Token::Word(word));
            rest = tail(rest, word.len());
        }
    }
    tokens
}

/// The string that starts here, and what follows it.
fn quoted(rest: &str, has_long_strings: bool) -> Option<(&str, &str)> {
    let quote = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|q| rest.starts_with(q))?;
    let body = tail(rest, quote.len());
    let mut chars = body.char_indices();
    while let Some((at, c)) = chars.next() {
        if c == '\\' {
            chars.next();
        } else if let Some(next) = tail(body, at).strip_prefix(quote) {
            return Some((body.get(..at)?, next));
        } else if c == '\n' && quote == "'" && !has_long_strings {
            return Some(("", tail(body, at)));
        }
    }
    Some((body, ""))
}

/// `<<~SQL` in Ruby and `<<<SQL` in PHP.
fn heredoc(rest: &str) -> Option<(&str, &str)> {
    let opening = rest.strip_prefix("<<")?;
    let opening = opening.strip_prefix(['<', '~', '-']).unwrap_or(opening);
    let tag = leading_name(opening.trim_start_matches(['\'', '"']));
    if tag.len() < 2 || !tag.chars().all(|c| c.is_ascii_uppercase() || c == '_') {
        return None;
    }
    let body = opening.split_once('\n').map_or("", |(_, body)| body);
    let lines = body.split_inclusive('\n');
    let end = lines.take_while(|line| leading_name(line.trim_start()) != tag).map(str::len).sum();
    body.split_at_checked(end)
}
