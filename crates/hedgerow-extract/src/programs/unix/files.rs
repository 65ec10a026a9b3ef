//! Programs that change the files they are given.

use std::path::Path;

use crate::base::{Arguments, Change, Invocation, Stream, Syntax, Text, listed};
use crate::files::unclear_edit;
use crate::programs::unknown;
use crate::{Walker, paths};

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Removes,
    Rewrites,
    /// The first operand is a script, unless `-e` or `-f` gives one.
    RewritesAfterScript,
    Attributes,
    Copies,
    Moves,
    Links,
    /// It changes only what its output options name.
    Reads,
}

struct Changer {
    names: &'static str,
    effect: Effect,
    /// It has that effect only with one of these options.
    only_with: &'static str,
    /// Options that name a file or folder which it writes.
    output: &'static str,
    /// Other options that take a value.
    valued: &'static str,
}

const fn changer(names: &'static str, effect: Effect, valued: &'static str) -> Changer {
    Changer { names, effect, only_with: "", output: "", valued }
}

const fn writer(names: &'static str, output: &'static str) -> Changer {
    Changer { output, ..changer(names, Effect::Reads, "") }
}

#[rustfmt::skip]
const CHANGERS: &[Changer] = &[
    changer("rm rmdir unlink shred trash trash-put rimraf", Effect::Removes, ""),
    changer("gzip bzip2 xz", Effect::Removes, ""),
    changer("mv", Effect::Moves, "-t --target-directory -S"),
    changer("cp", Effect::Copies, "-t --target-directory -S"),
    changer("install", Effect::Copies, "-t --target-directory -m --mode -o -g"),
    changer("rsync scp", Effect::Copies, "-e --exclude --include --filter --exclude-from"),
    changer("ln", Effect::Links, "-t --target-directory"),
    changer("chmod chown chgrp chattr chflags setfacl", Effect::Attributes, ""),
    changer("touch mkdir mkfifo", Effect::Attributes, "-r -d -t -m"),
    changer("truncate", Effect::Rewrites, "-s --size -r --reference"),
    changer("sponge", Effect::Rewrites, ""),
    Changer { only_with: "-i", ..changer("perl ruby", Effect::RewritesAfterScript, "-e -E -M -I") },
    Changer { only_with: "-i", ..changer("awk gawk mawk", Effect::RewritesAfterScript, "-i -f -v -F") },
    Changer { only_with: "-i --inplace --in-place", ..changer("yq", Effect::Rewrites, "-o -p") },
    writer("sort", "-o --output"),
    writer("curl", "-o --output --output-dir"),
    writer("wget", "-O --output-document -P --directory-prefix"),
    writer("unzip", "-d"),
    writer("dd", ""),
    writer("zip", ""),
];

pub(crate) fn knows(name: &str) -> bool {
    name == "tar" || CHANGERS.iter().any(|changer| listed(changer.names, name))
}

pub(crate) fn run(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    crate::programs::stores::fetch(walker, call);
    let name = call.name();
    let Some(changer) = CHANGERS.iter().find(|changer| listed(changer.names, &name)) else {
        return tar(walker, call);
    };
    if name == "perl"
        && let Some(output) = super::sed::perl(walker, call)
    {
        return Some(output);
    }
    if name.ends_with("awk")
        && let Some(output) = super::filters::awk(walker, call)
    {
        return Some(output);
    }
    let valued = [changer.valued, changer.output].join(" ");
    let joined = if listed("perl ruby", &name) { "-i" } else { "" };
    let args = Syntax { valued: &valued, joined, ..Syntax::default() }.parse(&call.args);
    let unknown = || Change::Write(Stream::output_of(&name));
    let outputs =
        args.operands.iter().filter_map(|it| it.strip_prefix("of=").filter(|_| name == "dd"));
    for file in
        args.values(changer.output).map(Text::as_str).chain(outputs).filter(|file| *file != "-")
    {
        walker.change(&walker.path(file), unknown());
    }
    if !changer.only_with.is_empty() && !args.has(changer.only_with) {
        if !joined.is_empty() {
            unknown::check_paths(walker, call);
        }
        return None;
    }
    let only_prints = listed("gzip bzip2 xz", &name) && args.has("-c --stdout -l -t");
    let files = match changer.effect {
        Effect::Reads if name == "sort" => {
            return Some(super::filters::sorted(call.input(walker, &args.operands), &args));
        }
        Effect::Reads => return None,
        _ if only_prints => return None,
        Effect::Copies | Effect::Moves | Effect::Links
            if !(name == "install" && args.has("-d")) =>
        {
            transfer(walker, &args, changer.effect);
            return Some(Stream::default());
        }
        Effect::RewritesAfterScript if !args.has("-e -E -f") => args.operands.get(1..)?,
        // The first operand is a mode, an owner or an expression.
        _ if listed("chmod chown chgrp yq", &name) && args.operands.len() > 1 => {
            args.operands.get(1..)?
        }
        _ => &args.operands,
    };
    for file in files.iter().filter(|file| !file.is_empty()) {
        let change = match changer.effect {
            Effect::Removes => Change::Remove,
            Effect::Rewrites if name == "sponge" => Change::Write(call.open(walker, "-")),
            Effect::Rewrites if name == "truncate" => unknown(),
            Effect::Rewrites | Effect::RewritesAfterScript => {
                let program = Text::join(call.args.iter().filter(|arg| *arg != file), " ");
                Change::Edit(Box::new(move |text| unclear_edit(&text, &program)))
            }
            _ => Change::Attributes,
        };
        // With a slash at its end, a link stands for the folder that it leads to.
        let path = walker.path(file);
        if name == "chmod" && call.args.iter().any(|mode| locks_out(mode, &path)) {
            walker.check_dependency(&path, true);
        }
        walker.change(&if file.ends_with('/') { paths::resolved(&path) } else { path }, change);
    }
    Some(Stream::default())
}

/// Whether a mode keeps a file's owner from reading it, or from running it if it is a program.
fn locks_out(mode: &str, path: &Path) -> bool {
    let is_program = path.extension().is_none() && !path.ends_with(".datahubenv");
    let (letters, bits) = if is_program { ("rx", 0o500) } else { ("r", 0o400) };
    match (u32::from_str_radix(mode, 8), mode.split_once('-')) {
        (_, Some((who, lost))) => {
            listed("- u- a- ug- ugo-", &format!("{who}-")) && lost.contains(|c| letters.contains(c))
        }
        (mode, None) => mode.is_ok_and(|mode| mode & bits != bits),
    }
}

pub(crate) fn rename(walker: &mut Walker<'_>, args: &Arguments) {
    transfer(walker, args, Effect::Moves);
}

fn transfer(walker: &mut Walker<'_>, args: &Arguments, effect: Effect) {
    let here = Text::from(".");
    let (destination, sources) =
        match (args.value("-t --target-directory"), args.operands.as_slice()) {
            (Some(folder), sources) => (folder, sources),
            (None, sources @ [_]) if effect == Effect::Links => (&here, sources),
            (None, [sources @ .., last]) => (last, sources),
            (None, []) => return,
        };
    let folder = walker.path(destination);
    let into =
        (destination.ends_with('/') || sources.len() > 1 || folder.is_dir()) && !args.has("-T");
    for source in sources {
        if is_remote(destination) {
            continue;
        }
        let from = walker.path(source);
        let name =
            Path::new(source.as_str()).file_name().filter(|_| into && !source.ends_with("/."));
        let to = name.map_or_else(|| folder.clone(), |name| folder.join(name));
        for file in crate::tamper::settings_in(&to) {
            let original = from.join(file.file_name().unwrap_or_default());
            if walker.exists(&original) {
                walker.change(&file, Change::Copy(walker.open(&original)));
            }
        }
        let content = walker.open(&from);
        // Text that was a draft until now may become code by its new name.
        let becomes_code = from.extension() != to.extension() && to.extension().is_some();
        walker
            .change(&to, if becomes_code { Change::Write(content) } else { Change::Copy(content) });
        if effect == Effect::Moves || args.has("--remove-source-files") {
            walker.change(&from, Change::Remove);
        } else if effect == Effect::Links {
            // A link is another way to write the file.
            walker.check_write(&from);
        }
    }
    let excludes_policy =
        args.values("--exclude").any(|pattern| walker.names_guarded_path(pattern));
    if args.has("--delete")
        && !excludes_policy
        && sources.iter().any(|source| source.ends_with('/'))
    {
        walker.check_removal(&folder);
    }
}

/// `host:path`, which a Windows drive is not.
fn is_remote(name: &str) -> bool {
    name.split_once(':').is_some_and(|(host, _)| host.len() > 1 && !host.contains('/'))
}

/// Packing only reads. What an archive unpacks is not known, beyond the paths that are named.
fn tar(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let bundled =
        call.args.first().is_some_and(|first| !first.starts_with("--") && first.contains('x'));
    if bundled || Arguments::parse(&call.args, "-f -C").has("-x --extract --remove-files") {
        unknown::check_paths(walker, call);
    }
    None
}

pub(crate) fn names() -> Vec<&'static str> {
    CHANGERS.iter().map(|changer| changer.names).chain(["tar"]).collect()
}
