//! Programs that run the command line that follows their own options.

use std::rc::Rc;

use crate::base::{Arguments, Invocation, Remote, Stream, Syntax, Text, listed};
use crate::connections::dotenv::{assignment, direnv, variables_in};
use crate::connections::remote;
use crate::connections::tunnels::SSH_OPTIONS;
use crate::languages::shell;
use crate::programs::unknown;
use crate::{Walker, programs};

struct Wrapper {
    names: &'static str,
    /// One of these must come first. With any other subcommand it runs nothing.
    verbs: &'static str,
    /// Its own options that take a value, besides those below.
    valued: &'static str,
    /// Options that set the directory, a `NAME=value`, and a file of those.
    folder: &'static str,
    variable: &'static str,
    env_file: &'static str,
    /// Operands before the command, such as a duration or a host.
    skips: usize,
    /// It joins the words, and hands them to a shell.
    joins: bool,
}

const PLAIN: Wrapper = Wrapper {
    names: "",
    verbs: "",
    valued: "",
    folder: "",
    variable: "",
    env_file: "",
    skips: 0,
    joins: false,
};

#[rustfmt::skip]
const WRAPPERS: &[Wrapper] = &[
    Wrapper { names: "nohup setsid builtin command unbuffer chronic caffeinate winpty busybox noglob cross-env", ..PLAIN },
    Wrapper { names: "exec", valued: "-a", ..PLAIN },
    Wrapper { names: "sudo doas", valued: "-u --user -g --group -h --host -p -C -U", folder: "-D --chdir", ..PLAIN },
    Wrapper { names: "env", valued: "-u --unset", folder: "-C --chdir", ..PLAIN },
    Wrapper { names: "time", valued: "-f --format -o --output", ..PLAIN },
    Wrapper { names: "nice ionice", valued: "-n --adjustment -c", ..PLAIN },
    Wrapper { names: "stdbuf", valued: "-i -o -e", ..PLAIN },
    Wrapper { names: "timeout gtimeout", valued: "-k --kill-after -s --signal", skips: 1, ..PLAIN },
    Wrapper { names: "flock", valued: "-w --timeout -E", skips: 1, ..PLAIN },
    Wrapper { names: "watch", valued: "-n --interval", joins: true, ..PLAIN },
    Wrapper { names: "ssh autossh", valued: SSH_OPTIONS, skips: 1, joins: true, ..PLAIN },
    Wrapper { names: "dotenv dotenvx env-cmd", valued: "-c", variable: "-v", env_file: "-e -f --file --env-file", ..PLAIN },
    Wrapper { names: "bundle bundler", verbs: "exec", ..PLAIN },
    Wrapper { names: "direnv", verbs: "exec", skips: 1, ..PLAIN },
    Wrapper { names: "uvx npx bunx", valued: "--from --with --python -p --package", ..PLAIN },
    Wrapper {
        names: "uv poetry pipenv hatch pipx rye pixi conda mamba micromamba", verbs: "run",
        valued: "--with --with-requirements --python -p --project --package --group --extra --spec -n --name -e",
        folder: "--directory -C --cwd", env_file: "--env-file", ..PLAIN
    },
    Wrapper {
        names: "docker podman nerdctl docker-compose podman-compose", verbs: "exec run",
        valued: "-u --user -w --workdir -v --volume -p --publish --name --network --net --mount --platform -f --file \
                 --project-name --profile --context -H --host -l --label -h --hostname -m --memory --link --add-host --index",
        variable: "-e --env", env_file: "--env-file", skips: 1, ..PLAIN
    },
    Wrapper {
        names: "kubectl oc", verbs: "exec run", valued: "-n --namespace -c --container --context --kubeconfig --image",
        variable: "--env", skips: 1, ..PLAIN
    },
];

pub(crate) fn knows(name: &str) -> bool {
    WRAPPERS.iter().any(|wrapper| listed(wrapper.names, name))
}

pub(crate) fn run(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let name = call.name();
    let wrapper = WRAPPERS.iter().find(|wrapper| listed(wrapper.names, &name))?;
    let name = if wrapper.names.starts_with("dotenv") { "dotenv".to_owned() } else { name };
    let valued = [wrapper.valued, wrapper.folder, wrapper.variable, wrapper.env_file].join(" ");
    let parse = |args: &[Text], skips| {
        Syntax { valued: &valued, ends_at: Some(skips), ..Syntax::default() }.parse(args)
    };
    let (mut words, mut options) = (call.args.clone(), Vec::new());
    while !wrapper.verbs.is_empty() || name == "dotenv" {
        let mut leading = parse(&words, 0);
        let (verb, rest) = leading.operands.split_first()?;
        let is_verb = listed(wrapper.verbs, verb) || verb.as_str() == "run";
        if !is_verb && !listed("compose container tool", verb) {
            if name == "dotenv" {
                break;
            }
            unknown::check_paths(walker, call);
            return None;
        }
        words = rest.to_vec();
        options.append(&mut leading.options);
        if is_verb {
            break;
        }
    }
    // With no name after it, `-c` stands for the local files alone.
    if let Some(at) =
        words.windows(2).position(|it| name == "dotenv" && Text::join(it, " ").as_str() == "-c --")
    {
        words.insert(at + 1, "local".into());
    }
    let mut args = parse(&words, wrapper.skips);
    args.options.append(&mut options);
    if name == "command" && args.has("-v -V") {
        return args.operands.pop().map(|name| Stream::line(super::printers::installed(&name)));
    }
    let words = args.operands.get(wrapper.skips..)?;
    // A shell reads its own assignments, which may begin a whole script.
    let assigned =
        words.iter().take_while(|word| !wrapper.joins && assignment(word).is_some()).count();
    let (assignments, words) = words.split_at_checked(assigned)?;
    let mut outer = call.with_args(&[]);
    let mut words = through_mounts(walker, &args, words);
    if let Some(package) = words.first_mut().filter(|_| listed("uvx npx bunx pipx uv", &name)) {
        // `tool@1.2` and `tool==1.2` run `tool`.
        let version = package.match_indices(['@', '=']).map(|(at, _)| at).find(|at| *at > 0);
        *package = package.slice(0..version.unwrap_or(package.len()));
    }
    let words = words.as_slice();
    let host = args.operands.first().and_then(|host| host.rsplit('@').next());
    if name == "ssh" && !host.is_some_and(|host| listed("localhost 127.0.0.1 ::1", host)) {
        // Files of the same name here say nothing about those on the other machine.
        walker.cwd = crate::base::paths::remote_home();
        outer.env.insert("HOME".into(), Some(Rc::new(walker.cwd.as_path().into())));
    }
    if let Some(connection) = remote::entered(walker, &name, call, &args) {
        let of_service = remote::service_variables(walker, call, &args, &connection);
        outer.env.extend(of_service);
        let shares_network = args.value("--network --net").is_some_and(|it| it.as_str() == "host");
        walker.remote =
            Some(Rc::new(Remote { connection, outer: call.env.clone(), shares_network }));
    }
    if name == "direnv" {
        outer.env.extend(direnv(walker, &walker.path(args.operands.first()?)));
    }
    for folder in args.values(wrapper.folder) {
        walker.cwd = walker.path(folder);
        walker.visit(&walker.cwd.clone());
    }
    let default_file =
        (name == "dotenv" && !args.has(wrapper.env_file)).then(|| Text::from(".env"));
    // On this machine, a file sets only what is not set yet. Which of several wins differs.
    let overrides =
        walker.remote.is_some() || args.has("-o --override --overload") || call.name() == "env-cmd";
    // dotenv-cli's `-c NAME` adds that environment's files.
    let cascade = args.value("-c").filter(|_| name == "dotenv").into_iter().flat_map(|it| {
        [
            format!(".env.{}.local", it.as_str()),
            ".env.local".into(),
            format!(".env.{}", it.as_str()),
        ]
    });
    let cascade =
        Vec::from_iter(cascade.filter(|it| walker.exists(&walker.path(it))).map(Text::from));
    let mut files =
        Vec::from_iter(cascade.iter().chain(args.values(wrapper.env_file)).chain(&default_file));
    if name == "dotenv" {
        files.reverse();
    }
    for file in files {
        let variables = variables_in(walker, &walker.path(file), call);
        outer.env.extend(call.loading(walker, variables, overrides));
    }
    let unset = args.values("-u --unset").filter(|_| name == "env");
    outer.env.extend(unset.map(|name| (name.to_string(), None)));
    outer.env.extend(args.values(wrapper.variable).chain(assignments).filter_map(assignment));
    if let Some(script) = words.first().filter(|_| name == "flock" && args.has("-c")) {
        return Some(shell::run(walker, script, &outer));
    }
    // An image such as `flyway/flyway:11` starts the program that it is named after.
    let image = args
        .operands
        .first()
        .filter(|it| listed("docker podman nerdctl", &name) && it.contains('/'))
        .and_then(|it| it.rsplit('/').next()?.split(':').next());
    if let Some(image) = image.filter(|_| call.args.iter().any(|it| it.as_str() == "run")) {
        let given = call.args.iter().skip_while(|it| Some(*it) != args.operands.first()).skip(1);
        programs::frameworks::note(
            walker,
            image,
            &outer.with_args(&Vec::from_iter(given.cloned())),
        );
    }
    if !wrapper.joins {
        let inner = outer.with_words(words)?;
        // `uv run job.sh` needs no `./`.
        let output = if inner.program.contains('.') && !inner.program.contains('/') {
            walker.run_file(&inner, None)
        } else {
            None
        };
        return output.or_else(|| Some(programs::run(walker, &inner)));
    }
    let script = if words.is_empty() {
        walker.load(&outer.stdin.take()?).text
    } else {
        Text::join(words, " ")
    };
    let output = shell::run(walker, &script, &outer);
    // Quotes that the second shell would need are often forgotten. What was meant still counts.
    if let Some(inner) = outer
        .with_words(words)
        .filter(|inner| inner.args.iter().any(|arg| hedgerow_sql::looks_like_sql(arg)))
    {
        programs::run(walker, &inner);
    }
    Some(output)
}

/// Turns a container's paths into ours, where `-v ours:theirs` joins them, and follows its `-w`.
fn through_mounts(walker: &mut Walker<'_>, args: &Arguments, words: &[Text]) -> Vec<Text> {
    let mounts = args.values("-v --volume").filter_map(|mount| {
        let (ours, rest) = mount.split_once(':')?;
        let theirs = rest.split(':').next()?.trim_end_matches('/');
        theirs.starts_with('/').then(|| (walker.path(ours), theirs))
    });
    let mounts: Vec<_> = mounts.collect();
    let translate = |word: &Text| {
        mounts.iter().find_map(|(ours, theirs)| {
            let rest =
                word.strip_prefix(theirs).filter(|it| it.is_empty() || it.starts_with('/'))?;
            Some(Text::join([&ours.as_path().into(), &word.part(rest)], ""))
        })
    };
    if let Some(folder) = args.value("-w --workdir").and_then(translate) {
        walker.cwd = walker.path(&folder);
    }
    words.iter().map(|word| translate(word).unwrap_or_else(|| word.clone())).collect()
}

pub(crate) fn names() -> Vec<&'static str> {
    WRAPPERS.iter().map(|wrapper| wrapper.names).collect()
}
