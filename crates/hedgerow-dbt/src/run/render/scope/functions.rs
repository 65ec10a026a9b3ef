//! The functions that dbt gives to every template.

use minijinja::{Error, ErrorKind, State, Value};

use super::values::{Table, from_json, hole, to_json};
use super::{Name, TemplateScope};
use crate::{HOLE, Relation, Use};

pub(crate) const FUNCTIONS: [&str; 15] = [
    "ref",
    "source",
    "config",
    "var",
    "env_var",
    "is_incremental",
    "should_full_refresh",
    "return",
    "run_query",
    "statement",
    "log",
    "print",
    "exceptions",
    "adapter",
    "api",
];

struct Arguments<'a>(&'a [Value]);

impl Arguments<'_> {
    fn named(&self, name: &str) -> Option<Value> {
        let named = self.0.last().filter(|last| last.is_kwargs())?;
        named.get_attr(name).ok().filter(|value| !value.is_undefined())
    }

    fn get(&self, index: usize, name: &str) -> Option<Value> {
        self.0.get(index).filter(|value| !value.is_kwargs()).cloned().or_else(|| self.named(name))
    }

    fn text(&self, index: usize, name: &str) -> Option<String> {
        self.get(index, name).filter(|value| !value.is_none()).map(|value| value.to_string())
    }
}

impl TemplateScope {
    pub(crate) fn call_function(
        &self,
        state: &mut State<'_, '_>,
        name: &str,
        values: &[Value],
    ) -> Result<Value, Error> {
        let arguments = Arguments(values);
        let first = |name| arguments.text(0, name).unwrap_or_default();
        Ok(match name {
            "ref" => {
                let version =
                    arguments.named("v").or(arguments.named("version")).map(|it| it.to_string());
                self.depend(name, [arguments.text(0, "name"), arguments.text(1, "")], version)
            }
            "source" => self.depend(
                name,
                [arguments.text(0, "source_name"), arguments.text(1, "table_name")],
                None,
            ),
            "config" => {
                self.notes().rendered.configs.extend(values.iter().map(|it| to_json(it, 0)));
                "".into()
            }
            "config.get" => arguments.get(1, "default").unwrap_or_else(|| ().into()),
            "var" => self.var(&first("name")).or(arguments.get(1, "default")).unwrap_or_else(hole),
            "env_var" => {
                let name = first("var");
                let is_secret = name.starts_with("DBT_ENV_SECRET");
                let set = self.run.options.env.get(&name);
                let value = set.map(|value| if is_secret { HOLE } else { value }.into());
                value.or(arguments.get(1, "default")).unwrap_or_else(|| HOLE.into())
            }
            "is_incremental" => {
                let mut notes = self.notes();
                notes.asked_if_incremental = true;
                (!notes.is_first_build).into()
            }
            "should_full_refresh" => self.run.options.full_refresh.into(),
            "return" => {
                self.notes().returned = Some(arguments.get(0, "data").unwrap_or_default());
                return Err(Error::new(ErrorKind::InvalidOperation, "return outside a macro"));
            }
            "run_query" | "adapter.execute" => self.query(first("sql")),
            "statement" => {
                let body = arguments.named("caller").unwrap_or_else(hole).call(state, &[])?;
                self.query(body.to_string());
                "".into()
            }
            "adapter.drop_relation" => self.query(format!("drop table {}", first("relation"))),
            "adapter.truncate_relation" => {
                self.query(format!("truncate table {}", first("relation")))
            }
            "adapter.rename_relation" => {
                let to = arguments.text(1, "to_relation").unwrap_or_default();
                self.query(format!("alter table {} rename to {to}", first("from_relation")))
            }
            "adapter.drop_schema" => {
                let relation = first("relation");
                let schema = relation.rsplit_once('.').map_or(HOLE, |(schema, _)| schema);
                self.query(format!("drop schema {schema} cascade"))
            }
            "adapter.get_relation" | "api.Relation.create" => Value::from_object(Table(Relation {
                database: arguments.text(0, "database"),
                schema: arguments
                    .text(1, "schema")
                    .unwrap_or_else(|| self.run.output.schema.clone()),
                name: arguments.text(2, "identifier").unwrap_or_else(|| HOLE.into()),
            })),
            "adapter.dispatch" => {
                self.dispatch(&first("macro_name"), arguments.text(1, "macro_namespace"))
            }
            "adapter.quote" => first("identifier").into(),
            "adapter.type" => self.run.output.adapter.as_str().into(),
            _ if name.starts_with("exceptions.") || !name.contains('.') => "".into(),
            _ => hole(),
        })
    }

    fn depend(&self, function: &str, names: [Option<String>; 2], version: Option<String>) -> Value {
        let or_unknown = |name: String| if name.is_empty() { HOLE.into() } else { name };
        let names: Vec<String> = names.into_iter().flatten().map(or_unknown).collect();
        let Some(used) = Use::of(function, &names, version) else { return hole() };
        // Whoever reads `uses` reports a source that is not declared.
        let found = self.executes.then(|| self.run.relation(&used).ok()).flatten();
        let uses = &mut self.notes().rendered.uses;
        if !uses.contains(&used) {
            uses.push(used);
        }
        Value::from_object(Table(found.unwrap_or_else(|| self.run.in_target(HOLE))))
    }

    fn var(&self, name: &str) -> Option<Value> {
        let value = self.run.var(&self.package, name)?;
        Some(match value.as_str().filter(|text| text.contains("{{") || text.contains("{%")) {
            Some(template) => self.render(template).map_or_else(hole, Value::from),
            None => from_json(value),
        })
    }

    fn query(&self, sql: String) -> Value {
        self.notes().rendered.queries.push(sql);
        hole()
    }

    fn dispatch(&self, name: &str, package: Option<String>) -> Value {
        let macros = self.run.project.macros();
        let package = package.as_deref().unwrap_or(&self.package);
        let find = |prefix: &str| {
            let name = format!("{prefix}__{name}");
            macros.find(package, &name).or_else(|| macros.find("", &name))
        };
        let key = find(&self.run.output.adapter).or_else(|| find("default"));
        key.map_or_else(hole, |key| Value::from_object(Name::Macro(self.clone(), key)))
    }
}
