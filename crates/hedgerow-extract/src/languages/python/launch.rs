//! The programs that run Python and notebooks.

use super::{imports, notebook};
use crate::base::{Arguments, Invocation, Stream, Text, ends_in, listed, tail};
use crate::{Walker, programs};

pub(crate) fn python(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let mut words = call.args.as_slice();
    while let Some((word, rest)) = words.split_first() {
        let Some(flags) = word.strip_prefix('-').filter(|flags| !flags.is_empty()) else { break };
        if listed("V h -version -help", flags) {
            return None;
        }
        words = rest;
        // `-uc code` and `-mpip` are bundles, whose first valued letter takes what follows.
        let Some(at) = flags.find(['c', 'm', 'W', 'X']).filter(|_| !flags.starts_with('-')) else {
            continue;
        };
        let value = match tail(flags, at + 1) {
            "" => words.split_off_first()?.clone(),
            joined => word.part(joined),
        };
        let inner = Invocation { program: "-c".into(), args: words.to_vec(), ..call.clone() };
        match tail(flags, at).chars().next() {
            Some('c') => return Some(super::read(walker, &value, &inner)),
            Some('m') => return module(walker, &value, inner),
            _ => {}
        }
    }
    match call.with_words(words) {
        Some(inner) if !listed("- /dev/stdin", &inner.program) => script(walker, inner),
        _ => {
            let code = walker.load(call.stdin.as_ref()?).text;
            let args = words.get(1..).unwrap_or_default().to_vec();
            let inner = Invocation { program: "-".into(), args, stdin: None, ..call.clone() };
            Some(super::read(walker, &code, &inner))
        }
    }
}

fn script(walker: &mut Walker<'_>, mut call: Invocation) -> Option<Stream> {
    if walker.path(&call.program).is_dir() {
        call.program.push_str("/__main__.py");
    }
    if call.name() == "manage.py" {
        programs::frameworks::note(walker, "manage.py", &call);
    }
    let read = if ends_in(&call.program, ".ipynb") { notebook::read_notebook } else { super::read };
    walker.run_file(&call, Some(read))
}

/// A module of the project is a script. Any other is taken for the program of the same name.
fn module(walker: &mut Walker<'_>, name: &Text, call: Invocation) -> Option<Stream> {
    let roots = imports::roots(walker, &call, &walker.path("-m"));
    if let Some(file) = imports::locate(walker, &roots, name, "__main__.py") {
        return script(walker, Invocation { program: file.as_path().into(), ..call });
    }
    let program = match name.split('.').next()? {
        "pdb" | "cProfile" => "coverage",
        "py_compile" | "compileall" | "json" => return None,
        other => other,
    };
    let verb = (program == "coverage" && name.as_str() != program).then(|| Text::from("run"));
    let args = verb.into_iter().chain(call.args.iter().cloned()).collect();
    Some(programs::run(walker, &Invocation { program: program.into(), args, ..call }))
}

/// `spark-submit job.py`, and programs such as `streamlit` that do the same after `run`.
pub(crate) fn launcher(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let name = call.name();
    if name == "pyspark" {
        return python(walker, &call.with_args(&[]));
    }
    if name != "spark-submit" && call.args.first()?.as_str() != "run" {
        return None;
    }
    let mut previous = "";
    for (at, word) in call.args.iter().enumerate() {
        if previous == "-m" {
            return python(walker, &call.with_args(call.args.get(at - 1..)?));
        }
        if ends_in(word, ".py") && !word.starts_with('-') && !listed("--py-files --files", previous)
        {
            return script(walker, call.with_words(call.args.get(at..)?)?);
        }
        previous = word;
    }
    None
}

/// Converting a notebook runs nothing, unless it is told to.
pub(crate) fn jupyter(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "--output --output-dir --to -o");
    let name = call.name();
    let verb = if name == "jupyter" {
        args.operands.first()?
    } else {
        name.trim_start_matches("jupyter-")
    };
    if listed("execute run", verb) || args.has("--execute --ExecutePreprocessor.enabled") {
        run_each(walker, call, &args.operands, &[".ipynb", ".py"]);
    }
    None
}

/// Other tools, such as Quarto and pytest's plugins, run a notebook when an option says so.
pub(crate) fn flagged_notebooks(walker: &mut Walker<'_>, call: &Invocation) {
    if call.args.iter().any(|arg| listed("--execute --nbmake --nbval --nbval-lax", arg)) {
        run_each(walker, call, &call.args, &[".ipynb"]);
    }
}

fn run_each(walker: &mut Walker<'_>, call: &Invocation, words: &[Text], endings: &[&str]) {
    for file in words.iter().filter(|word| endings.iter().any(|end| ends_in(word, end))) {
        script(walker, Invocation { program: file.clone(), args: Vec::new(), ..call.clone() });
    }
}

pub(crate) fn papermill(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    if call.args.iter().any(|arg| listed("--prepare-only --help-notebook --help", arg)) {
        return None;
    }
    let parameters = call.args.windows(3).filter_map(|words| match words {
        [flag, name, value] if listed("-p -r --parameters --parameters_raw", flag) => {
            Some((name.clone(), value.clone()))
        }
        _ => None,
    });
    let parameters: Vec<_> = parameters.collect();
    let program = call.args.iter().find(|arg| ends_in(arg, ".ipynb"))?.clone();
    let path = walker.path(&program);
    let code = walker.read(&path).ok()?;
    let call = Invocation { program, args: Vec::new(), ..call.clone() };
    Some(walker.within_file(&path, |walker| notebook::run(walker, &code, &call, &parameters)))
}
