//! What each program does with its arguments, whoever starts it.
//!
//! [`run`] looks a name up among the SQL clients, [`PROGRAMS`], the wrappers and the programs that
//! change files. Anything else is a script on disk, is known only to read, or is `unknown`.

pub(crate) mod bulk;
pub(crate) mod datahub;
pub(crate) mod dbt;
pub(crate) mod frameworks;
pub(crate) mod grammar;
mod own;
mod own_output;
pub(crate) mod runners;
pub(crate) mod sql_clients;
pub(crate) mod stores;
mod terraform;
mod unix;
mod unknown;

use std::path::Path;

use hedgerow_hosts::Installable;
use itertools::Itertools;

use self::unix::{files, filters, find, git, jq, listers, patch, printers, sed, shells, wrappers};
use crate::base::{HOLE, Invocation, Stream, listed, program_name};
use crate::languages::{literals, python};
use crate::{Walker, languages, paths};

pub(crate) use printers::{printf, unescape};
pub(crate) use shells::words;
pub(crate) use unknown::unknown;

/// Records what a program touches, and returns what it prints. None means that is not known.
type Reader = fn(&mut Walker<'_>, &Invocation) -> Option<Stream>;

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// It reaches data itself. A command that names it and cannot be parsed is unreadable.
    Data,
    /// It runs code. Like the above, it is looked for among an unknown program's arguments.
    Code,
    Text,
}

const PROGRAMS: &[(&str, Reach, Reader)] = &[
    ("sh bash zsh ksh dash ash fish", Reach::Code, shells::shell),
    ("dbt dbtf", Reach::Data, dbt::run),
    ("pwsh powershell", Reach::Code, shells::powershell),
    ("make gmake", Reach::Code, runners::make),
    ("just", Reach::Text, runners::just),
    ("task go-task", Reach::Text, runners::task),
    ("npm pnpm yarn", Reach::Text, runners::npm),
    (crate::tamper::OUR_NAMES, Reach::Code, own::own),
    ("cargo", Reach::Text, own::cargo),
    ("bun", Reach::Code, runners::bun),
    ("turbo", Reach::Text, runners::turbo),
    ("composer poe pdm", Reach::Text, runners::named),
    ("run-s run-p npm-run-all concurrently", Reach::Text, runners::several),
    ("terraform tofu terragrunt", Reach::Text, terraform::run),
    ("patch", Reach::Text, patch::patch),
    ("apply_patch applypatch", Reach::Text, crate::tools::apply_patch::program),
    ("jq", Reach::Text, jq::jq),
    ("su runuser script", Reach::Text, shells::command_option),
    ("run-parts", Reach::Text, shells::run_parts),
    ("xargs parallel", Reach::Text, shells::xargs),
    ("python py ipython pypy", Reach::Code, python::python),
    ("spark-submit pyspark streamlit coverage marimo", Reach::Code, python::launcher),
    ("jupyter jupyter-nbconvert jupyter-execute nbconvert", Reach::Code, python::jupyter),
    ("papermill", Reach::Code, python::papermill),
    (literals::INTERPRETERS, Reach::Code, |walker, call| {
        literals::run(walker, call);
        if files::knows(&call.name()) { files::run(walker, call) } else { unknown(walker, call) }
    }),
    ("datahub acryl-datahub", Reach::Data, datahub::cli::run),
    ("find", Reach::Text, find::find),
    ("git", Reach::Text, git::git),
    ("echo", Reach::Text, printers::echo),
    ("printf", Reach::Text, |_, call| Some(printf(&call.args).into())),
    ("pwd dirname basename realpath readlink mktemp which", Reach::Text, printers::path),
    ("ls", Reach::Text, listers::ls),
    ("fd fdfind", Reach::Text, listers::fd),
    ("rg", Reach::Text, listers::rg),
    ("get-childitem", Reach::Text, listers::child_items),
    ("tree locate", Reach::Text, |_, _| Some(listers::unfollowed())),
    ("cat uniq", Reach::Text, filters::cat),
    ("tac", Reach::Text, filters::tac),
    ("tee", Reach::Text, filters::tee),
    ("set-content", Reach::Text, filters::set_content),
    ("head tail", Reach::Text, filters::head_or_tail),
    ("grep egrep fgrep", Reach::Text, filters::grep),
    ("cut", Reach::Text, filters::cut),
    ("tr", Reach::Text, filters::tr),
    ("envsubst", Reach::Text, filters::envsubst),
    ("sed gsed", Reach::Text, sed::sed),
];

/// Programs that change no file they are given, and run nothing that their arguments name.
const READERS: &str = "\
    ag ack less more bat wc paste column nl od xxd hexdump strings file stat du df diff cmp comm \
    md5sum sha1sum sha256sum shasum cksum base64 date sleep seq yes test [ type whereis whatis man info help \
    tldr hash id whoami hostname uname printenv ps pgrep pkill kill killall lsof logger say gh glab yamllint \
    shellcheck sqlfluff pip pip3 apt apt-get apt-cache brew dnf yum apk pacman choco winget \
    systemctl service journalctl";
/// Programs that find what to run by a name or by their folder, and are silent if they cannot.
const RUNNERS: &str =
    "make gmake just task go-task npm pnpm yarn datahub jupyter papermill spark-submit";
/// Like the readers, and they print nothing.
const MUTE: &str = "true false : return break continue wait shopt umask ulimit let";

/// Records what a program touches, and returns what it prints.
pub(crate) fn run(walker: &mut Walker<'_>, call: &Invocation) -> Stream {
    let name = call.name();
    let output = walker.nested(|walker| {
        // `./test` or `bin/psql` may be a script of the project's own.
        let is_known = reader(&name).is_some();
        walker.connections.clear();
        walker.use_arguments(&name, call);
        crate::connections::remote::note(walker, &name, call);
        own::check_uninstall(walker, &name, call);
        frameworks::note(walker, &name, call);
        let is_unnamed = name.contains(HOLE) && !call.program.contains('/');
        if is_unnamed || (listed(RUNNERS, &name) && is_vague(walker, &name, call)) {
            walker.report_left_out();
        }
        if call.program.contains(std::path::is_separator)
            && !(is_known && std::path::Path::new(call.program.as_str()).has_root())
        {
            let output = walker.run_file(call, None);
            let is_ours = listed(crate::tamper::OUR_NAMES, &name);
            if output.is_some() && reach(&name) != Some(Reach::Data) && !is_ours {
                return output;
            }
        }
        if name == "curl" {
            datahub::http::curl(walker, call);
            sql_clients::sent_with_curl(walker, call);
        }
        reader(&name).unwrap_or(unknown::unknown)(walker, call)
    });
    if name.starts_with("python") {
        walker.check_inline_code(call);
    }
    output.unwrap_or_else(|| {
        if call.stdin.as_ref().is_some_and(|input| input.is_listing) {
            return listers::unfollowed();
        }
        Stream::output_of(if call.program.has_hole() { "a program" } else { &name })
    })
}

/// Whether a hole decides what a runner runs, as opposed to being an argument of that.
fn is_vague(walker: &Walker<'_>, name: &str, call: &Invocation) -> bool {
    let takes_files = listed("datahub jupyter papermill spark-submit", name);
    let (mut previous, mut has_task) = ("", false);
    !paths::is_real(&walker.cwd)
        || call.args.iter().any(|arg| {
            let is_place = listed("-C -f -d --directory --dir --prefix --cwd", previous);
            let is_operand = !is_place && !arg.starts_with('-') && !arg.contains('=');
            let decides = takes_files || is_place || (is_operand && !has_task);
            has_task |= is_operand && arg.as_str() != "run";
            previous = arg;
            decides && arg.has_hole()
        })
}

fn reader(name: &str) -> Option<Reader> {
    if let Some((.., read)) = PROGRAMS.iter().find(|(names, ..)| listed(names, name)) {
        return Some(*read);
    }
    let families: [(bool, Reader); 6] = [
        (Installable::of_program(name).is_some(), crate::tamper::agent),
        (sql_clients::knows(name), sql_clients::run),
        (wrappers::knows(name), wrappers::run),
        (files::knows(name), files::run),
        (listed(READERS, name), |_, _| None),
        (listed(MUTE, name), |_, _| Some(Stream::default())),
    ];
    families.into_iter().find_map(|(knows, read)| knows.then_some(read))
}

fn reach(name: &str) -> Option<Reach> {
    let row = PROGRAMS.iter().find(|(names, ..)| listed(names, name));
    row.map(|(_, reach, _)| *reach).or_else(|| sql_clients::knows(name).then_some(Reach::Data))
}

pub(crate) fn knows(name: &str) -> bool {
    reader(&program_name(name)).is_some()
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
    words.filter(|word| !word.is_empty()).unique()
}

/// Whether text that could not be parsed mentions a program that reaches data.
pub(crate) fn names_data_program(text: &str) -> bool {
    names_in(text).any(|word| reach(&program_name(word)) == Some(Reach::Data))
}

/// Whether shell text that is not read names a data client, an interpreter, a runner or a script.
pub(crate) fn may_run_code(text: &str) -> bool {
    let runs = |word: &str| {
        let name = program_name(word);
        matches!(reach(&name), Some(Reach::Data | Reach::Code))
            || listed(RUNNERS, &name)
            || listed("source eval", word)
            || (Path::new(word).extension().is_some() && languages::may_be_script(word.as_ref()))
    };
    let mut commands = text.split(['(', '`', ';', '|', '&', '\n', '{']).map(str::trim_start);
    names_in(text).any(runs)
        || commands.any(|command| {
            let first = command.split(' ').next().unwrap_or_default();
            first.contains('/') && !first.rsplit('/').next().is_some_and(|it| it.contains('.'))
        })
}

/// Whether code that is not read, in any language, has a sign of reaching data.
pub(crate) fn mentions_data(code: &str) -> bool {
    let mut strings = code.split(['"', '\'', '`']);
    names_data_program(code)
        || python::calls_sink(code)
        || strings
            .any(|it| hedgerow_sql::looks_like_sql(it) || hedgerow_sql::object_path(it).is_some())
}

/// Whether it is a waste to work out which files a program is given.
fn only_reads(program: &str) -> bool {
    let name = program_name(program);
    listed(READERS, &name) || listed("grep egrep fgrep rg ls tree head tail cut", &name)
}

/// The names in each table, with what they have in common.
pub(crate) fn families() -> Vec<(&'static str, Vec<&'static str>)> {
    let reaching = |wanted: Reach| {
        PROGRAMS.iter().filter(|(_, reach, _)| *reach == wanted).map(|(names, ..)| *names).collect()
    };
    vec![
        ("Reach data by commands of their own", reaching(Reach::Data)),
        ("Run code, which is read", reaching(Reach::Code)),
        ("Pass on text or commands, which are followed", reaching(Reach::Text)),
        (
            "Start an agent, which must keep the guard",
            Installable::all().flat_map(|it| it.programs).copied().collect(),
        ),
        ("Run the command that follows their options", wrappers::names()),
        ("Change the files that they are given", files::names()),
        ("Touch nothing", vec![READERS, MUTE]),
    ]
}
