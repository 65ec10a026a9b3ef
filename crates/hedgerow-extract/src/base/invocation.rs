//! One run of a program: its name, arguments, input and environment.

use std::rc::Rc;

use crate::Walker;
use crate::base::{Stream, Text, listed};

/// How a program's environment differs from ours. None removes a variable.
/// Every command gets a copy, so copies share what they do not change.
pub(crate) type Env = imbl::OrdMap<String, Option<Rc<Text>>>;

#[derive(Clone, Default)]
pub(crate) struct Invocation {
    pub(crate) program: Text,
    pub(crate) args: Vec<Text>,
    /// None when nothing is piped or redirected in.
    pub(crate) stdin: Option<Stream>,
    pub(crate) env: Env,
    /// The name was only seen among an unknown program's arguments, and may be a mere word.
    pub(crate) guessed: bool,
}

impl Invocation {
    /// With no arguments and no input.
    pub(crate) fn bare(program: &str, env: &Env) -> Self {
        Self { program: program.into(), env: env.clone(), ..Self::default() }
    }

    pub(crate) fn name(&self) -> String {
        program_name(&self.program)
    }

    /// The same input and environment, for another command line.
    pub(crate) fn with_words(&self, words: &[Text]) -> Option<Self> {
        let (program, args) = words.split_first()?;
        let (stdin, env) = (self.stdin.clone(), self.env.clone());
        Some(Self { program: program.clone(), args: args.to_vec(), stdin, env, guessed: false })
    }

    pub(crate) fn with_args(&self, args: &[Text]) -> Self {
        Self { args: args.to_vec(), ..self.clone() }
    }

    pub(crate) fn variable(&self, walker: &Walker<'_>, name: &str) -> Option<Text> {
        match self.env.get(name) {
            Some(value) => value.as_deref().cloned(),
            None => (walker.context.env.get(name).map(|value| value.as_str().into()))
                .or_else(|| walker.saved_settings.get(name).cloned()),
        }
    }

    /// Those of a dotenv file's variables that would take effect.
    pub(crate) fn loading(&self, walker: &Walker<'_>, variables: Env, overrides: bool) -> Env {
        variables
            .into_iter()
            .filter(|(name, _)| overrides || self.variable(walker, name).is_none())
            .collect()
    }

    /// A file among the arguments, where `-` is the input.
    pub(crate) fn open(&self, walker: &Walker<'_>, name: &str) -> Stream {
        if listed("- /dev/stdin /dev/fd/0", name) {
            let typed = || Stream::unknown("the input is typed at run time");
            return self.stdin.clone().unwrap_or_else(typed);
        }
        walker.open(&walker.path(name))
    }

    /// The files one after another, or the input if there are none.
    pub(crate) fn input(&self, walker: &Walker<'_>, files: &[Text]) -> Stream {
        if files.is_empty() {
            self.open(walker, "-")
        } else {
            files.iter().map(|file| self.open(walker, file)).collect()
        }
    }
}

/// `C:\Tools\PSQL.exe` is `psql`.
pub(crate) fn program_name(program: &str) -> String {
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    let name = [".exe", ".cmd", ".bat"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(&name);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if listed("python ipython pypy", unversioned) { unversioned } else { name }.to_owned()
}
