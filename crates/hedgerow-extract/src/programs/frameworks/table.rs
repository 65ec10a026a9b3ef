//! How a program that shows no SQL is described. The rows are under `known`.

use hedgerow_clients::settings::Server;

use super::run::Run;
use crate::base::{Arguments, listed};
use crate::programs::grammar::{after_verbs, is_set};

/// What a command does to the database that it is pointed at, the mildest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// It connects nowhere.
    Nothing,
    Reads,
    /// It reads every row.
    Dumps,
    /// It runs the code that it is given, and nothing else.
    Evaluates,
    /// It runs the application, which may change anything. With no connection it is silent.
    Runs,
    /// The same, in the environment for tests.
    Tests,
    /// The same, with whatever code it is given or is typed.
    Console,
    /// It runs the SQL that it is given.
    Sql,
    Changes,
    Destroys,
}

/// A place where a program looks for its connection.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// Options whose value is an address.
    Options(&'static str),
    Variable(&'static str),
    /// An option whose value is the name of a variable.
    NamedBy(&'static str),
    /// The file that one of these options or variables names, or else the first that exists.
    File {
        named_by: &'static str,
        usual: &'static str,
    },
    /// Variables whose names begin so, and go on as a path with `__` between its parts.
    Nested(&'static str),
    /// The variables that applications usually read.
    Application,
    With(&'static str, fn(&mut Run<'_, '_>) -> Vec<Server>),
}

pub(super) struct Framework {
    pub(super) names: &'static str,
    /// The options, then the variables, that choose an environment, and last its default.
    pub(super) environment: &'static str,
    /// The dotenv files that it loads unasked, the strongest first. `{env}` is the environment,
    /// and of `a|b` only the first that exists is loaded.
    pub(super) dotenv: &'static str,
    /// Options that name a file in place of those.
    pub(super) env_file: &'static str,
    /// Its dotenv files beat the environment.
    pub(super) overrides: bool,
    /// The first that gives a connection counts.
    pub(super) sources: &'static [Source],
    /// If not empty, only the settings that one of these names encloses are about its database.
    pub(super) within: &'static str,
    /// Options that take a value, besides those above.
    pub(super) valued: &'static str,
    /// `-url` is one option.
    pub(super) whole_words: bool,
    /// Each operand is a command of its own.
    pub(super) chains: bool,
    /// With one of these, a command only reads.
    pub(super) dry_run: &'static str,
    /// With one of these, it connects nowhere.
    pub(super) offline: &'static str,
    /// Options that give a second database, which it empties.
    pub(super) scratch: &'static str,
    /// Written as `"db push --force|-f, migrate *:down"`. The first that fits counts.
    pub(super) commands: &'static [(&'static str, Effect)],
}

pub(super) const FRAMEWORK: Framework = Framework {
    names: "",
    environment: "",
    dotenv: "",
    env_file: "",
    overrides: false,
    sources: &[Source::Application],
    within: "",
    valued: "",
    whole_words: false,
    chains: false,
    dry_run: "",
    offline: "",
    scratch: "",
    commands: &[],
};

/// Most programs that run on Node choose their environment so.
pub(super) const NODE_ENV: &str = "--env NODE_ENV development";
/// The order that Rails, Next.js and Supabase share.
pub(super) const LAYERED: &str = ".env.{env}.local .env.local .env.{env} .env";

impl Framework {
    pub(super) fn valued(&self) -> String {
        let of_sources = self.sources.iter().filter_map(|source| match source {
            Source::Options(names)
            | Source::NamedBy(names)
            | Source::File { named_by: names, .. } => Some(*names),
            _ => None,
        });
        Vec::from_iter(of_sources.chain([
            self.environment,
            self.env_file,
            self.valued,
            self.scratch,
        ]))
        .join(" ")
    }

    pub(super) fn effect(&self, args: &Arguments) -> Effect {
        let of = |operands: &[crate::base::Text]| {
            let fits = |command: &str| {
                let (options, verbs): (Vec<_>, Vec<_>) =
                    command.split_whitespace().partition(|it| it.starts_with('-'));
                after_verbs(&verbs.join(" "), operands).is_some()
                    && options.iter().all(|it| is_set(args, &it.replace('|', " ")))
            };
            self.commands
                .iter()
                .find(|(commands, _)| commands.split(',').any(fits))
                .map(|(_, effect)| *effect)
        };
        let effect = match args.operands.split_first() {
            Some((first, _)) if self.chains && (self.whole_words || first.contains([':', '.'])) => {
                args.operands.chunks(1).filter_map(of).max()
            }
            // An option that is not listed may have left its value among the operands.
            Some((_, rest)) if !args.options.is_empty() => of(&args.operands).or_else(|| of(rest)),
            _ => of(&args.operands),
        };
        let asks_for_help = args.has("--help -help")
            || args.has("--version -version") && args.operands.is_empty()
            || args.operands.first().is_some_and(|it| listed("help", it));
        match effect.filter(|_| !asks_for_help && !args.has(self.offline)) {
            Some(effect) if is_set(args, self.dry_run) => effect.min(Effect::Reads),
            effect => effect.unwrap_or(Effect::Nothing),
        }
    }
}
