//! Cells, and IPython's and Databricks' `%` and `!` commands in them.

use hedgerow_sql::{Dialect, Session};

use super::Python;
use super::value::{Args, Foreign, Value};
use crate::base::{Arguments, Text, leading_name, listed, tail};
use crate::languages::embedded::{fill_braces, fill_dollars};
use crate::languages::literals::{read_hashed, read_slashed};

const SQL: &str = "sql bigquery bqsql sparksql read_sql snowflake athena";
/// Cell magics whose body is still Python.
const PYTHON: &str = "python python3 time timeit capture prun pyspark spark";

impl Python<'_, '_> {
    /// Reads a file of Python, which may be a notebook in Databricks' source format.
    pub(super) fn script(&mut self, code: &Text) {
        if !code.starts_with("# MAGIC") && !code.contains("\n# MAGIC") {
            return self.source(code);
        }
        for cell in code.split("# COMMAND ----------") {
            let lines = cell.split_inclusive('\n').filter_map(|line| line.strip_prefix("# MAGIC"));
            let lines: Vec<Text> =
                lines.map(|it| code.part(it.strip_prefix(' ').unwrap_or(it))).collect();
            self.source(&code.part(cell));
            let magic = Text::join(&lines, "");
            if let Some(command) = magic.trim_start().strip_prefix('%') {
                self.cell_magic(&magic.part(command));
            }
        }
    }

    pub(super) fn cell(&mut self, cell: &Text) {
        self.walker.use_quoted(cell);
        let first = cell.trim_start().lines().next().unwrap_or_default().trim_end();
        if first.starts_with("%%") || listed("%sql %md %sh %python %r %scala", first) {
            self.cell_magic(&cell.part(cell.trim_start().trim_start_matches('%')));
        } else {
            self.source(cell);
        }
    }

    fn cell_magic(&mut self, cell: &Text) {
        let name = leading_name(cell);
        let rest = tail(cell, name.len());
        let (line, body) = rest.split_once('\n').unwrap_or((rest, ""));
        let (line, body) = (cell.part(line.trim()), cell.part(body));
        match name {
            _ if listed(SQL, name) => self.sql_magic(name, &cell.part(rest)),
            _ if listed(PYTHON, name) => self.source(&body),
            "sh" if !line.starts_with('-') => self.spawn(&cell.part(rest).into(), &Args::default()),
            "bash" | "sh" | "script" => self.spawn(&body.into(), &Args::default()),
            "run" => self.line_magic(&Text::join([&"%".into(), cell], "")),
            "r" | "R" => drop(read_hashed(self.walker, &body, &self.call)),
            "scala" => drop(read_slashed(self.walker, &body, &self.call)),
            "writefile" => {
                let file = line.part(line.rsplit(' ').next().unwrap_or_default());
                self.change(&file, crate::base::Change::Write(body.into()));
            }
            _ => {}
        }
    }

    pub(super) fn line_magic(&mut self, line: &Text) {
        let line = &line.replaced("\\\n", &" ".into());
        let command = line.trim_start_matches(['%', '!']);
        let name = if line.starts_with('!') { "" } else { leading_name(command) };
        let rest = line.part(tail(command, name.len()).trim());
        match name {
            _ if !line.starts_with(['%', '!']) => {}
            "" | "sx" | "system" => self.spawn(&self.expanded(&rest).into(), &Args::default()),
            _ if listed(SQL, name) => self.sql_magic(name, &rest),
            "time" | "timeit" => self.source(&rest),
            "run" => {
                if let Some(file) = rest.split_whitespace().find(|word| !word.starts_with('-')) {
                    self.run_here(file.trim_matches(['"', '\'']));
                }
            }
            "env" => {
                if let Some((name, value)) = rest.split_once(['=', ' ']) {
                    self.call.env.insert(name.into(), Some(rest.part(value).into()));
                }
            }
            _ => {}
        }
    }

    /// Fills in `{name}`, `{{name}}` and `$name` from Python's variables.
    fn expanded(&self, text: &Text) -> Text {
        let text = fill_dollars(text, |name| self.lookup(name).as_ref().map(Value::text));
        let text = text.replaced("{{", &"{".into()).replaced("}}", &"}".into());
        fill_braces(&text, |name| self.lookup(name).unwrap_or_default().text())
    }

    /// The first line may hold a connection, options and a variable before any SQL.
    pub(super) fn sql_magic(&mut self, name: &str, text: &Text) {
        let text = self.expanded(text);
        let line = text.lines().next().unwrap_or_default();
        let verbs =
            "select with insert update delete merge create drop alter truncate use show describe";
        let is_verb = |word: &&str| listed(verbs, &word.to_lowercase());
        let words: Vec<Text> =
            line.split_whitespace().take_while(|it| !is_verb(it)).map(|it| text.part(it)).collect();
        let verb = line.split_whitespace().find(is_verb);
        let start = verb.map_or(line.len(), |verb| verb.as_ptr().addr() - text.as_ptr().addr());
        let args = Arguments::parse(&words, "--project -f --file");
        let connection = args.operands.iter().find_map(|word| match word.contains("://") {
            true => Some(word.clone().into()),
            false => {
                self.lookup(word).filter(|it| it.foreign().is_some_and(|it| it.session.is_some()))
            }
        });
        // The connection stays in force for later cells, under a name that Python cannot have.
        if let Some(session) = connection.and_then(|it| self.session_of(&it)) {
            self.set_in(0, "%sql", Foreign { session: Some(session), ..Default::default() }.into());
        }
        let session = if listed("bigquery bqsql", name) {
            let database = args.value("--project").map(|it| it.to_lowercase());
            Some(self.open_session(Session { database, ..Session::new(Dialect::BigQuery) }))
        } else {
            self.lookup("%sql").and_then(|it| it.foreign()?.session)
        };
        if let Some(sql) = args.value("-f --file").map(|file| self.content(file)) {
            self.run_sql(session, &sql.text());
        }
        let sql = tail(&text, start);
        let stored = sql.split_once("<<").filter(|(name, _)| !name.trim().contains(' '));
        self.run_sql(session, &text.part(stored.map_or(sql, |(_, sql)| sql)));
    }

    /// Runs a script or a notebook in the current scope.
    pub(super) fn run_here(&mut self, name: &str) {
        let names = ["", ".py", ".ipynb"].map(|extension| format!("{name}{extension}"));
        let files =
            names.iter().flat_map(|it| [self.frame.file.with_file_name(it), self.walker.path(it)]);
        let Some(file) = files.into_iter().find(|it| it.is_file()) else { return };
        let scope = self.frame.scope;
        if self.modules.insert(file.clone(), scope).is_some() {
            return;
        }
        self.walker.visit(&file);
        match self.walker.read(&file) {
            Ok(code) if file.extension().is_some_and(|it| it.eq_ignore_ascii_case("ipynb")) => {
                self.notebook(&code, &[])
            }
            Ok(code) => self.script(&code),
            Err(cause) => self.walker.unreadable(cause),
        }
    }
}
