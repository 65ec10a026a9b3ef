//! Calls into libraries: what SQL they run, and which tables they name.

use std::path::Path;

use hedgerow_model::{Confidence, Intent};
use hedgerow_sql::{Dialect, looks_like_sql};

use super::Python;
use super::connections::{apply_address, configure};
use super::table::{Effect, QUIET_CALLS, QUIET_MODULES, SINKS, Sink, TABLE_METHODS};
use super::value::{Args, Foreign, Value};
use crate::base::{HOLE, Text, ends_in, leading_name, listed};
use crate::languages::embedded::{self, Reading, fill_braces};

/// Whether a variable or keyword with this name holds text for people.
pub(super) fn is_for_people(name: &str) -> bool {
    let words = "help usage doc doc_md description epilog example examples message msg hint prompt \
                 title label placeholder expected comment note warning error banner";
    name.to_lowercase().split(['_', '.']).any(|word| listed(words, word))
}

pub(super) fn start_of(text: &Text) -> Option<hedgerow_model::Position> {
    text.position(text.len() - text.trim_start().len())
}

impl Python<'_, '_> {
    pub(super) fn library(&mut self, owner: &Foreign, name: &str, args: &Args) -> Value {
        if let Some(result) = self.store(owner, name, args) {
            return result;
        }
        let known = self.standard(owner, name, args).or_else(|| self.system(owner, name, args));
        let known = known
            .or_else(|| self.setting(owner, name, args))
            .or_else(|| self.connection(owner, name, args));
        if let Some(result) = known.or_else(|| self.builder(owner, name, args)) {
            return result;
        }
        let mut result = Foreign { subject: None, ..owner.then(name) };
        if is_quiet(owner, name) || (self.quoting && !SINKS.iter().any(|it| listed(it.names, name)))
        {
            args.all().for_each(|arg| self.set_aside(arg));
            return result.into();
        }
        for path in args.all().flat_map(Value::options) {
            if let Value::Path(path) = path {
                self.walker.use_file(path, Intent::Read, false, false);
            } else if let Some(text) = path.string().filter(|it| Path::new(it.as_str()).has_root())
            {
                self.walker.use_file(text, Intent::Read, false, false);
            }
        }
        self.untraced.insert(name.into());
        self.mapped_classes(owner, name, args);
        self.orm(owner, name, args, &mut result);
        let mut is_sink = false;
        for sink in SINKS.iter().filter(|sink| listed(sink.names, name)) {
            is_sink |= self.sink(sink, owner, args, &mut result);
        }
        if !is_sink {
            self.table_method(owner, name, args);
            self.guess(owner, args);
        }
        result.into()
    }

    /// A string that looks like SQL counts when it is handed to code that we cannot see.
    fn guess(&mut self, owner: &Foreign, args: &Args) {
        let session = args.all().find_map(|arg| arg.foreign()?.session).or(owner.session);
        let named = args.named.iter().filter(|(name, _)| !is_for_people(name));
        for arg in args.positional.iter().chain(named.map(|(_, value)| value)) {
            let texts = arg.strings();
            if texts.iter().any(|text| looks_like_sql(text)) {
                texts.last().inspect(|rest| self.check_excess(rest));
            }
            for text in texts.iter().filter(|text| looks_like_sql(text)) {
                if start_of(text).is_none_or(|start| !self.samples.contains(&start)) {
                    self.judge(session, text, Confidence::Medium);
                }
            }
        }
        if owner.is_within("airflow") {
            args.get("bash_command").inspect(|command| self.spawn(command, &Args::default()));
            let files = args.value("sql").strings().into_iter().filter(|it| ends_in(it, ".sql"));
            for file in files {
                let beside = self.frame.file.with_file_name(file.as_str());
                if let Ok(sql) = self.walker.read(&beside) {
                    self.judge(session, &sql, Confidence::High);
                }
            }
        }
    }

    /// False if the call is some other library's of the same name.
    fn sink(&mut self, sink: &Sink, owner: &Foreign, args: &Args, result: &mut Foreign) -> bool {
        // `df.to_gbq(name, project)` and `pandas_gbq.to_gbq(df, name)` differ in their order.
        let subject = match args.get("0") {
            Some(first @ Value::Str(_)) if sink.names == "to_gbq" => first,
            _ => match args.get(sink.subject) {
                Some(subject) => subject,
                None => return false,
            },
        };
        let is_qualified =
            subject.strings().iter().any(|it| it.contains('.') && !it.contains([' ', '/']));
        if !sink.within.is_empty() && !owner.is_within(sink.within) && !is_qualified {
            return false;
        }
        let connection = args.get(sink.connection).map(|it| self.session_of(it));
        let session = connection
            .filter(|it| it.is_some() || !owner.is_within("snowpark"))
            .unwrap_or(owner.session);
        let is_frames = owner.trail == "polars" && sink.connection.is_empty();
        let session =
            if is_frames { self.session_of(&Text::from("duckdb://").into()) } else { session };
        let keys = "database Database project_id catalog";
        let given = args.named.iter().filter(|(key, _)| listed(keys, key));
        let given = given.map(|(key, value)| (key.to_string(), value.text()));
        let session = self.with_defaults(session, given.collect());
        let intent_of = |intent| {
            if intent == Intent::Write && replaces(owner, args) { Intent::Mutate } else { intent }
        };
        for option in subject.options().iter().flat_map(|it| match it {
            // Snowpark takes a list as the parts of one name.
            Value::List(parts, _)
                if sink.names == "table" || sink.names.contains("save_as_table") =>
            {
                vec![Text::join(parts.iter().map(Value::text), ".").into()]
            }
            Value::List(items, _) => items.to_vec(),
            _ => vec![it.clone()],
        }) {
            let text =
                option.foreign().and_then(|it| it.subject.clone()).unwrap_or_else(|| option.text());
            let names = |python: &mut Self, intent| {
                let schemas = args.get(sink.schema).map_or(&[Value::None][..], Value::options);
                let qualified = schemas.iter().map(|schema| match schema {
                    Value::None => text.clone(),
                    _ => Text::join([&schema.text(), &text], "."),
                });
                qualified
                    .inspect(|name| python.table(session, name, intent))
                    .fold(None, |_, name| Some(name))
            };
            match (sink.effect, &option) {
                (Effect::Sql | Effect::SqlOrTable, _) if is_wholly_unknown(&option, &text) => {
                    self.unknown_sql(sink, owner, session, &option)
                }
                (Effect::Sql | Effect::SqlOrTable, Value::Unread(cause)) if !self.is_muted() => {
                    self.walker.unreadable(&**cause);
                }
                (Effect::SqlOrTable, _) if !text.trim().contains(char::is_whitespace) => {
                    drop(names(self, Intent::Read))
                }
                (Effect::Sql | Effect::SqlOrTable, _) => self.run_sql(session, &text),
                (Effect::Table(intent), _) => {
                    let name = names(self, intent_of(intent));
                    result.subject = name.filter(|_| listed("table forName Table", sink.names));
                }
                (Effect::Schema(intent), _) if intent.changes() => {
                    self.about(session, "drop schema ", &text, " cascade")
                }
                (Effect::Schema(_), _) => self.about(session, "show tables in ", &text, ""),
                (Effect::TemporaryView, _) => {
                    self.about(session, "create temporary view ", &text, " as select 1")
                }
            }
        }
        result.settings.clear();
        if result.subject.is_some() {
            result.session = session;
        }
        true
    }

    /// Many libraries have an `execute` or a `query`, so the receiver must be a database's.
    fn unknown_sql(&mut self, sink: &Sink, owner: &Foreign, session: Option<usize>, sql: &Value) {
        self.reached += 1;
        let is_local = match session {
            Some(session) => self.sessions.get(session).is_some_and(|it| it.local),
            None => self.has_local_tables,
        };
        // SQLAlchemy's statements and models are objects, which are read where they are built.
        let is_built = matches!(sql, Value::Class(_) | Value::Scope(_) | Value::Function(..))
            || sql.foreign().is_some_and(|it| it.is_within("sqlalchemy sqlmodel ibis models"));
        if is_local || is_built || self.is_idle || !self.walker.executes {
            return;
        }
        if session.is_some()
            || matches!(sink.effect, Effect::SqlOrTable)
            || owner.is_within("cursor spark bigquery snowflake psycopg")
            || listed("cur conn con", owner.trail.rsplit('.').next().unwrap_or_default())
        {
            self.walker.unreadable("the Python runs SQL that is known only at run time");
        } else {
            self.walker.report_left_out();
        }
    }

    /// A session like the given one, with other defaults.
    fn with_defaults(
        &mut self,
        session: Option<usize>,
        settings: Vec<(String, Text)>,
    ) -> Option<usize> {
        if settings.is_empty() {
            return session;
        }
        let mut copy = self.sessions.get(session.unwrap_or(0))?.clone();
        for (key, value) in &settings {
            if listed("url sfurl", key) {
                apply_address(&mut copy, value)
            } else {
                configure(&mut copy, key, value)
            }
        }
        Some(self.open_session(copy))
    }

    /// `table.delete()`, and SQLAlchemy's `delete(table)`.
    fn table_method(&mut self, owner: &Foreign, name: &str, args: &Args) {
        let first = args.get("0").and_then(Value::foreign);
        let table = first.filter(|_| owner.trail == "sqlalchemy").unwrap_or(owner);
        let name =
            if name == "drop" && table.is_within("sqlalchemy") { "drop_table" } else { name };
        let intent = TABLE_METHODS.iter().find(|(names, _)| listed(names, name));
        if let Some((subject, (_, intent))) = table.subject.as_ref().zip(intent) {
            self.table(table.session, subject, *intent);
        }
    }

    /// SQLAlchemy's `select(Model)`. A model with no schema is most often the application's own.
    fn mapped_classes(&mut self, owner: &Foreign, name: &str, args: &Args) {
        let reads = [("select query get join outerjoin select_from", Intent::Read)];
        let intent = TABLE_METHODS.iter().chain(&reads).find(|(names, _)| listed(names, name));
        for arg in &args.positional {
            if let (Value::Class(class), Some((_, intent))) = (arg, intent)
                && let Some((_, table)) = self.find(*class, "__tablename__")
                && let Some((_, options)) = self.find(*class, "__table_args__")
                // It is a dict, or a tuple that ends in one.
                && let Some(schema) = options.get("schema").cloned().or_else(|| options.items().last()?.get("schema").cloned())
            {
                let name = Text::join([&schema.text(), &table.text()], ".");
                self.table(owner.session, &name, *intent);
            }
        }
    }

    /// Spark's readers and writers, and the calls that only make a name.
    fn builder(&mut self, owner: &Foreign, name: &str, args: &Args) -> Option<Value> {
        let mut next = owner.then(name);
        match name {
            "option" => drop(
                next.settings.insert(args.text("0 key")?.to_lowercase(), args.text("1 value")?),
            ),
            "options" => {
                let given = args.named.iter().chain(args.get("0").map_or(&[][..], Value::entries));
                next.settings.extend(given.map(|(key, value)| (key.to_lowercase(), value.text())));
            }
            "mode" => drop(next.settings.insert("mode".into(), args.text("0")?)),
            "config" | "set" if args.text("0 key")?.ends_with("sql.defaultCatalog") => {
                configure(
                    self.sessions.get_mut(owner.session.unwrap_or(0))?,
                    "catalog",
                    &args.text("1 value")?,
                );
            }
            "alias" => {}
            "Table" | "Dataset" | "dataset" | "DatasetReference" | "TableReference"
                if owner.is_within("bigquery") =>
            {
                let given = args.positional.iter().filter(|it| !matches!(it, Value::List(..)));
                let parts = args.get("project").into_iter().chain(given);
                return Some(Text::join(parts.map(Value::text), ".").into());
            }
            "load" | "save" | "jdbc"
                if name == "jdbc" || !owner.settings.is_empty() || owner.is_within("spark") =>
            {
                let mut settings = std::mem::take(&mut next.settings);
                settings.extend(
                    args.named.iter().map(|(key, value)| (key.to_lowercase(), value.text())),
                );
                if name == "jdbc" {
                    let given = args.positional.iter().map(Value::text);
                    settings.extend(["url", "table"].map(String::from).into_iter().zip(given));
                }
                let is_qualified =
                    |it: &Text| it.matches(['.', ':']).count() == 2 && !it.contains('/');
                let bigquery_table =
                    args.text("0").filter(|it| owner.is_within("format") && is_qualified(it));
                let table =
                    settings.get("dbtable").or(settings.get("table")).cloned().or(bigquery_table);
                let session = self.with_defaults(None, settings.clone().into_iter().collect());
                let intent = match settings.contains_key("writes") {
                    true if replaces(owner, args) => Intent::Mutate,
                    true => Intent::Write,
                    false => Intent::Read,
                };
                match table {
                    Some(query) if query.trim_start().starts_with('(') => {
                        self.run_sql(session, &Text::join([&"select * from".into(), &query], " "));
                    }
                    Some(table) => self.table(session, &table, intent),
                    None => {}
                }
                settings.get("query").inspect(|query| self.run_sql(session, query));
                settings.get("path").inspect(|path| self.object(path, intent));
            }
            _ => return None,
        }
        Some(next.into())
    }

    pub(super) fn run_sql(&mut self, session: Option<usize>, sql: &Text) {
        // A data frame's `query` and a task runner's `execute` take other languages.
        let verbs = "select with insert update delete merge create drop alter truncate use set begin \
                     declare attach install load copy call show describe desc table grant from";
        let first = leading_name(sql.trim_start()).to_lowercase();
        if listed(verbs, &first) || sql.trim_start().starts_with("--") || looks_like_sql(sql) {
            self.judge(session, sql, Confidence::Exact);
        } else {
            self.check_excess(sql);
        }
    }

    /// A table that is given by name goes the way of SQL, so that both are completed alike.
    fn table(&mut self, session: Option<usize>, name: &Text, intent: Intent) {
        if hedgerow_sql::object_path(name).is_some() {
            return self.object(name, intent);
        }
        let (before, after) = match intent {
            Intent::Destructive => ("drop table ", ""),
            Intent::Mutate => ("create or replace table ", " as select 1"),
            Intent::Write => ("insert into ", " select 1"),
            _ => ("select * from ", ""),
        };
        self.about(session, before, name, after);
    }

    fn about(&mut self, session: Option<usize>, before: &str, name: &Text, after: &str) {
        let parts = name
            .split(['.', ':'])
            .map(|part| name.part(part.trim_matches(['"', '`', '[', ']', ' '])));
        let name = Text::join(parts, "`.`");
        let statement = Text::join([&before.into(), &name, &after.into()], "`");
        let index = session.unwrap_or(0);
        let Some(own) = self.sessions.get_mut(index) else { return };
        let dialect = own.dialect;
        if !dialect.is_two_level() && dialect != Dialect::BigQuery {
            own.dialect = Dialect::Generic;
        }
        self.judge(session, &statement, Confidence::High);
        self.sessions.get_mut(index).into_iter().for_each(|own| own.dialect = dialect);
    }

    fn judge(&mut self, session: Option<usize>, sql: &Text, confidence: Confidence) {
        self.used.extend(start_of(sql));
        if self.is_muted() {
            return;
        }
        self.check_excess(sql);
        self.reached += 1;
        if self.is_idle && sql.has_hole() {
            return;
        }
        let has_local_tables = self.has_local_tables && session.is_none();
        if let Some(session) = self.sessions.get_mut(session.unwrap_or(0)) {
            let reading = Reading { extractor: "python", confidence, has_local_tables };
            embedded::judge(self.walker, session, sql, reading);
        }
    }

    /// Remembers the SQL in a value that written code stores or returns.
    pub(super) fn keep(&mut self, value: &Value) {
        if !self.walker.executes && !self.importing {
            let is_own = |text: &Text| {
                start_of(text).is_some_and(|it| it.file.is_none_or(|file| file == *self.frame.file))
            };
            let found: Vec<Text> =
                value.strings().into_iter().filter(|it| looks_like_sql(it) && is_own(it)).collect();
            self.constants.extend(found);
        }
    }

    /// Notes that a value's use is known, so that it does not count by its looks alone.
    pub(super) fn set_aside(&mut self, value: &Value) {
        self.used.extend(value.strings().iter().filter_map(start_of));
    }

    pub(super) fn judge_constants(&mut self) {
        let mut constants = std::mem::take(&mut self.constants);
        constants.retain(|text| start_of(text).is_none_or(|start| !self.used.contains(&start)));
        let session = (self.sessions.len() == 2 && !self.has_local_tables).then_some(1);
        for text in constants {
            let sql = if text.contains("{{") { text } else { fill_braces(&text, |_| Text::hole()) };
            self.judge(session, &sql, Confidence::Medium);
        }
    }
}

fn is_wholly_unknown(value: &Value, text: &str) -> bool {
    !matches!(value, Value::Unread(_) | Value::None | Value::Dict(..))
        && text.trim().trim_end_matches(';') == HOLE
}

pub(super) fn is_quiet(owner: &Foreign, name: &str) -> bool {
    let is_connection = owner.is_within(".connection");
    listed(QUIET_CALLS, name)
        || (listed(QUIET_MODULES, leading_name(&owner.trail)) && !is_connection)
        || name.starts_with("assert")
        || ["Error", "Exception", "Warning"].iter().any(|suffix| name.ends_with(suffix))
}

/// Whether a write replaces what is there.
pub(super) fn replaces(owner: &Foreign, args: &Args) -> bool {
    let mode =
        args.text("if_exists if_table_exists mode").or_else(|| owner.settings.get("mode").cloned());
    mode.is_some_and(|mode| listed("replace overwrite truncate", &mode))
        || args.get("overwrite").and_then(Value::truth) == Some(true)
}
