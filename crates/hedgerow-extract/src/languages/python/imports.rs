//! Imports. A module of the project gives its constants and functions, and its top level counts
//! when the importing code runs.

use std::mem::replace;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hedgerow_sql::{Dialect, Session};
use itertools::Itertools;
use ruff_python_ast as ast;

use super::value::{Foreign, Value};
use super::{Frame, Python};
use crate::Walker;
use crate::base::{Invocation, Text, listed};

pub(super) const MAX_MODULES: usize = 64;

/// Where Python would look for the project's modules, with `src` as an editable install adds it.
pub(super) fn roots(walker: &Walker<'_>, call: &Invocation, file: &Path) -> Vec<PathBuf> {
    let extra = call.variable(walker, "PYTHONPATH").unwrap_or_default();
    let extra = extra.split(':').filter(|it| !it.is_empty()).map(|it| walker.path(it));
    let usual = [&*walker.cwd, walker.start].map(|it| [it.to_path_buf(), it.join("src")]);
    let own = file.parent().map(Path::to_owned);
    own.into_iter().chain(extra).chain(usual.concat()).unique().collect()
}

/// The file of a dotted module, where `inner` is the file that stands for a package.
pub(super) fn locate(
    walker: &Walker<'_>,
    roots: &[PathBuf],
    name: &str,
    inner: &str,
) -> Option<PathBuf> {
    let bases = roots.iter().map(|root| root.join(name.replace('.', "/")));
    let files = bases.flat_map(|base| {
        [Some(base.join(inner)), (!name.is_empty()).then(|| base.with_extension("py"))]
    });
    files.flatten().find(|file| walker.exists(file))
}

impl Python<'_, '_> {
    pub(super) fn import(&mut self, it: &ast::StmtImport) {
        for alias in &it.names {
            let first = alias.name.split('.').next().unwrap_or_default();
            let (name, module) =
                alias.asname.as_ref().map_or((first, first), |name| (name, &alias.name));
            let roots = self.roots.clone();
            let value = match self.module(&roots, module) {
                Some(module) => module,
                // A folder with no `__init__.py`, in which the module lies.
                None => match locate(self.walker, &roots, &alias.name, "__init__.py") {
                    Some(_) => self.package(roots.iter().map(|root| root.join(first))),
                    None => self.library_module(module),
                },
            };
            self.run_packages(&roots, &alias.name);
            self.set(name, value);
        }
    }

    pub(super) fn import_named(&mut self, name: &str) -> Option<Value> {
        let roots = self.roots.clone();
        self.run_packages(&roots, name);
        self.module(&roots, name)
    }

    /// Importing `a.b` runs `a`, and then `a.b`.
    fn run_packages(&mut self, roots: &[PathBuf], name: &str) {
        if self.walker.executes {
            for end in name.match_indices('.').map(|(at, _)| at).chain([name.len()]) {
                self.module(roots, name.get(..end).unwrap_or(name));
            }
        }
    }

    pub(super) fn import_from(&mut self, it: &ast::StmtImportFrom) {
        let name = it.module.as_deref().unwrap_or_default();
        let roots = match it.level {
            0 => self.roots.clone(),
            level => {
                Vec::from_iter(self.frame.file.ancestors().nth(level as usize).map(Path::to_owned))
            }
        };
        self.run_packages(&roots, name);
        let module = self.module(&roots, name);
        for alias in &it.names {
            let whole = format!("{name}.{}", alias.name);
            let whole = whole.trim_start_matches('.');
            let value = match &module {
                Some(Value::Scope(scope)) if alias.name.as_str() == "*" => {
                    let names =
                        self.scopes.get(*scope).map(|it| it.names.clone()).unwrap_or_default();
                    let public = names.into_iter().filter(|(name, _)| !name.starts_with('_'));
                    public.for_each(|(name, value)| self.set(&name, value));
                    continue;
                }
                Some(Value::Scope(scope)) => {
                    self.find(*scope, &alias.name).map(|(_, it)| it.clone())
                }
                Some(Value::Excess) => self.module(&roots, whole).or(Some(Value::Excess)),
                _ => None,
            };
            let value =
                value.or_else(|| self.module(&roots, whole)).or_else(|| self.variable(whole));
            let value = value.unwrap_or_else(|| self.library_module(whole));
            self.set(alias.asname.as_ref().unwrap_or(&alias.name), value);
        }
    }

    fn library_module(&mut self, name: &str) -> Value {
        let mut module = Foreign::named(name);
        let first = name.split('.').next().unwrap_or_default();
        if listed("sqlite3 aiosqlite duckdb pandasql", first) {
            self.has_local_tables = true;
            let dialect = if first == "duckdb" { Dialect::DuckDb } else { Dialect::Sqlite };
            module.session =
                Some(self.open_session(Session { local: true, ..Session::new(dialect) }));
        }
        module.into()
    }

    fn package(&mut self, folders: impl Iterator<Item = PathBuf>) -> Value {
        let scope = self.new_scope(Vec::new());
        let folders = folders.map(|folder| Text::from(folder.as_path()).into());
        self.set_in(scope, "__path__", Value::list(folders.collect()));
        Value::Scope(scope)
    }

    pub(super) fn submodule(&mut self, package: usize, name: &str) -> Option<Value> {
        let folders = self.find(package, "__path__")?.1.strings();
        self.module(&folders.iter().map(|it| it.as_str().into()).collect::<Vec<_>>(), name)
    }

    fn module(&mut self, roots: &[PathBuf], name: &str) -> Option<Value> {
        let file = locate(self.walker, roots, name, "__init__.py")?;
        if let Some(scope) = self.modules.get(&file) {
            return Some(Value::Scope(*scope));
        }
        if self.skipped.contains(&file) {
            return Some(Value::Excess);
        }
        let code = self.walker.read(&file).ok()?;
        if self.modules.len() >= MAX_MODULES {
            self.check_skipped_module(file, &code);
            return Some(Value::Excess);
        }
        let folder = file.parent().filter(|_| file.ends_with("__init__.py"));
        let Value::Scope(scope) = self.package(folder.map(Path::to_owned).into_iter()) else {
            return None;
        };
        self.modules.insert(file.clone(), scope);
        self.set_in(scope, "__name__", Text::from(name).into());
        let frame = Frame { file: Rc::new(file), scope, ..Frame::default() };
        let outer = (replace(&mut self.frame, frame), replace(&mut self.importing, true));
        self.source(&code);
        (self.frame, self.importing) = outer;
        Some(Value::Scope(scope))
    }
}
