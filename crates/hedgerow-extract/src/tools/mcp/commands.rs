//! Tools that are given a command, a script or code. They are known by their arguments.

use std::path::Path;

use hedgerow_sql::looks_like_sql;
use itertools::Itertools;
use serde_json::Value;

use super::{McpCall, snake_case};
use crate::base::{Invocation, Text, json_items};
use crate::languages::{literals, python, shell, sql};
use crate::{Walker, languages, programs};

#[rustfmt::skip]
const COMMAND_KEYS: &[&str] = &[
    "command", "commands", "cmd", "cmds", "command_line", "commandline", "cmdline", "shell_command",
    "bash_command", "argv", "program", "executable",
];
const CODE_KEYS: &[&str] = &["code", "cell_source", "script", "source_code", "python", "bash"];
/// These hold what to run only if the tool's name says that it runs something.
const INPUT_KEYS: &[&str] = &["", "input", "chars", "stdin", "source", "line", "args", "arguments"];
const FILE_KEYS: &[&str] = &["path", "file", "file_path", "filename", "script_path"];
#[rustfmt::skip]
const FOLDER_KEYS: &[&str] = &[
    "cwd", "workdir", "work_dir", "working_dir", "working_directory", "directory", "dir", "dir_path",
    "exec_dir",
];
/// Text for people, which may quote a command.
#[rustfmt::skip]
const PROSE_KEYS: &[&str] = &[
    "description", "explanation", "justification", "reason", "prompt", "title", "summary", "message",
    "thought", "query", "pattern",
];

/// The arguments at one level of a call.
struct Fields<'a>(Vec<(String, &'a Value)>);

impl<'a> Fields<'a> {
    fn under(&self, keys: &'static [&str]) -> impl Iterator<Item = (&str, &'a Value)> {
        let wanted = self.0.iter().filter(|(key, _)| keys.contains(&key.as_str()));
        wanted.map(|(key, value)| (key.as_str(), *value))
    }

    fn text(&self, keys: &'static [&str]) -> Option<&'a str> {
        self.under(keys).find_map(|(_, value)| value.as_str().filter(|it| !it.is_empty()))
    }
}

/// False if the call may also be for another reader.
pub(super) fn read(walker: &mut Walker<'_>, call: &McpCall<'_>) -> bool {
    let runs = call.says(
        "shell sh bash zsh terminal console powershell pwsh command commands cmd process exec \
         execute run script python repl interpreter eval stdin",
    );
    // A host's own tool has no server, so `run_git_command` is about no other thing.
    let is_hosts = call.is_hosts_own() && runs;
    if (call.is_about_something_else() && !is_hosts) || call.says("search grep lint format") {
        return false;
    }
    let mut reader = Reader { call, runs, has_run: false };
    reader.level(walker, call.input);
    if !reader.has_run
        && (runs || call.says("keys keystrokes tmux pane"))
        && !call.says("sql query")
    {
        // Under any other key, a data client's command line is still plain to see.
        for (key, text) in call.strings() {
            if !PROSE_KEYS.contains(&key.as_str())
                && programs::names_data_program(first_word(text))
                && text.contains(' ')
            {
                reader.line(walker, text);
            }
        }
    }
    // An editor's `command` is a verb such as `create`, and a warehouse's SQL may lie beside it.
    reader.has_run && runs && call.argument("sql query statement content file_text").is_none()
}

fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

struct Reader<'c> {
    call: &'c McpCall<'c>,
    /// The tool's name says that it runs something.
    runs: bool,
    has_run: bool,
}

impl Reader<'_> {
    /// The JSON parser bounds the depth.
    fn level(&mut self, walker: &mut Walker<'_>, value: &Value) {
        let fields = Fields(match value.as_object() {
            Some(map) => map.iter().map(|(key, it)| (snake_case(key), it)).collect(),
            None => vec![(String::new(), value)],
        });
        let outer = walker.cwd.clone();
        let folder = fields.text(FOLDER_KEYS).map(|name| walker.expanded_path(name));
        walker.cwd = folder.clone().unwrap_or_else(|| outer.clone());
        self.fields(walker, &fields);
        let items = fields.0.iter().flat_map(|(_, inner)| json_items(inner));
        items.filter(|it| it.is_object()).for_each(|it| self.level(walker, it));
        folder.filter(|_| self.has_run).inspect(|folder| walker.visit(folder));
        walker.cwd = outer;
    }

    fn fields(&mut self, walker: &mut Walker<'_>, fields: &Fields<'_>) {
        let args = fields.under(&["args", "arguments"]).next().map(|(_, args)| args);
        let mut is_given = false;
        for (key, command) in fields.under(COMMAND_KEYS) {
            is_given = true;
            self.command(walker, command, args, key.ends_with('s'));
        }
        // An editor's `code` is what it writes.
        let writes =
            self.call.says("write edit create save insert") && fields.text(FILE_KEYS).is_some();
        for (key, code) in fields.under(CODE_KEYS).filter(|_| !writes) {
            is_given = true;
            let code = json_items(code).iter().filter_map(Value::as_str).join("\n");
            let language = fields.text(&["language", "lang", "interpreter", "runtime"]);
            self.code(walker, &code, &language.unwrap_or(key).to_lowercase(), args);
        }
        if is_given || !self.runs || self.call.says("sql query") {
            return;
        }
        for (_, input) in fields.under(INPUT_KEYS) {
            match input.as_str() {
                Some(code) => self.code(walker, code, "", None),
                None if input.is_array() => self.command(walker, input, None, false),
                None => {}
            }
        }
        if let Some(file) = fields.text(FILE_KEYS) {
            self.has_run |= run_file(walker, file, args);
        }
    }

    fn command(
        &mut self,
        walker: &mut Walker<'_>,
        command: &Value,
        args: Option<&Value>,
        is_list: bool,
    ) {
        let (own, more) = (words(Some(command)), words(args));
        let are_lines = is_list || own.first().is_some_and(|first| first.contains(' '));
        match (own.as_slice(), args.and_then(Value::as_str)) {
            ([], _) if self.runs && (command.is_number() || command.is_boolean()) => {
                walker.unreadable("the call's command is not text");
            }
            ([], _) => {}
            ([line], Some(rest)) => self.line(walker, &format!("{} {rest}", line.as_str())),
            ([line], None) if more.is_empty() => self.line(walker, line),
            _ if are_lines && more.is_empty() && !own.iter().any(|line| looks_like_sql(line)) => {
                self.line(walker, &Text::join(&own, "\n"));
            }
            ([first, rest @ ..], _) if !looks_like_sql(first) => {
                self.has_run = true;
                let all = [programs::words(first).as_slice(), rest, &more].concat();
                Invocation::default().with_words(&all).map(|call| programs::run(walker, &call));
            }
            _ => {}
        }
    }

    fn line(&mut self, walker: &mut Walker<'_>, line: &str) {
        let text = Text::source(None, line);
        if looks_like_sql(line) {
            // A warehouse's tool has its own reader, which knows the dialect and the defaults.
            if self.call.says("shell bash terminal command cmd stdin")
                && self.call.dialect().is_none()
            {
                sql::judge(walker, &mut Default::default(), &text);
            }
            return;
        }
        self.has_run = true;
        if self.call.mentions("powershell power_shell pwsh") {
            shell::run_call(walker, &shell::from_powershell(&text));
        } else {
            shell::run_call(walker, &text);
        }
    }

    fn code(&mut self, walker: &mut Walker<'_>, code: &str, language: &str, args: Option<&Value>) {
        let (text, call) = (Text::source(None, code), Invocation::default());
        let is_name = !code.is_empty() && !code.contains(char::is_whitespace);
        if is_name && run_file(walker, code, args) {
            self.has_run = true;
            return;
        }
        let named = languages::of_file(Path::new(&format!("cell.{language}")), code)
            .or_else(|| languages::of_file(Path::new(""), &format!("#!{language}")));
        let is_shell = language == "shell"
            || self.call.mentions("shell bash terminal stdin")
            || programs::names_data_program(first_word(code))
                && !first_word(code).contains(['.', '(']);
        match named {
            _ if looks_like_sql(code) => return self.line(walker, code),
            Some(language) => drop((language.read)(walker, &text, &call)),
            None if is_shell => self.line(walker, code),
            None if python::is_valid(code) || self.call.mentions("python jupyter") => {
                python::read(walker, &text, &call);
            }
            None => {
                literals::read_slashed(walker, &text, &call);
                if !self.call.says("js javascript node")
                    && !self.call.server_says("node js javascript")
                {
                    self.line(walker, code);
                }
            }
        }
        self.has_run = true;
    }
}

/// False if it is no script. A SQL file is for the reader of warehouses.
fn run_file(walker: &mut Walker<'_>, name: &str, args: Option<&Value>) -> bool {
    let call = Invocation { program: name.into(), args: words(args), ..Invocation::default() };
    languages::may_be_script(Path::new(name))
        && walker.path(name).is_file()
        && walker.run_file(&call, None).is_some()
}

fn words(value: Option<&Value>) -> Vec<Text> {
    let items = value.filter(|it| !it.is_number()).map(json_items).unwrap_or_default();
    let word = |item: &Value| match item {
        Value::String(text) => Some(Text::source(None, text)),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    };
    items.iter().filter_map(word).collect()
}
