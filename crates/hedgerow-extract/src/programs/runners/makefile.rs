//! Reads a makefile into its variables and rules.

use std::collections::{BTreeMap, BTreeSet};

use super::{logical_lines, output_of};
use crate::Walker;
use crate::base::{Env, Text, listed, tail};

#[derive(Clone, Default)]
pub(super) struct Rule {
    pub(super) prerequisites: Vec<String>,
    /// In a static pattern rule, the pattern that its targets fit.
    pub(super) pattern: Option<String>,
    /// An assignment that holds for the target and its prerequisites.
    pub(super) setting: Option<Text>,
    pub(super) recipe: Vec<Text>,
}

#[derive(Default)]
pub(super) struct Makefile {
    /// Not yet expanded.
    pub(super) variables: BTreeMap<String, Text>,
    pub(super) env: Env,
    /// Names whose value in `env` beats the file's.
    pub(super) overrides: BTreeSet<String>,
    pub(super) exported: BTreeSet<String>,
    pub(super) exports_all: bool,
    pub(super) rules: Vec<Rule>,
    /// Indexes into `rules`.
    pub(super) targets: BTreeMap<String, Vec<usize>>,
    pub(super) patterns: BTreeSet<String>,
    pub(super) first_target: Option<String>,
}

/// A conditional. If its condition is not known, every branch is read.
struct Branch {
    active: bool,
    /// A branch has certainly been taken.
    settled: bool,
}

impl Makefile {
    pub(super) fn read(&mut self, walker: &mut Walker<'_>, text: &Text) {
        let (mut lines, mut branches) = (logical_lines(text).into_iter(), Vec::<Branch>::new());
        let mut in_rule = false;
        while let Some(line) = lines.next().filter(|_| walker.step()) {
            let active = branches.last().is_none_or(|branch| branch.active);
            if in_rule && line.starts_with('\t') {
                let rule = self.rules.last_mut().filter(|_| active);
                rule.into_iter().for_each(|rule| rule.recipe.push(line.clone()));
                continue;
            }
            let code = line.split('#').next().unwrap_or_default().trim();
            let (word, rest) = first_word(code);
            match word {
                "" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => {
                    branches.push(self.branch(walker, code, !active));
                }
                "else" => {
                    let settled = branches.pop().is_some_and(|branch| branch.settled);
                    branches.push(self.branch(walker, rest, settled));
                }
                "endif" => drop(branches.pop()),
                "define" => {
                    let body: Vec<Text> =
                        lines.by_ref().take_while(|it| it.trim() != "endef").collect();
                    if active {
                        self.variables.insert(first_word(rest).0.into(), Text::join(&body, "\n"));
                    }
                }
                _ if !active => {}
                "include" | "-include" | "sinclude" => self.include(walker, &line.part(rest)),
                _ => in_rule = self.statement(walker, &line.part(code)),
            }
        }
    }

    fn branch(&mut self, walker: &mut Walker<'_>, condition: &str, settled: bool) -> Branch {
        if settled {
            return Branch { active: false, settled };
        }
        let (word, rest) = first_word(condition);
        let holds = match word {
            "ifdef" | "ifndef" => {
                let value = self.value(walker, rest);
                (!value.has_hole()).then_some(value.is_empty() == (word == "ifndef"))
            }
            "ifeq" | "ifneq" => {
                let inside = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
                let sides = inside.map_or(rest.split_once(' '), |it| split_outside(it, ','));
                sides.and_then(|(left, right)| {
                    let [left, right] = [left, right].map(|side| {
                        self.expand(walker, &side.trim().trim_matches(['"', '\'']).into())
                    });
                    let is_known = !left.has_hole() && !right.has_hole();
                    is_known.then_some((left == right) == (word == "ifeq"))
                })
            }
            _ => Some(true),
        };
        // A file that is being written may be run with any variables.
        let holds = holds.filter(|_| walker.executes);
        Branch { active: holds != Some(false), settled: holds == Some(true) }
    }

    fn include(&mut self, walker: &mut Walker<'_>, names: &Text) {
        for pattern in self.expand(walker, names).split_whitespace() {
            for name in walker.glob(pattern) {
                let path = walker.path(&name);
                let text = walker.load(&walker.open(&path)).text;
                walker.within_file(&path, |walker| self.read(walker, &text));
            }
        }
    }

    /// Returns whether it starts a rule.
    fn statement(&mut self, walker: &mut Walker<'_>, line: &Text) -> bool {
        let is_assignment = |(left, right): &(&str, &str)| {
            right.trim_start_matches(':').starts_with('=') || split_outside(left, '=').is_some()
        };
        let Some((targets, rest)) = split_outside(line, ':').filter(|it| !is_assignment(it)) else {
            self.assign(walker, line);
            return false;
        };
        let rest = rest.trim_start_matches(':');
        let mut rule = Rule::default();
        let (head, command) = split_outside(rest, ';').unwrap_or((rest, ""));
        if split_outside(head, '=').is_some() {
            rule.setting = Some(line.part(rest.trim()));
        } else {
            let (pattern, after) = split_outside(head, ':').unzip();
            let head = after.unwrap_or(head);
            rule.pattern = pattern.map(|it| self.expand(walker, &line.part(it)).trim().to_owned());
            let names = self.expand(walker, &line.part(head));
            rule.prerequisites =
                names.split_whitespace().filter(|it| *it != "|").map(Into::into).collect();
            rule.recipe.extend((!command.is_empty()).then(|| line.part(command)));
        }
        for target in self.expand(walker, &line.part(targets)).split_whitespace() {
            self.exports_all |= target == ".EXPORT_ALL_VARIABLES";
            self.targets.entry(target.into()).or_default().push(self.rules.len());
            if target.contains('%') {
                self.patterns.insert(target.into());
            } else if !target.starts_with('.') && rule.setting.is_none() {
                self.first_target.get_or_insert_with(|| target.into());
            }
        }
        self.rules.push(rule);
        true
    }

    pub(super) fn assign(&mut self, walker: &mut Walker<'_>, line: &Text) {
        let Some((left, value)) = split_outside(line, '=') else {
            match first_word(line) {
                ("export", "") => self.exports_all = true,
                ("export", names) if names.contains('$') => self.exports_all = true,
                ("export", names) => self.exported.extend(names.split_whitespace().map(Into::into)),
                _ => drop(self.expand(walker, line)),
            }
            return;
        };
        let words = left.trim_end_matches([':', '?', '+', '!']);
        let Some(name) = words.split_whitespace().last() else { return };
        if listed(words, "export") {
            self.exported.insert(name.into());
        }
        if listed(words, "override") {
            self.overrides.remove(name);
        }
        let (value, old) = (line.part(value.trim()), self.unexpanded(walker, name));
        let value = match (tail(left, words.len()), old) {
            ("?", Some(_)) => return,
            ("+", Some(old)) => Text::join([&old, &value], " "),
            ("" | "?" | "+", _) => value,
            (operator, _) => {
                let value = self.expand(walker, &value);
                let value =
                    if operator == "!" { output_of(walker, &value, &self.env) } else { value };
                return self.set(name, value);
            }
        };
        if walker.spend_bytes(value.len()) {
            self.variables.insert(name.into(), value);
        }
    }

    /// Gives a variable a value that is not expanded again.
    pub(super) fn set(&mut self, name: &str, value: Text) {
        self.variables.insert(name.into(), value.replaced("$", &"$$".into()));
    }
}

pub(super) fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// Splits at the first `separator` that is outside brackets.
pub(super) fn split_outside(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut depth = 0_usize;
    text.split_once(|c| {
        let found = c == separator && depth == 0;
        match c {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        found
    })
}

/// What the `%` of a pattern stands for, if the word fits it.
pub(super) fn stem<'w>(pattern: &str, word: &'w str) -> Option<&'w str> {
    let (prefix, suffix) = pattern.split_once('%')?;
    word.strip_prefix(prefix)?.strip_suffix(suffix)
}
