//! The libraries that give Python its settings from variables and dotenv files, and Django's databases.

use hedgerow_clients::settings::Setting;

use super::Python;
use super::value::{Args, Foreign, Value};
use crate::Walker;
use crate::base::{Env, Invocation, Text, listed};
use crate::connections::dotenv::variables_in;

/// One of the `DATABASES` in a module of Django's settings, once for each value that it may have.
pub(crate) fn databases(
    walker: &mut Walker<'_>,
    call: &Invocation,
    module: &str,
    alias: &str,
) -> Vec<Vec<Setting>> {
    let mut found = Vec::new();
    super::interpret(walker, call, |python| {
        python.is_settings = true;
        let Some(Value::Scope(scope)) = python.import_named(module) else { return };
        let all = python.find(scope, "DATABASES").map(|(_, it)| it.clone()).unwrap_or_default();
        for database in all.options().iter().filter_map(|it| it.get(alias)).flat_map(Value::options)
        {
            let entries = database
                .entries()
                .iter()
                .filter(|(_, value)| !matches!(value, Value::None | Value::Dict(..)));
            let setting = |(key, value): &(Text, Value)| {
                Setting::new([if key.as_str() == "NAME" { "database" } else { key }], &value.text())
            };
            found.push(entries.map(setting).collect());
        }
    });
    found
}

impl Python<'_, '_> {
    /// None for a call that is not one of these.
    pub(super) fn setting(&mut self, owner: &Foreign, name: &str, args: &Args) -> Option<Value> {
        let from_environ =
            owner.trail.starts_with("environ") || owner.trail.starts_with("decouple");
        let variable = |python: &Self, usual: &str, place| {
            python.environment(
                &args.text(place).unwrap_or_else(|| usual.into()),
                args.get("1 default"),
            )
        };
        let database = |url: Value| {
            Value::dict(Vec::from_iter(url.string().map(|it| ("URL".into(), it.clone().into()))))
        };
        Some(match name {
            "load_dotenv" | "read_env" => {
                self.load(
                    args.text("0 dotenv_path env_file"),
                    args.get("override overwrite").and_then(Value::truth) == Some(true),
                );
                Value::Unknown
            }
            "dotenv_values" => {
                let entries = self
                    .dotenv(args.text("0 dotenv_path"))
                    .into_iter()
                    .filter_map(|(name, value)| Some((name.as_str().into(), Value::Str(value?))));
                Some(Vec::from_iter(entries)).filter(|it| !it.is_empty()).map(Value::dict)?
            }
            "parse" if owner.trail == "dj_database_url" => database(args.value("0 url")),
            "config" if owner.trail == "dj_database_url" => {
                database(variable(self, "DATABASE_URL", "0 env"))
            }
            "db" | "db_url" | "dj_db_url" if from_environ => {
                database(variable(self, "DATABASE_URL", "0 var"))
            }
            "config" | "Env" | "str" | "int" | "bool"
                if from_environ && args.get("0").is_some() =>
            {
                if name == "config" {
                    self.load(None, false);
                }
                let value = variable(self, "", "0");
                let is_flag = name == "bool"
                    || args
                        .get("cast")
                        .and_then(Value::foreign)
                        .is_some_and(|it| it.trail == "bool");
                value.sure().filter(|_| is_flag).map_or(value.clone(), |it| {
                    Value::Bool(listed("true 1 yes on", &it.to_lowercase()))
                })
            }
            _ => return None,
        })
    }

    /// Pydantic gives each field of a class of settings the variable of the same name.
    pub(super) fn fill_settings(&mut self, class: usize, code: &Text) {
        let mut variables = match code.split_once("env_file") {
            Some((_, rest)) => self.dotenv(rest.split(['"', '\'']).nth(1).map(Text::from)),
            None => Env::new(),
        };
        let prefix = code
            .split_once("env_prefix")
            .and_then(|(_, rest)| rest.split(['"', '\'']).nth(1))
            .unwrap_or_default();
        for field in self.find(class, "__fields__").map(|(_, it)| it.strings()).unwrap_or_default()
        {
            let name = format!("{prefix}{}", field.as_str()).to_uppercase();
            let value = self
                .call
                .variable(self.walker, &name)
                .or_else(|| variables.remove(&name)?.as_deref().cloned());
            if let Some(value) = value.filter(|_| self.walker.executes) {
                self.set_in(class, &field, value.into());
            }
        }
    }

    /// With no name, python-dotenv looks upward from the script.
    fn dotenv(&mut self, named: Option<Text>) -> Env {
        let folders = self.frame.file.ancestors().skip(1).chain(self.walker.cwd.ancestors());
        let nearest = || folders.map(|it| it.join(".env")).find(|it| self.walker.exists(it));
        let file =
            named.filter(|it| !it.has_hole()).map(|it| self.walker.path(&it)).or_else(nearest);
        file.filter(|it| !self.is_settings || self.walker.exists(it))
            .map(|it| variables_in(self.walker, &it, &self.call))
            .unwrap_or_default()
    }

    fn load(&mut self, named: Option<Text>, overrides: bool) {
        let variables = self.dotenv(named);
        self.call.env.extend(self.call.loading(self.walker, variables, overrides));
    }
}
