//! One run of a client: where it is connected, and what it has been told.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hedgerow_sql::{HOLE, Session};

use super::script::Style;
use super::table::Role;
use crate::programs::Invocation;
use crate::stream::Stream;
use crate::text::{Text, leading_name, listed};
use crate::walker::Walker;

pub(super) struct Connection<'a> {
    pub(super) session: Session,
    pub(super) style: Style,
    pub(super) call: &'a Invocation,
    /// The client's own variables, by lower-cased name.
    pub(super) variables: BTreeMap<String, Text>,
    /// The file being read.
    pub(super) file: Option<PathBuf>,
}

impl<'a> Connection<'a> {
    pub(super) fn new(session: Session, style: Style, call: &'a Invocation) -> Self {
        Self { session, style, call, variables: BTreeMap::new(), file: None }
    }

    pub(super) fn configure(&mut self, role: Role, value: &Text) {
        match role {
            Role::Database => {
                self.session.database = database_in(value);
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
                let decoded = value.replace("%3D", "=").replace("%3d", "=");
                if let Some((_, path)) = decoded.split_once("search_path=") {
                    self.session.schema = known(leading_name(path));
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

/// The database that a name, a URL or `key=value` pairs give. Nothing else of them is kept.
fn database_in(value: &str) -> Option<String> {
    let mut pairs = value.split([' ', '?', '&', ';']).filter_map(|pair| pair.split_once('='));
    if let Some((_, name)) = pairs.rfind(|(key, _)| *key == "dbname") {
        return known(name);
    }
    match value.split_once("://") {
        Some((_, address)) => {
            let after_password = address.rsplit_once('@').map_or(address, |(_, rest)| rest);
            known(after_password.split('?').next()?.split_once('/')?.1)
        }
        None if value.contains('=') => None,
        None => known(value),
    }
}

fn known(name: &str) -> Option<String> {
    let name = name.trim_matches(['"', '\'', '`', ';', ' ']);
    (!name.is_empty() && !name.contains(HOLE)).then(|| name.to_lowercase())
}
