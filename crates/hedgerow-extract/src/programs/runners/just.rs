//! The recipes of a `justfile`.

use std::collections::{BTreeMap, HashSet};
use std::mem::take;
use std::path::PathBuf;
use std::rc::Rc;

use super::{interpolate, logical_lines, open_nearest, output_of, run_line};
use crate::base::{Arguments, Env, HOLE, Invocation, Stream, Text};
use crate::connections::dotenv;
use crate::{Walker, languages, programs};

pub(super) const FILES: &str = "justfile Justfile .justfile";

type Variables = BTreeMap<String, Text>;

struct Recipe {
    name: String,
    parameters: Vec<Text>,
    /// Each is a name and its arguments.
    dependencies: Vec<Vec<Text>>,
    body: Vec<Text>,
}

#[derive(Default)]
struct Justfile {
    variables: Variables,
    env: Env,
    recipes: Vec<Recipe>,
    /// The file of each module, by its name.
    modules: BTreeMap<String, Text>,
}

pub(crate) fn just(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse_leading(
        &call.args,
        "-f --justfile -d --working-directory -E --dotenv-path --dotenv-filename",
    );
    if args.has(
        "-n --dry-run -l --list -s --show --summary --dump --evaluate --fmt -h --help --version",
    ) {
        return None;
    }
    let (path, text) = open_nearest(walker, FILES, args.value("-f --justfile"))?;
    let given = args.operands.iter().map_while(|word| word.split_once('='));
    let variables: Variables = given.map(|(name, value)| (name.into(), value.into())).collect();
    let mut words = args.operands.get(variables.len()..)?;
    walker.within_file(&path, |walker| {
        let mut file = Justfile { variables, env: call.env.clone(), ..Justfile::default() };
        if let Some(path) = dotenv_file(walker, &text, &args) {
            let overrides = setting(&text, "dotenv-override").is_some();
            file.env.extend(dotenv::optional(walker, &path, &call.env, overrides));
        }
        let (file, mut done) = (file.read(walker, &text), HashSet::new());
        if words.is_empty() {
            file.run(walker, file.recipes.first()?, &[], &mut done);
        }
        while let Some((name, rest)) = words.split_first() {
            let (module, inner) = name.split_once("::").unwrap_or((name, ""));
            if let Some(source) = file.modules.get(module) {
                let inner = (!inner.is_empty()).then(|| name.part(inner));
                let args = ["-f".into(), source.clone()].into_iter().chain(inner);
                let args = args.chain(rest.iter().cloned()).collect();
                just(walker, &Invocation { args, ..call.clone() });
                break;
            }
            let recipe = file.recipe(name)?;
            let takes_all = recipe.parameters.iter().any(|it| it.starts_with(['*', '+']));
            let count =
                if takes_all { rest.len() } else { recipe.parameters.len().min(rest.len()) };
            let (own, others) = rest.split_at_checked(count)?;
            file.run(walker, recipe, own, &mut done);
            words = others;
        }
        None::<()>
    });
    None
}

/// The value of `set NAME`, unless it is missing or false.
fn setting<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    let rest =
        text.lines().find_map(|it| it.strip_prefix("set ")?.trim_start().strip_prefix(name))?;
    let value = rest.split('#').next()?.trim_matches([' ', ':', '=', '"', '\'']);
    (value != "false").then_some(value)
}

/// A file that is given by its name alone is looked for in the folders above too.
fn dotenv_file(walker: &Walker<'_>, text: &str, args: &Arguments) -> Option<PathBuf> {
    let chosen = |options, name| args.value(options).map(Text::as_str).or(setting(text, name));
    if args.has("--no-dotenv") {
        return None;
    } else if let Some(path) = chosen("-E --dotenv-path", "dotenv-path") {
        return Some(walker.path(path));
    }
    let is_loaded = ["dotenv-load", "dotenv-required", "dotenv-override"]
        .iter()
        .any(|it| setting(text, it).is_some());
    let name = chosen("--dotenv-filename", "dotenv-filename").or(is_loaded.then_some(".env"))?;
    walker.cwd.ancestors().map(|it| it.join(name)).find(|it| walker.exists(it))
}

pub(super) fn read_all(walker: &mut Walker<'_>, text: &Text) {
    let (file, mut done) = (Justfile::default().read(walker, text), HashSet::new());
    file.recipes.iter().for_each(|recipe| file.run(walker, recipe, &[], &mut done));
}

impl Justfile {
    fn read(mut self, walker: &mut Walker<'_>, text: &Text) -> Self {
        for line in logical_lines(text).iter().filter(|line| !line.starts_with(['#', '['])) {
            if line.starts_with([' ', '\t']) {
                self.recipes.last_mut().into_iter().for_each(|it| it.body.push(line.clone()));
            } else if let Some((left, value)) = line.split_once(":=") {
                let name = left.split_whitespace().last().unwrap_or_default();
                let value = self.value(walker, &line.part(value.trim()));
                let value = self.variables.entry(name.into()).or_insert(value);
                if left.starts_with("export ") {
                    self.env.insert(name.into(), Some(Rc::new(value.clone())));
                }
            } else if let [verb, name, given @ ..] = programs::words(line).as_slice()
                && matches!(verb.trim_end_matches('?'), "import" | "mod")
                && !line.contains(':')
            {
                if verb.starts_with("mod") {
                    let base = given.first().unwrap_or(name).as_str();
                    let files =
                        [".just", "/mod.just", "/justfile", ""].map(|it| [base, it].concat());
                    let file = files.iter().find(|file| walker.path(file).is_file());
                    self.modules.extend(file.map(|it| (name.to_string(), it.as_str().into())));
                } else {
                    let path = walker.path(name);
                    let text = walker.load(&walker.open(&path)).text;
                    walker.within_file(&path, |walker| self = take(&mut self).read(walker, &text));
                }
            } else if let Some((head, after)) = line.rsplit_once(':') {
                let mut parameters = programs::words(&line.part(head.trim_start_matches('@')));
                let name =
                    parameters.drain(..parameters.len().min(1)).map(|it| it.to_string()).collect();
                let groups = after.split(['(', ')']).enumerate().flat_map(|(index, group)| {
                    let words = programs::words(&line.part(group));
                    let size = if index % 2 == 1 { words.len().max(1) } else { 1 };
                    words.chunks(size).map(<[Text]>::to_vec).collect::<Vec<_>>()
                });
                let dependencies = groups.collect();
                self.recipes.push(Recipe { name, parameters, dependencies, body: Vec::new() });
            }
        }
        self
    }

    fn value(&self, walker: &mut Walker<'_>, expression: &Text) -> Text {
        let inside = |mark| {
            let inside = expression.strip_prefix(mark)?.strip_suffix(mark)?;
            (!inside.contains(mark)).then(|| expression.part(inside))
        };
        match (inside('`'), inside('"').or_else(|| inside('\''))) {
            (Some(command), _) => output_of(walker, &command, &self.env),
            (_, Some(text)) => text,
            _ => self.variables.get(expression.as_str()).cloned().unwrap_or_else(Text::hole),
        }
    }

    fn recipe(&self, name: &str) -> Option<&Recipe> {
        let aliased = self.variables.get(name).map_or(name, Text::as_str);
        self.recipes.iter().find(|recipe| recipe.name == name || recipe.name == aliased)
    }

    fn run(
        &self,
        walker: &mut Walker<'_>,
        recipe: &Recipe,
        args: &[Text],
        done: &mut HashSet<String>,
    ) {
        if !done.insert(format!("{} {}", recipe.name, Text::join(args, " ").as_str())) {
            return;
        }
        let mut own = Variables::new();
        for (index, parameter) in recipe.parameters.iter().enumerate() {
            let (name, default) = parameter.split_once('=').unwrap_or((parameter, HOLE));
            let value = match args.get(index..).unwrap_or_default() {
                [] if name.starts_with('*') => Text::default(),
                [] => {
                    self.variables.get(default).cloned().unwrap_or_else(|| parameter.part(default))
                }
                rest if name.starts_with(['*', '+']) => Text::join(rest, " "),
                [first, ..] => first.clone(),
            };
            own.insert(name.trim_start_matches(['*', '+', '$']).into(), value);
        }
        let value = |name: &str| own.get(name).or(self.variables.get(name)).cloned();
        walker.nested(|walker| {
            for (name, args) in recipe.dependencies.iter().filter_map(|words| words.split_first()) {
                let args: Vec<Text> =
                    args.iter().map(|it| value(it).unwrap_or(it.clone())).collect();
                self.recipe(name).into_iter().for_each(|next| self.run(walker, next, &args, done));
            }
            let indent = recipe.body.first().map_or(0, |line| line.len() - line.trim_start().len());
            let lines =
                recipe.body.iter().map(|line| interpolate(&line.slice(indent..line.len()), value));
            let lines: Vec<Text> = lines.collect();
            let script = Text::join(&lines, "\n");
            if !script.starts_with("#!") {
                for line in &lines {
                    run_line(walker, &line.part(line.trim_start_matches(['@', '-'])), &self.env);
                }
            } else if let Some(language) = languages::of_file("".as_ref(), &script) {
                (language.read)(walker, &script, &Invocation::bare("", &self.env));
            }
        });
    }
}
