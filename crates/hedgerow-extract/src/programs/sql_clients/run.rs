//! One run of a client: where it is connected, and what it has been told.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hedgerow_clients::connection_string::{database_in, known, search_path, url_path};
use hedgerow_model::{Confidence, Intent, Namespace, Target};
use hedgerow_sql::{Dialect, Session};

use super::table::{Role, Style};
use crate::Walker;
use crate::base::{Finding, HOLE, Invocation, Stream, Text, listed};

pub(super) struct ClientRun<'a> {
    pub(super) session: Session,
    pub(super) style: Style,
    pub(super) call: &'a Invocation,
    /// The client's own variables, by lower-cased name.
    pub(super) variables: BTreeMap<String, Text>,
    /// The file being read.
    pub(super) file: Option<PathBuf>,
    pub(super) dry_run: bool,
    pub(super) locator: Option<&'static hedgerow_clients::Locator>,
}

impl<'a> ClientRun<'a> {
    pub(super) fn new(session: Session, style: Style, call: &'a Invocation) -> Self {
        Self {
            session,
            style,
            call,
            variables: BTreeMap::new(),
            file: None,
            dry_run: false,
            locator: None,
        }
    }

    /// Judges plain SQL. A dry run changes nothing, but still shows what a table looks like.
    pub(super) fn judge(&mut self, walker: &mut Walker<'_>, sql: &Text) {
        if self.session.local {
            walker.use_quoted(sql);
        }
        if !self.dry_run {
            return crate::languages::sql::judge(walker, &mut self.session, sql);
        }
        for found in self.session.analyze(sql).references {
            if !found.private && found.target != Target::Unknown {
                let (target, raw, confidence) = (found.target, found.written, found.confidence);
                let intent = found.intent.min(Intent::Read);
                walker.touch(Finding { target, raw, intent, confidence, extractor: "sql" }, sql);
            }
        }
    }

    /// A dump fills whichever database the client is connected to.
    pub(super) fn restore(&self, walker: &mut Walker<'_>) {
        let Session { database, schema, .. } = self.session.clone();
        let namespace = if self.session.dialect.is_two_level() {
            Namespace { database: None, schema: database.or(schema) }
        } else {
            Namespace { database, schema: None }
        };
        let is_known = namespace != Namespace::default();
        let target = if is_known { Target::Contents(namespace) } else { Target::Unknown };
        if walker.executes && !self.session.local {
            let finding = Finding::new(target, Intent::Write, Confidence::High, "shell");
            walker.touch(finding, &walker.here.clone());
        }
    }

    pub(super) fn configure(&mut self, role: Role, value: &Text) {
        match role {
            Role::Database
                if self.session.dialect == Dialect::Generic && is_local_database(value) =>
            {
                self.session.local = true;
            }
            Role::Container if self.session.dialect == Dialect::Trino => {
                self.configure(Role::Schema, value);
            }
            Role::Server
                if self.session.dialect == Dialect::Trino
                    && url_path(value).any(|it| !it.is_empty()) =>
            {
                self.configure(Role::Database, value);
            }
            Role::Database | Role::Container => {
                self.session.database = database_in(value);
                if let Some(schema) = url_path(value).nth(1) {
                    self.session.schema = known(schema);
                }
                self.configure(Role::Settings, value);
            }
            Role::Schema => self.session.schema = database_in(value),
            Role::Dataset => match value.rsplit_once([':', '.']) {
                Some((project, dataset)) => {
                    (self.session.database, self.session.schema) = (known(project), known(dataset))
                }
                None => self.session.schema = known(value),
            },
            // MotherDuck is no file on this machine.
            Role::LocalFile => {
                if let Some(("md" | "motherduck", rest)) = value.split_once(':') {
                    self.session.local = false;
                    self.session.database = rest.split('?').next().and_then(known);
                }
            }
            Role::Settings => {
                if let Some(catalog) = value.strip_prefix("spark.sql.defaultCatalog=") {
                    self.session.database = known(catalog);
                }
                if let Some(schema) = search_path(value) {
                    self.session.schema = known(&schema);
                }
            }
            Role::Variable => {
                if let Some((name, content)) = value.split_once('=') {
                    self.variables.insert(name.trim().to_lowercase(), value.part(content));
                }
            }
            _ => {}
        }
    }

    /// Runs a file of SQL.
    pub(super) fn include(&mut self, walker: &mut Walker<'_>, name: &str) {
        let content = self.call.open(walker, name);
        if listed("- /dev/stdin", name) {
            return self.stream(walker, &content);
        }
        if name.contains("://") {
            return walker.unreadable("the SQL is fetched from a URL at run time");
        }
        let path = walker.path(name);
        let outer = self.file.replace(path.clone());
        walker.within_file(&path, |walker| self.stream(walker, &content));
        self.file = outer;
    }

    pub(super) fn stream(&mut self, walker: &mut Walker<'_>, content: &Stream) {
        let loaded = walker.load(content);
        let Some(cause) = loaded.gap else { return self.script(walker, &loaded.text) };
        walker.unreadable(cause);
        // That says it all, so each hole that stands for such a part is left out.
        self.script(walker, &loaded.text.replaced(&format!("{HOLE}\n"), &";\n".into()));
    }
}

fn is_local_database(value: &str) -> bool {
    let scheme = value.split_once(':').map_or("", |(scheme, _)| scheme);
    listed("sqlite sqlite3 sq duckdb file", scheme)
        || value.rsplit_once('.').is_some_and(|(_, end)| listed("db sqlite sqlite3 duckdb", end))
}
