//! The standard library's values: collections, the environment and the command line.

use super::Python;
use super::expressions::item;
use super::value::{Args, Foreign, Value};
use crate::base::{Arguments, Text, listed};

/// Functions whose result stands for their first argument.
const TRANSPARENT: &str = "str list tuple set frozenset sorted reversed iter tqdm dedent cleandoc \
    text SQL Template from_string closing fspath deepcopy enter_context";

impl Python<'_, '_> {
    /// A library's variable that we know, by its whole name.
    pub(super) fn variable(&self, trail: &str) -> Option<Value> {
        let words = [&self.call.program].into_iter().chain(&self.call.args);
        match trail {
            _ if !self.walker.executes => None,
            "sys.argv" => Some(Value::list(words.map(|word| word.clone().into()).collect())),
            "typing.TYPE_CHECKING" => Some(Value::Bool(false)),
            _ => None,
        }
    }

    pub(super) fn environment(&self, name: &str, default: Option<&Value>) -> Value {
        // Written code will run in some other environment.
        let is_visible = self.walker.executes || self.call.env.contains_key(name);
        let is_inherited =
            self.walker.remote.as_ref().is_some_and(|it| {
                self.is_settings && it.outer.get(name) == self.call.env.get(name)
            });
        match (
            self.call.variable(self.walker, name).filter(|_| is_visible && !is_inherited),
            default,
        ) {
            (Some(value), _) => value.into(),
            (None, default) if self.is_settings => default.cloned().unwrap_or(Value::None),
            // The agent's shell may have a variable that we lack, so a default decides no branch.
            (None, Some(default)) => Value::Either(default.options().to_vec().into()),
            (None, None) => Value::Unknown,
        }
    }

    /// None for a call that is not one of these.
    pub(super) fn standard(&mut self, owner: &Foreign, name: &str, args: &Args) -> Option<Value> {
        let first = args.value("0");
        let pair = |a: Value, b: Value| Value::list(vec![a, b]);
        Some(match (owner.trail.as_str(), name) {
            ("os.environ", "setdefault")
                if self.walker.executes
                    && self.call.variable(self.walker, &first.text()).is_none() =>
            {
                self.call.env.insert(first.text().to_string(), Some(args.value("1").text().into()));
                args.value("1")
            }
            ("os", "getenv") | ("os.environ", "get" | "setdefault") => {
                self.environment(&first.text(), args.get("1 default"))
            }
            ("sys.stdin", "read") => {
                let input = self.call.stdin.clone()?;
                self.walker.load(&input).text.into()
            }
            ("sys.path", "append" | "insert") => {
                self.roots.push(self.walker.path(&args.positional.last()?.text()));
                Value::None
            }
            ("", "dict") | ("types", "SimpleNamespace") | (_, "OrderedDict") => {
                let entries = [first.entries(), &args.named].concat();
                if name == "SimpleNamespace" {
                    self.namespace(entries)
                } else {
                    Value::dict(entries)
                }
            }
            ("", "enumerate") => {
                Value::list(first.items().into_iter().map(|it| pair(Value::Unknown, it)).collect())
            }
            ("", "zip") => {
                let rows = (0..).zip(first.items()).map(|(index, _)| {
                    Value::list(
                        args.positional.iter().map(|it| item(it, &Value::Int(index))).collect(),
                    )
                });
                Value::list(rows.collect())
            }
            (_, "map" | "submit" | "to_thread" | "partial")
                if matches!(first, Value::Function(..))
                    || (name == "map" && owner.trail.is_empty() && first.foreign().is_some()) =>
            {
                let rest = args.positional.get(1..)?;
                let calls = match name {
                    "map" => args.value("1").items().into_iter().map(|it| vec![it]).collect(),
                    _ => vec![rest.to_vec()],
                };
                let results = calls.into_iter().map(|positional| {
                    self.apply(&first, &Args { positional, named: args.named.clone(), open: true })
                });
                Value::list(results.collect())
            }
            ("", "filter") if matches!(first, Value::Function(..)) => {
                let mut kept = Vec::new();
                self.rounds(args.value("1").items(), |python, item| {
                    let args = Args::of(vec![item.clone()]);
                    let truth = python.apply(&first, &args).truth();
                    kept.extend((truth != Some(false)).then_some(item));
                });
                Value::list(kept)
            }
            ("itertools", "chain") => Value::list(args.all().flat_map(Value::items).collect()),
            ("importlib", "import_module") | ("", "exec") if first.text().has_hole() => {
                self.report_unknown(&first.text());
                first.string().filter(|_| name == "exec").inspect(|code| self.source(code));
                Value::Unknown
            }
            ("importlib", "import_module") => self.import_named(first.string()?)?,
            ("", "exec") => {
                self.source(first.string()?);
                Value::None
            }
            ("", "compile") => first,
            ("json" | "tomllib" | "tomli" | "toml", "load" | "loads")
            | ("yaml", "load" | "safe_load" | "full_load") => {
                let content = match &first {
                    Value::File(path) => self.content(path),
                    _ if owner.trail == "toml" && name == "load" => self.content(first.string()?),
                    _ => first,
                };
                let text = content.string()?;
                from_json(&match owner.trail.as_str() {
                    "json" => serde_json::from_str(text).ok()?,
                    "yaml" => hedgerow_dbt::parse_yaml(text).ok()?,
                    _ => toml::from_str(text).ok()?,
                })
            }
            ("shlex", "split") => first,
            ("", "int") if first.string().is_some() => first,
            ("sqlparse", "split") => Value::list(vec![first]),
            (_, "add_argument") | ("click", "option" | "argument") => self.declare_option(args)?,
            (_, "parametrize") => self.parametrize(&first, &args.value("1 argvalues")),
            (_, "parse_args") => self.namespace(self.options.clone()),
            ("typer", "Option" | "Argument") | (_, "field" | "Field") => {
                Value::Either(args.value("default 0").options().to_vec().into())
            }
            (_, "Identifier") => Text::join(args.positional.iter().map(Value::text), ".").into(),
            ("dbutils.widgets", "text" | "dropdown") => {
                self.options.push((first.text(), args.value("1")));
                Value::None
            }
            ("dbutils.widgets", "get") => item(&Value::dict(self.options.clone()), &first),
            _ if listed(TRANSPARENT, name)
                && !args.positional.is_empty()
                && !owner.is_within("spark streamlit") =>
            {
                first
            }
            _ => return None,
        })
    }

    fn namespace(&mut self, entries: Vec<(Text, Value)>) -> Value {
        let scope = self.new_scope(Vec::new());
        entries.into_iter().for_each(|(name, value)| self.set_in(scope, &name, value));
        Value::Scope(scope)
    }

    /// Gives each of a test's parameters the values in its column.
    fn parametrize(&mut self, names: &Value, rows: &Value) -> Value {
        self.set_aside(rows);
        self.samples.extend(rows.strings().iter().filter_map(super::sinks::start_of));
        let names = Text::join(names.strings(), ",");
        for (index, name) in (0..).zip(names.split(',')) {
            let cell =
                |row: Value| if names.contains(',') { item(&row, &Value::Int(index)) } else { row };
            let values = Value::either(rows.items().into_iter().map(cell));
            self.options.push((name.trim().into(), values));
        }
        Value::None
    }

    /// Gives an option of argparse or click its value from the command line, or else its default.
    fn declare_option(&mut self, args: &Args) -> Option<Value> {
        let flags: Vec<&str> =
            args.positional.iter().filter_map(|it| Some(it.string()?.as_str())).collect();
        let longest = flags.iter().max_by_key(|flag| flag.len())?;
        let name = args
            .text("dest")
            .unwrap_or_else(|| longest.trim_start_matches('-').replace('-', "_").into());
        let (flags, words) = (flags.join(" "), &self.call.args);
        let given = Arguments::parse(words, &flags);
        let value = if args.get("action is_flag").is_some_and(|it| it.text().as_str() != "append") {
            Value::Unknown
        } else if !longest.starts_with('-') {
            // Which operand is whose depends on options that may not have been declared yet.
            let after_flag =
                |at: usize| words.get(at.wrapping_sub(1)).is_some_and(|it| it.starts_with('-'));
            let free = words
                .iter()
                .enumerate()
                .filter(|(at, it)| !it.starts_with('-') && !after_flag(*at));
            let free: Vec<Text> = free.map(|(_, it)| it.clone()).collect();
            let operands = if free.is_empty() { given.operands } else { free };
            let taken = self.options.iter().filter(|(name, _)| name.starts_with('#')).count();
            self.options.push(("#".into(), Value::None));
            let mut rest = operands.into_iter().skip(taken).map(Value::from);
            match args.text("nargs").filter(|count| count.as_str() != "?") {
                Some(_) => Value::list(rest.collect()),
                None => rest.next().unwrap_or_else(|| args.value("default")),
            }
        } else if !given.has(&flags) {
            args.value("default")
        } else if args.get("nargs action multiple").is_some() {
            let more = given.operands.iter().filter(|_| args.get("nargs").is_some());
            Value::list(given.values(&flags).chain(more).cloned().map(Value::from).collect())
        } else {
            given.value(&flags)?.clone().into()
        };
        self.options.push((name, value));
        Some(Value::None)
    }
}

fn from_json(json: &serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match json {
        Json::String(text) => Text::from(text.as_str()).into(),
        Json::Array(items) => Value::list(items.iter().map(from_json).collect()),
        Json::Object(entries) => {
            Value::dict(entries.iter().map(|(k, v)| (k.as_str().into(), from_json(v))).collect())
        }
        _ => Value::Unknown,
    }
}

/// A collection after a method that adds to it.
pub(super) fn grown(owner: &Value, name: &str, args: &Args) -> Option<Value> {
    let is_collection =
        owner.options().iter().all(|it| matches!(it, Value::List(..) | Value::Dict(..)));
    (is_collection && listed("append add insert extend update", name)).then(|| {
        let last = args.positional.last().cloned().unwrap_or_default();
        let added = if listed("extend update", name) { last.items() } else { vec![last.clone()] };
        owner.map(|owner| match owner {
            Value::Dict(entries, _) => Value::dict([entries, last.entries(), &args.named].concat()),
            _ => Value::list([owner.items(), added.clone()].concat()),
        })
    })
}

pub(super) fn collection_method(owner: &Value, name: &str, args: &Args) -> Value {
    let entries = owner.entries().iter().cloned();
    match name {
        "items" => Value::list(entries.map(|(k, v)| Value::list(vec![k.into(), v])).collect()),
        "values" => Value::list(entries.map(|(_, value)| value).collect()),
        "keys" | "copy" => owner.clone(),
        "get" | "pop" | "setdefault" => match item(owner, &args.value("0")) {
            Value::Unknown => args.value("1"),
            found => found,
        },
        _ => Value::Unknown,
    }
}
