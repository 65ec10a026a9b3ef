//! The git commands that change a repository, or rewrite files by name. The rest touch nothing.

use hedgerow_model::Intent;

use super::files;
use crate::Walker;
use crate::base::{Arguments, Change, Invocation, Stream, listed};

const CHANGING: &str = "add am checkout cherry-pick clean commit merge mv pull push rebase reset restore revert rm stash switch";

pub(crate) fn git(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let global = Arguments::parse_leading(&call.args, "-C -c --git-dir --work-tree");
    for folder in global.values("-C") {
        walker.cwd = walker.path(folder);
    }
    let (verb, rest) = global.operands.split_first()?;
    let args = Arguments::parse(rest, "-b -B -m --message -s --source -e --exclude");
    let only_index =
        args.has("--cached") || (args.has("--staged -S") && !args.has("--worktree -W"));
    let only_shows =
        verb.as_str() == "stash" && args.operands.first().is_some_and(|it| listed("list show", it));
    let is_dry_run =
        args.has("--dry-run") || args.has("-n") && listed("clean push add rm mv", verb);
    if (listed(CHANGING, verb) && !only_shows && !is_dry_run)
        || (listed("branch tag", verb) && args.has("-d -D --delete -f --force"))
    {
        walker.use_file(".", Intent::Mutate, false, false);
    }
    match verb.as_str() {
        "rev-parse" if args.has("--show-toplevel") => {
            let root = walker.cwd.ancestors().find(|folder| folder.join(".git").exists());
            // The repository may be kept elsewhere, or be made by the same call.
            return Some(Stream::line(root.unwrap_or(walker.start).into()));
        }
        "ls-files" => return Some(super::listers::git_files(walker, rest)),
        "ls-tree" | "diff" | "grep" if args.has("--name-only -l") => {
            return Some(super::listers::unfollowed());
        }
        "apply" | "am" => super::patch::git_apply(walker, call, rest),
        _ if only_index || args.has("-n --dry-run") => {}
        "mv" => files::rename(walker, &args),
        "rm" | "checkout" | "restore" | "clean" | "stash" => {
            // Git expands wildcards itself.
            let named = args
                .operands
                .iter()
                .flat_map(|name| walker.glob(name).into_iter().chain([name.to_string()]));
            for name in named.collect::<Vec<_>>() {
                let path = walker.path(&name);
                if verb.as_str() == "rm" {
                    walker.change(&path, Change::Remove);
                } else if path.is_file() && !args.has("-p --patch") && verb.as_str() != "clean" {
                    walker.change(&path, Change::Copy(Stream::output_of("git")));
                } else {
                    // It may as well be a branch, or a folder in which little changes.
                    walker.check_write(&path);
                }
            }
        }
        _ => {}
    }
    None
}
