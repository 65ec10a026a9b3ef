//! `find`: which files it would print, delete or hand to a command.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use hedgerow_model::wildcard::matches;
use itertools::Itertools;

use super::listers::{MAX_ENTRIES, leave_out_entries, unfollowed};
use crate::base::paths::absolute;
use crate::base::{Change, HOLE, Invocation, Stream, Text, listed};
use crate::{Walker, programs};

const MAX_BRACKETS: usize = 16;
const RUNNERS: &str = "-exec -execdir -ok -okdir";
/// Tests with one argument that we take to hold.
const ASSUMED: &str = "-maxdepth -mindepth -mtime -mmin -atime -ctime -size -user -group -perm -newer -regex -iregex -printf";

pub(crate) fn find(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let (cwd, args) = (walker.cwd.clone(), call.args.clone());
    let runs = |pair: &[Text]| matches!(pair, [flag, program] if listed(RUNNERS, flag) && !programs::only_reads(program));
    if !args.windows(2).any(runs) && !args.iter().any(|arg| arg.as_str() == "-delete") {
        let list = move |walker: &mut Walker<'_>| {
            search(walker, &cwd, &args).into_iter().map(|(name, _)| name + "\n").join("").into()
        };
        let prints_names =
            !call.args.iter().any(|arg| listed(RUNNERS, arg) || listed("-printf -ls", arg));
        return Some(if prints_names { Stream::listing(list) } else { unfollowed() });
    }
    let mut found = search(walker, &cwd, &args);
    // The files may be made before it runs, and the command may not depend on them at all.
    if found.is_empty() {
        found.push((HOLE.into(), actions(&args)));
    }
    let mut output = Stream::default();
    for (name, actions) in found {
        for action in actions.iter().filter_map(|at| args.get(*at..)) {
            let words = action.iter().skip(1).take_while(|word| !listed("; +", word));
            let words: Vec<Text> =
                words.map(|word| word.replaced("{}", &name.as_str().into())).collect();
            if action.first().is_some_and(|flag| flag.as_str() == "-delete") {
                // It removes a folder only if that is empty.
                let path = walker.path(&name);
                walker
                    .change(&path, if path.is_dir() { Change::Attributes } else { Change::Remove });
            } else if let Some(inner) = call.with_words(&words) {
                output.append(programs::run(walker, &inner));
            }
        }
    }
    Some(output)
}

fn actions(args: &[Text]) -> Vec<usize> {
    args.iter().positions(|arg| listed(RUNNERS, arg) || arg.as_str() == "-delete").collect()
}

/// Each name that the expression selects, with the indexes of the actions that it reaches.
fn search(walker: &mut Walker<'_>, cwd: &Path, args: &[Text]) -> Vec<(String, Vec<usize>)> {
    let start = args.iter().take_while(|arg| listed("-H -L -P", arg)).count();
    let is_root = |arg: &&Text| !arg.starts_with('-') && !listed("( !", arg);
    let roots = args.iter().skip(start).take_while(is_root).collect_vec();
    let limit = |flag: &str| {
        args.iter().skip_while(|arg| arg.as_str() != flag).nth(1)?.parse::<usize>().ok()
    };
    let (lowest, deepest) =
        (limit("-mindepth").unwrap_or(0), limit("-maxdepth").unwrap_or(usize::MAX));
    let names =
        roots.iter().map(|root| root.to_string()).chain(roots.is_empty().then(|| ".".into()));
    let mut queue: VecDeque<(String, usize)> = names.map(|name| (name, 0)).collect();
    let (mut found, mut seen, acts) = (Vec::new(), 0, !actions(args).is_empty());
    let follows_links = args.iter().any(|arg| listed("-L -follow", arg));
    let mut too_deep = false;
    while let Some((name, depth)) = queue.pop_front() {
        let path = absolute(cwd, &name);
        let follows = follows_links || (depth == 0 && (start > 0 || name.ends_with('/')));
        let is_folder = path.is_dir() && (follows || !path.is_symlink());
        let mut entry = Entry {
            name: &name,
            path,
            is_folder,
            args,
            at: start + roots.len(),
            reached: Vec::new(),
            pruned: false,
            too_deep: &mut too_deep,
        };
        let selected = depth >= lowest && entry.either(true, 0);
        if is_folder && !entry.pruned && depth < deepest && seen <= MAX_ENTRIES {
            for child in entry.path.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES + 1)
            {
                seen += 1;
                let child =
                    format!("{}/{}", name.trim_end_matches('/'), child.file_name().display());
                queue.push_back((child, depth + 1));
            }
        }
        if !entry.reached.is_empty() || (selected && !acts && !entry.pruned) {
            found.push((name.clone(), entry.reached));
        }
    }
    found.sort();
    if too_deep {
        walker.leave_out(format_args!("find is over the limit of {MAX_BRACKETS} brackets"));
    } else if seen > MAX_ENTRIES {
        leave_out_entries(walker);
    }
    found.extend((too_deep || seen > MAX_ENTRIES).then(|| (HOLE.into(), actions(args))));
    found
}

/// Evaluates the expression for one file. `live` is false in a part that short-circuiting skips.
struct Entry<'a> {
    name: &'a str,
    path: PathBuf,
    is_folder: bool,
    args: &'a [Text],
    at: usize,
    reached: Vec<usize>,
    pruned: bool,
    too_deep: &'a mut bool,
}

impl<'a> Entry<'a> {
    fn next(&mut self) -> Option<&'a str> {
        self.at += 1;
        self.args.get(self.at - 1).map(Text::as_str)
    }

    fn either(&mut self, live: bool, brackets: usize) -> bool {
        let (mut any, mut all, mut negated) = (false, true, false);
        while let Some(word) = self.next().filter(|word| *word != ")") {
            let live = live && all && !any;
            match word {
                "-o" | "-or" => (any, all) = (any || all, true),
                "!" | "-not" => negated = !negated,
                "(" if brackets < MAX_BRACKETS => {
                    all &= self.either(live, brackets + 1) != std::mem::take(&mut negated)
                }
                "(" => *self.too_deep = true,
                // What is only assumed must not rule a file out.
                _ if listed(ASSUMED, word) => (self.at, negated) = (self.at + 1, false),
                _ => all &= self.test(word, live) != std::mem::take(&mut negated),
            }
        }
        any || all
    }

    fn test(&mut self, word: &str, live: bool) -> bool {
        let subject = if word.ends_with("name") && word != "-wholename" {
            self.name.rsplit('/').next().unwrap_or_default()
        } else {
            self.name
        };
        match word {
            "-name" | "-path" | "-wholename" => {
                return self.next().is_some_and(|pattern| matches(pattern, subject));
            }
            "-iname" | "-ipath" => {
                return self.next().is_some_and(|pattern| {
                    matches(&pattern.to_lowercase(), &subject.to_lowercase())
                });
            }
            "-type" => {
                return match self.next() {
                    Some("d") => self.is_folder,
                    Some("f") => !self.is_folder,
                    _ => self.path.is_symlink(),
                };
            }
            "-empty" if self.is_folder => {
                return self.path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
            }
            "-empty" => return self.path.metadata().is_ok_and(|metadata| metadata.len() == 0),
            "-prune" => self.pruned |= live,
            "-delete" => self.reached.extend(live.then_some(self.at - 1)),
            _ if listed(RUNNERS, word) => {
                self.reached.extend(live.then_some(self.at - 1));
                while self.next().is_some_and(|word| !listed("; +", word)) {}
            }
            _ => {}
        }
        true
    }
}
