//! Programs that list files, apart from `find`. Nothing is listed until something needs the names.

use std::path::Path;

use hedgerow_model::wildcard::matches;
use ignore::WalkBuilder;

use super::sed;
use crate::Walker;
use crate::base::{Arguments, HOLE, Invocation, Stream, Syntax, Text, ends_in, listed};

/// Beyond this many entries, one unknown name stands for the rest.
pub(crate) const MAX_ENTRIES: usize = 5_000;

pub(crate) fn leave_out_entries(walker: &mut Walker<'_>) {
    walker.leave_out(format_args!("a listing is over the limit of {MAX_ENTRIES} entries"));
}

/// Which entries a program would look at.
#[derive(Default)]
struct Walk {
    roots: Vec<Text>,
    depth: Option<usize>,
    skips_hidden: bool,
    skips_ignored: bool,
    follows_links: bool,
}

impl Walk {
    /// A line for each entry that `keep` accepts, given its name and whether it is a folder.
    fn lines(self, walker: &Walker<'_>, keep: impl Fn(&str, bool) -> bool + 'static) -> Stream {
        let cwd = walker.cwd.clone();
        Stream::listing(move |walker| {
            let (mut names, mut seen) = (Vec::new(), 0);
            let roots = self.roots.iter().map(Text::as_str);
            for root in roots.chain(self.roots.is_empty().then_some("")) {
                let folder = crate::base::paths::absolute(&cwd, root);
                if !crate::base::paths::is_real(&folder) {
                    return unknown_names(walker);
                }
                let entries = WalkBuilder::new(&folder)
                    .standard_filters(self.skips_ignored)
                    .hidden(self.skips_hidden)
                    .follow_links(self.follows_links)
                    .max_depth(self.depth)
                    .filter_entry(|entry| entry.file_name() != ".git")
                    .build();
                for entry in entries.flatten().take(MAX_ENTRIES + 1 - seen) {
                    seen += 1;
                    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
                    let inside = entry.path().strip_prefix(&folder).unwrap_or(entry.path());
                    let name =
                        hedgerow_model::path::slashed(&Path::new(root).join(inside)).into_owned();
                    let name = name.trim_end_matches('/');
                    if (entry.depth() > 0 || !is_folder) && keep(name, is_folder) {
                        names.push(format!("{name}\n"));
                    }
                }
            }
            names.sort();
            if seen > MAX_ENTRIES {
                leave_out_entries(walker);
                names.push(format!("{HOLE}\n"));
            }
            names.concat().into()
        })
    }
}

fn unknown_names(walker: &mut Walker<'_>) -> Text {
    walker.left_out.has_listing = true;
    format!("{HOLE}\n").into()
}

/// The output of a listing that is not followed.
pub(crate) fn unfollowed() -> Stream {
    Stream::listing(unknown_names)
}

fn has_only(args: &Arguments, known: &str) -> bool {
    args.options.iter().all(|(name, _)| listed(known, name))
}

fn leaf(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

pub(crate) fn ls(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let (mut args, cwd) = (Arguments::parse(&call.args, ""), walker.cwd.clone());
    if !has_only(&args, "-1 -d -v -A --color") {
        return Some(unfollowed());
    }
    args.operands.extend(args.operands.is_empty().then(|| ".".into()));
    Some(Stream::listing(move |walker| {
        let listing = |name: &Text| match crate::base::paths::absolute(&cwd, name.as_str()) {
            folder if folder.is_dir() && !args.has("-d") => {
                let entries = walker.entries(&folder).into_iter();
                let shown = entries.filter(|entry| args.has("-A") || !entry.starts_with('.'));
                shown.map(|entry| entry + "\n").collect::<String>().into()
            }
            _ => Text::join([name, &"\n".into()], ""),
        };
        Text::join(args.operands.iter().map(listing), "")
    }))
}

/// The index is not read, so a file that is neither tracked nor ignored counts too.
pub(crate) fn git_files(walker: &Walker<'_>, words: &[Text]) -> Stream {
    let args = Arguments::parse(words, "");
    if !has_only(&args, "-z -c --cached --exclude-standard")
        || args.operands.iter().any(|it| it.starts_with([':', '/']) || it.contains(".."))
        || args.operands.iter().any(Text::has_hole)
    {
        return unfollowed();
    }
    let fits = |pattern: &str, name: &str| {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        matches!(pattern, "" | ".")
            || matches(pattern, name)
            || matches(&format!("{pattern}/*"), name)
    };
    Walk { skips_ignored: true, ..Walk::default() }.lines(walker, move |name, is_folder| {
        !is_folder && (args.operands.is_empty() || args.operands.iter().any(|it| fits(it, name)))
    })
}

/// Only `rg --files` is followed.
pub(crate) fn rg(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "-g --glob");
    let globs: Vec<Text> = args.values("-g --glob").cloned().collect();
    if !args.has("--files")
        || !has_only(&args, "--files -g --glob -0 --null")
        || globs.iter().any(|glob| glob.contains(['!', '/', '{']) || glob.has_hole())
    {
        return args.has("--files -l --files-with-matches --files-without-match").then(unfollowed);
    }
    let roots = args.operands;
    let walk = Walk { roots, skips_hidden: true, skips_ignored: true, ..Walk::default() };
    Some(walk.lines(walker, move |name, is_folder| {
        !is_folder && (globs.is_empty() || globs.iter().any(|glob| matches(glob, leaf(name))))
    }))
}

pub(crate) fn fd(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let runs = call.args.iter().position(|arg| listed("-x --exec -X --exec-batch", arg));
    let (own, command) = call.args.split_at_checked(runs.unwrap_or(call.args.len()))?;
    let mut halves = command.splitn(2, |word| word.as_str() == ";");
    let command = halves.next().and_then(|words| words.get(1..)).unwrap_or_default();
    let names = fd_names(walker, &[own, halves.next().unwrap_or_default()].concat());
    if command.is_empty() {
        return Some(names);
    }
    let placeholder = command.iter().any(|word| word.contains("{}"));
    let how = Text::from(if placeholder { "-I{}" } else { "-0n1" });
    let parts = ["{.}", "{/}", "{//}", "{/.}"];
    let command = command.iter().map(|word| {
        walker.left_out.has_listing |= parts.iter().any(|part| word.contains(part));
        parts.iter().fold(word.clone(), |word, part| word.replaced(part, &Text::hole()))
    });
    let args = [how].into_iter().chain(command).collect();
    let xargs = Invocation { program: "xargs".into(), args, stdin: Some(names), ..call.clone() };
    super::shells::xargs(walker, &xargs)
}

fn fd_names(walker: &Walker<'_>, words: &[Text]) -> Stream {
    let valued = "-e --extension -t --type -d --max-depth -j --threads";
    let switches = "-g --glob -H --hidden -I --no-ignore -u -L --follow -0 --print0 -i -s";
    let args = Arguments::parse(words, valued);
    let (pattern, roots) = args.operands.split_first().unzip();
    let pattern = pattern.cloned().unwrap_or_default();
    let regex = sed::compile(&pattern, true, true).filter(|_| !args.has("-g --glob"));
    if !has_only(&args, &[valued, switches].join(" "))
        || words.iter().any(Text::has_hole)
        || (regex.is_none() && (!args.has("-g --glob") || pattern.contains(['{', '/'])))
    {
        return unfollowed();
    }
    let walk = Walk {
        roots: roots.unwrap_or_default().to_vec(),
        depth: args.value("-d --max-depth").and_then(|depth| depth.parse().ok()),
        skips_hidden: !args.has("-H --hidden -u"),
        skips_ignored: !args.has("-I --no-ignore -u"),
        follows_links: args.has("-L --follow"),
    };
    walk.lines(walker, move |name, is_folder| {
        let any = |options, fits: &dyn Fn(&str) -> bool| {
            !args.has(options) || args.values(options).any(|value| fits(value))
        };
        let by_glob = || matches(&pattern.to_lowercase(), &leaf(name).to_lowercase());
        any("-e --extension", &|end| ends_in(name, &format!(".{}", end.trim_start_matches('.'))))
            && any("-t --type", &|kind| kind.starts_with('d') == is_folder)
            && regex.as_ref().map_or_else(by_glob, |regex| regex.is_match(leaf(name)))
    })
}

/// PowerShell's `Get-ChildItem`.
pub(crate) fn child_items(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    // Its objects pass through many steps that are not followed.
    walker.left_out.has_listing = true;
    let lower =
        |arg: &Text| if arg.starts_with('-') { arg.to_lowercase() } else { arg.to_string() };
    let words: Vec<Text> = call.args.iter().map(|arg| lower(arg).into()).collect();
    let valued = "-filter -include";
    let args = Syntax { valued, whole_words: true, ..Syntax::default() }.parse(&words);
    if !has_only(&args, "-filter -include -r -file -directory") {
        return Some(unfollowed());
    }
    let (mut roots, mut patterns) = (Vec::new(), Vec::from_iter(args.values(valued).cloned()));
    for operand in &args.operands {
        if crate::base::paths::is_glob(leaf(operand)) {
            let folder = operand.strip_suffix(leaf(operand)).filter(|it| !it.is_empty());
            roots.extend(folder.map(|folder| operand.part(folder)));
            patterns.extend((leaf(operand) != "*").then(|| leaf(operand).into()));
        } else {
            roots.push(operand.clone());
        }
    }
    if roots.iter().any(|root| crate::base::paths::is_glob(root))
        || patterns.iter().any(Text::has_hole)
    {
        return Some(unfollowed());
    }
    let depth = (!args.has("-r")).then_some(1);
    let walk = Walk { roots, depth, skips_hidden: true, ..Walk::default() };
    Some(walk.lines(walker, move |name, is_folder| {
        let fits = |pattern: &Text| matches(&pattern.to_lowercase(), &leaf(name).to_lowercase());
        !args.has(if is_folder { "-file" } else { "-directory" })
            && (patterns.is_empty() || patterns.iter().any(fits))
    }))
}
