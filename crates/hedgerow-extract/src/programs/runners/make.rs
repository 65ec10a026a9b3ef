//! GNU make: from the command line to the recipes that would run. Every target counts as out of date.

use std::collections::HashSet;
use std::rc::Rc;

use itertools::Itertools;

use super::makefile::{Makefile, Rule, stem};
use super::run_line;
use crate::Walker;
use crate::base::{Arguments, Env, HOLE, Invocation, Stream, Text};

pub(super) const FILES: &str = "GNUmakefile makefile Makefile";
/// Names the variables of the command line to a make that this one starts.
const OVERRIDES: &str = "MAKEOVERRIDES";

pub(crate) fn make(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "-C --directory -f --file --makefile -I -o -W");
    if args.has("-n --dry-run --just-print --recon -q --question -t --touch -v --version -h --help")
    {
        return None;
    }
    for folder in args.values("-C --directory") {
        walker.cwd = walker.path(folder);
    }
    let mut file = Makefile { env: call.env.clone(), ..Makefile::default() };
    let inherited = call.variable(walker, OVERRIDES).unwrap_or_default();
    file.overrides.extend(inherited.split_whitespace().map(str::to_owned));
    let mut goals = Vec::new();
    for word in &args.operands {
        if let Some((name, value)) = word.split_once('=') {
            let name = name.trim_end_matches(':');
            file.env.insert(name.into(), Some(Rc::new(word.part(value))));
            file.overrides.insert(name.into());
        } else if word.parse::<usize>().is_err() {
            // A number belongs to `-j`.
            goals.push(word.to_string());
        }
    }
    let names = file.overrides.iter().join(" ");
    file.env.insert(OVERRIDES.into(), Some(Rc::new(names.as_str().into())));
    file.set("MAKECMDGOALS", goals.join(" ").into());
    let mut names: Vec<&str> = args.values("-f --file --makefile").map(Text::as_str).collect();
    if names.is_empty() {
        names.extend(FILES.split(' ').find(|name| walker.exists(&walker.path(name))));
    }
    for name in &names {
        let text = walker.load(&call.open(walker, name)).text;
        walker.visit(&walker.path(name));
        file.read(walker, &text);
    }
    if goals.is_empty() {
        let chosen = file.variables.contains_key(".DEFAULT_GOAL");
        let chosen =
            chosen.then(|| file.expand(walker, &"$(.DEFAULT_GOAL)".into()).trim().to_owned());
        goals.extend(chosen.or(file.first_target.clone()));
    }
    let mut done = HashSet::new();
    goals.iter().for_each(|goal| file.build(walker, goal, &mut done));
    None
}

pub(super) fn read_all(walker: &mut Walker<'_>, text: &Text) {
    let (mut file, mut done) = (Makefile::default(), HashSet::new());
    file.read(walker, text);
    let targets: Vec<String> = file.targets.keys().cloned().collect();
    targets.iter().for_each(|target| file.build(walker, target, &mut done));
}

impl Makefile {
    fn build(&mut self, walker: &mut Walker<'_>, target: &str, done: &mut HashSet<String>) {
        if !done.insert(target.into()) || !walker.descend() {
            return;
        }
        let (rules, stem) = self.rules_for(target);
        if target.contains(HOLE) && rules.is_empty() && self.has_pattern_for_data() {
            walker.unreadable("make has a prerequisite whose name could not be worked out");
        }
        let settings: Vec<&Text> = rules.iter().filter_map(|rule| rule.setting.as_ref()).collect();
        let outer = (!settings.is_empty()).then(|| self.variables.clone());
        for setting in settings {
            self.assign(walker, setting);
        }
        let needed = rules.iter().flat_map(|rule| &rule.prerequisites);
        let needed: Vec<String> = needed.map(|name| name.replace('%', &stem)).collect();
        needed.iter().for_each(|name| self.build(walker, name, done));
        let (first, all) = (needed.first().map_or("", String::as_str), needed.join(" "));
        for (name, value) in [("@", target), ("*", &stem), ("<", first), ("^", &all), ("?", &all)] {
            self.set(name, value.into());
        }
        for rule in rules.iter().filter(|rule| !rule.recipe.is_empty()) {
            self.run_recipe(walker, &rule.recipe);
        }
        if let Some(outer) = outer {
            self.variables = outer;
        }
        walker.ascend();
    }

    fn has_pattern_for_data(&self) -> bool {
        let indexes = self.patterns.iter().filter_map(|name| self.targets.get(name)).flatten();
        let mut lines =
            indexes.filter_map(|index| self.rules.get(*index)).flat_map(|it| &it.recipe);
        lines.any(|line| crate::programs::names_data_program(line))
    }

    /// A target's own rules, then a pattern's if they have no recipe, with what `%` stands for.
    fn rules_for(&self, target: &str) -> (Vec<Rule>, String) {
        let rules = |name: &str| {
            let indexes = self.targets.get(name).into_iter().flatten();
            indexes.filter_map(|index| self.rules.get(*index)).cloned().collect::<Vec<_>>()
        };
        let own = rules(target);
        if let Some(stem) = own.iter().find_map(|rule| stem(rule.pattern.as_ref()?, target)) {
            return (own, stem.into());
        }
        let stems = self.patterns.iter().filter_map(|it| Some((it, stem(it, target)?)));
        // `%` alone is for targets that nothing else names.
        let fitting = stems.filter(|(pattern, _)| *pattern != "%" || own.is_empty());
        match fitting.min_by_key(|(_, stem)| stem.len()) {
            Some((pattern, stem)) if own.iter().all(|rule| rule.recipe.is_empty()) => {
                ([rules(pattern), own].concat(), stem.into())
            }
            _ => (own, HOLE.into()),
        }
    }

    fn run_recipe(&mut self, walker: &mut Walker<'_>, recipe: &[Text]) {
        let mut env: Env = self.env.clone();
        let all = || self.variables.keys().cloned().collect();
        let mut names = if self.exports_all { all() } else { self.exported.clone() };
        names.retain(|name| self.variables.contains_key(name));
        for name in names {
            let value = self.value(walker, &name);
            env.insert(name, Some(Rc::new(value)));
        }
        let script = self.expand(walker, &Text::join(recipe, "\n"));
        let lines = script
            .lines()
            .map(|line| script.part(line.trim_start_matches(['@', '-', '+', ' ', '\t'])));
        let lines: Vec<Text> = lines.collect();
        // Each line has a shell of its own, unless a variable has spread a string over several.
        let is_spread =
            lines.iter().any(|line| line.matches('"').count() % 2 == 1 || line.contains("<<"));
        if is_spread || self.targets.contains_key(".ONESHELL") {
            run_line(walker, &Text::join(&lines, "\n"), &env);
        } else {
            lines.iter().for_each(|line| drop(run_line(walker, line, &env)));
        }
    }
}
