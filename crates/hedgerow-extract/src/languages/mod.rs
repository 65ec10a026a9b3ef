//! From a file's name or first line to its language, for running it and for writing it.

mod chunks;
pub(crate) mod embedded;
pub(crate) mod jobs;
pub(crate) mod literals;
pub(crate) mod python;
pub(crate) mod shell;
pub(crate) mod sql;

use std::path::Path;

use crate::Walker;
use crate::base::{HOLE, Invocation, Stream, Text, listed, program_name};
use crate::programs::sql_clients;

pub(crate) struct Language {
    extensions: &'static str,
    /// As a `#!` line names them.
    interpreters: &'static str,
    /// Reads code, and returns what it prints. The invocation's program is the file.
    pub(crate) read: Reader,
}

pub(crate) type Reader = fn(&mut Walker<'_>, &Text, &Invocation) -> Stream;

const fn language(extensions: &'static str, interpreters: &'static str, read: Reader) -> Language {
    Language { extensions, interpreters, read }
}

const LANGUAGES: &[Language] = &[
    language("sql ddl dml psql pgsql hql bql snowsql", "", sql_clients::read_sql_file),
    language("sh bash zsh ksh bats", "sh bash zsh ksh dash ash", shell::run),
    language("py pyw ipy", "python uv", python::read),
    language("ipynb", "", python::read_notebook),
    language(
        "js jsx mjs cjs ts tsx mts cts go java kt kts scala sc groovy rs cs swift dart",
        "node tsx ts-node bun deno",
        literals::read_slashed,
    ),
    language("r rb rake pl jl ex exs", "rscript ruby perl julia", literals::read_hashed),
    language("rmd qmd", "", chunks::read),
    language("php", "php", literals::read_mixed),
    language("tf hcl", "", literals::read_mixed),
    language("yml yaml", "", jobs::read_yaml),
    language("json toml", "", crate::programs::datahub::recipe::read),
    language("ps1", "pwsh", read_powershell),
];

/// Makefiles and the like are known by their whole names.
const TASKS: Language = language("", "", crate::programs::runners::read_task_file);

impl Language {
    pub(crate) fn read_written(&self, walker: &mut Walker<'_>, path: &Path, code: &Text) {
        if crate::programs::dbt::reads_sql_of(walker, path, code) {
            return;
        }
        (self.read)(walker, code, &Invocation { program: path.into(), ..Invocation::default() });
    }
}

pub(crate) fn read_powershell(walker: &mut Walker<'_>, code: &Text, call: &Invocation) -> Stream {
    shell::run(walker, &shell::from_powershell(code), call)
}

/// Whether a file's content is worth looking at. It goes by the name alone, and so costs nothing.
pub(crate) fn may_be_code(path: &Path) -> bool {
    path.extension().is_none() || is_named_as_code(path)
}

pub(crate) fn is_named_as_code(path: &Path) -> bool {
    by_extension(path).is_some()
}

/// Whether a file is of a kind that an interpreter runs, as opposed to data.
pub(crate) fn may_be_script(path: &Path) -> bool {
    by_extension(path).map_or(path.extension().is_none(), |it| !it.interpreters.is_empty())
}

/// `code` need only hold the first line.
pub(crate) fn of_file(path: &Path, code: &str) -> Option<&'static Language> {
    let Some(line) = code.strip_prefix("#!").and_then(|rest| rest.lines().next()) else {
        return by_extension(path);
    };
    let names = |language: &&Language| {
        line.split_whitespace().any(|word| listed(language.interpreters, &program_name(word)))
    };
    LANGUAGES.iter().find(names).or_else(|| by_extension(path))
}

fn by_extension(path: &Path) -> Option<&'static Language> {
    if crate::programs::runners::is_task_file(path) {
        return Some(&TASKS);
    }
    let name = path.file_name()?.to_str()?.to_lowercase();
    let name = [".j2", ".jinja", ".jinja2", ".tmpl", ".tpl"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(&name);
    let (_, extension) = name.rsplit_once('.')?;
    LANGUAGES.iter().find(|language| listed(language.extensions, extension))
}

impl Walker<'_> {
    /// Reads the file that `call` names as its program, with `read` or else by its language.
    ///
    /// None if it is missing or in no language that we know. An interpreter is no data client, so
    /// that is no reason to ask.
    pub(crate) fn run_file(&mut self, call: &Invocation, read: Option<Reader>) -> Option<Stream> {
        let path = self.path(&call.program);
        let is_missing = !self.exists(&path);
        if is_missing {
            self.report_missing_script(&path);
        }
        // After `cd "$UNKNOWN"`, a script of that name where the call started is the likely one.
        if self.cwd.to_string_lossy().contains(HOLE)
            && !self.start.to_string_lossy().contains(HOLE)
            && is_missing
        {
            return self.nested(|walker| {
                walker.cwd = walker.start.to_owned();
                walker.run_file(call, read)
            });
        }
        self.visit(&path);
        let first_line = self.first_line(&path)?;
        // With no `#!` line, the shell runs a text file itself.
        let is_plain = path.extension().is_none()
            && !first_line.starts_with("#!")
            && !first_line.contains(|c: char| c.is_control() && c != '\t');
        let read = read
            .or_else(|| Some(of_file(&path, &first_line)?.read))
            .or(is_plain.then_some(shell::run))?;
        let code = self.load(&self.open(&path)).text;
        self.require_text(&path, &code);
        Some(self.within_file(&path, |walker| read(walker, &code, call)))
    }
}

/// Each language's extensions and interpreters.
pub(crate) fn names() -> impl Iterator<Item = [&'static str; 2]> {
    LANGUAGES.iter().map(|language| [language.extensions, language.interpreters])
}
