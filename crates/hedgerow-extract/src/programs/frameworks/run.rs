//! One run of a program that shows no SQL: the variables and files that it sees, and so its connection.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hedgerow_clients::settings::{self, Server, Setting};
use hedgerow_clients::{Machine, profiles};
use hedgerow_model::{HOLE, Intent, ServerKind, Target};

use super::application;
use super::table::{Effect, Framework, Source};
use crate::Walker;
use crate::base::{Arguments, Invocation, Syntax, Text, listed};
use crate::connections::View;
use crate::connections::dotenv::{assignment, variables_in};

pub(super) struct Run<'a, 'w> {
    pub(super) walker: &'a mut Walker<'w>,
    pub(super) framework: &'static Framework,
    /// With the variables that it has loaded so far.
    pub(super) call: Invocation,
    pub(super) args: Arguments,
    pub(super) effect: Effect,
    /// Such as `development`. It chooses a section of the settings.
    pub(super) environment: String,
    /// Python files that it goes on to run.
    pub(super) programs: Vec<PathBuf>,
    /// The dotenv file that each loaded variable is from.
    pub(super) origins: BTreeMap<String, String>,
    /// The variable that last gave a file of settings an address.
    used: Option<String>,
}

impl<'a, 'w> Run<'a, 'w> {
    pub(super) fn new(
        walker: &'a mut Walker<'w>,
        framework: &'static Framework,
        call: &Invocation,
    ) -> Self {
        let syntax = Syntax {
            valued: &framework.valued(),
            whole_words: framework.whole_words,
            ..Syntax::default()
        };
        // What follows two dashes goes to the application, and may choose its environment.
        let words = Vec::from_iter(call.args.iter().filter(|it| it.as_str() != "--").cloned());
        let (mut args, mut call) = (syntax.parse(&words), call.clone());
        // Rake takes variables among its tasks.
        let is_variable =
            |word: &mut Text| assignment(word).is_some_and(|(name, _)| name == name.to_uppercase());
        call.env.extend(args.operands.extract_if(.., is_variable).filter_map(|it| assignment(&it)));
        let effect = framework.effect(&args);
        Self {
            walker,
            framework,
            call,
            args,
            effect,
            environment: String::new(),
            programs: Vec::new(),
            origins: BTreeMap::new(),
            used: None,
        }
    }

    pub(super) fn find(&mut self) -> Vec<Server> {
        let Framework { environment, dotenv, env_file, overrides, sources, .. } = *self.framework;
        let default = if self.effect == Effect::Tests {
            "test"
        } else {
            environment.rsplit(' ').next().unwrap_or_default()
        };
        self.environment = self.chosen(environment).unwrap_or_else(|| default.to_owned());
        let named = Vec::from_iter(self.args.values(env_file).map(Text::as_str)).join(" ");
        self.load(if named.is_empty() { dotenv } else { &named }, overrides);
        let mut unknown = Vec::new();
        for source in sources {
            match self.look_in(source) {
                found if found.is_empty() => {}
                // Settings that are code may get their address from the application.
                found
                    if matches!(source, Source::File { .. })
                        && !found.iter().all(Server::is_known) =>
                {
                    unknown = found
                }
                found => return found,
            }
        }
        unknown
    }

    fn look_in(&mut self, source: &Source) -> Vec<Server> {
        match *source {
            Source::Options(names) => Vec::from_iter(
                self.args.value(names).map(|it| Server::of_text(it, None).unwrap_or_else(unknown)),
            ),
            Source::Variable(name) => Vec::from_iter(self.in_variable(name)),
            Source::NamedBy(option) => Vec::from_iter(
                self.args
                    .value(option)
                    .cloned()
                    .map(|name| self.in_variable(&name).unwrap_or_else(unknown)),
            ),
            Source::File { named_by, usual } => {
                let files = self.chosen(named_by).map_or_else(
                    || usual.to_owned(),
                    |it| it.rsplit(',').collect::<Vec<_>>().join(" "),
                );
                self.in_files(&files, &self.environment.clone(), None)
            }
            Source::Nested(prefix) => {
                let settings = self.nested_variables(prefix);
                self.among(settings, &self.environment.clone(), None, &format!("${prefix}…"))
            }
            Source::Application => application::servers(self),
            Source::With(_, find) => find(self),
        }
    }

    /// The value of the first of these options, or else variables, that is given.
    pub(super) fn chosen(&mut self, names: &str) -> Option<String> {
        let mut variables =
            names.split_whitespace().filter(|it| it.starts_with(char::is_uppercase));
        self.args
            .value(names)
            .map(|it| it.to_string())
            .or_else(|| variables.find_map(|name| self.variable(name)))
    }

    pub(super) fn variable(&mut self, name: &str) -> Option<String> {
        View { walker: self.walker, call: &self.call }.variable(name)
    }

    pub(super) fn set(&mut self, name: &str, value: &str, origin: &str) {
        self.call.env.insert(name.to_owned(), Some(Rc::new(value.into())));
        self.origins.insert(name.to_owned(), origin.to_owned());
    }

    /// Each variable whose name begins so, in any letter case, with the rest of that name.
    pub(super) fn prefixed(&mut self, prefix: &str) -> Vec<(String, String)> {
        let names = std::collections::BTreeSet::from_iter(
            self.call.env.keys().chain(self.walker.context.env.keys()).cloned(),
        );
        let value = |name: String| {
            let rest = name.to_uppercase().strip_prefix(&prefix.to_uppercase())?.to_owned();
            Some((rest, self.variable(&name)?))
        };
        names.into_iter().filter_map(value).collect()
    }

    pub(super) fn nested_variables(&mut self, prefix: &str) -> Vec<Setting> {
        self.prefixed(prefix)
            .iter()
            .map(|(name, value)| {
                Setting::new(prefix.split_terminator("__").chain(name.split("__")), value)
            })
            .collect()
    }

    /// Such as "DATABASE_URL in .env".
    pub(super) fn origin(&self, name: &str) -> String {
        self.origins
            .get(name)
            .map_or_else(|| format!("${name}"), |file| format!("{name} in {file}"))
    }

    pub(super) fn in_variable(&mut self, name: &str) -> Option<Server> {
        let value = self.variable(name)?;
        Server::of_text(&value, None)
            .map(|it| it.from(&self.origin(name)))
            .or_else(|| value.contains(HOLE).then(unknown))
    }

    /// Whether a program such as `doppler run` may have set any variable.
    pub(super) fn has_hidden_variables(&self) -> bool {
        let is_spelt_out =
            |source: &Source| matches!(source, Source::Options(names) if self.args.has(names));
        self.call.env.contains_key(HOLE) && !self.framework.sources.iter().any(is_spelt_out)
    }

    /// A file here, or in a folder above that is still the project's.
    pub(super) fn nearest(&self, name: &str) -> Option<PathBuf> {
        // What is on this machine says nothing of a server or a cluster.
        if self.walker.remote.as_ref().is_some_and(|it| !it.connection.is_local()) {
            return None;
        }
        let name = name.replace("{env}", &self.environment);
        if name.starts_with(['~', '/']) {
            return Some(self.walker.expanded_path(&name)).filter(|it| self.walker.exists(it));
        }
        let is_home = |folder: &Path| Some(folder) == self.walker.context.home.as_deref();
        for folder in self
            .walker
            .cwd
            .ancestors()
            .take(4)
            .enumerate()
            .take_while(|(at, it)| *at == 0 || !is_home(it))
            .map(|(_, it)| it)
        {
            let path = crate::paths::absolute(folder, &name);
            if self.walker.exists(&path) && !path.is_dir() {
                return Some(path);
            }
            if folder.join(".git").exists() {
                break;
            }
        }
        None
    }

    pub(super) fn text(&mut self, name: &str) -> Option<(PathBuf, Text)> {
        let path = self.nearest(name)?;
        let text = self.walker.read(&path).ok()?;
        Some((path, text))
    }

    /// Loads dotenv files, the strongest first.
    pub(super) fn load(&mut self, files: &str, overrides: bool) {
        let paths = Vec::from_iter(
            files
                .split_whitespace()
                .filter_map(|it| it.split('|').find_map(|name| self.nearest(name))),
        );
        let mut loaded = std::collections::HashSet::new();
        for path in paths {
            for (name, value) in variables_in(self.walker, &path, &self.call) {
                if loaded.insert(name.clone()) && (overrides || self.variable(&name).is_none()) {
                    self.set(
                        &name,
                        value.as_deref().map_or("", Text::as_str),
                        &self.walker.shown(&path),
                    );
                }
            }
        }
    }

    /// Loads what code that uses a dotenv library loads: the files that it names, or else `.env`.
    pub(super) fn load_for(&mut self, code: &str) {
        let uses = |line: &&str| {
            !line.trim_start().starts_with(['/', '#'])
                && ["dotenv", "loadenv", "@nestjs/config"]
                    .iter()
                    .any(|it| line.to_lowercase().contains(it))
        };
        if !code.lines().any(|line| uses(&line)) {
            return;
        }
        let is_file = |it: &&str| {
            it.len() < 80
                && it.rsplit('/').next().is_some_and(|name| name.starts_with(".env"))
                && !it.contains(['\n', '('])
        };
        let named = code.split(['"', '\'', '`']).filter(is_file).map(|it| {
            it.split_once("${").map_or(it.to_owned(), |(start, _)| format!("{start}{{env}}"))
        });
        let mut files = Vec::from_iter(named);
        if files.is_empty() || code.contains("dotenv/config") || code.contains("config()") {
            files.push(self.variable("DOTENV_CONFIG_PATH").unwrap_or_else(|| ".env".to_owned()));
        }
        self.load(
            &files.join(" "),
            code.contains("override: true") || code.contains("override=True"),
        );
    }

    pub(super) fn settings(&mut self, path: &Path, text: &str) -> Vec<Setting> {
        self.load_for(text);
        settings::read(path, text, &mut |name| {
            let value = self.variable(name)?;
            if value.contains("://") || name.contains("HOST") {
                self.used = Some(name.to_owned());
            }
            Some(value)
        })
    }

    /// The servers in the first of these files that has any.
    pub(super) fn in_files(
        &mut self,
        files: &str,
        section: &str,
        kind: Option<ServerKind>,
    ) -> Vec<Server> {
        let in_file = |name| {
            let (path, text) = self.text(name)?;
            let (settings, shown) = (self.settings(&path, &text), self.walker.shown(&path));
            let source = self.used.take().map_or(shown, |name| self.origin(&name));
            Some(self.among(settings, section, kind, &source)).filter(|it| !it.is_empty())
        };
        let files =
            Vec::from_iter(files.split_whitespace().flat_map(|it| match it.strip_suffix(".js") {
                Some(stem) => Vec::from_iter(
                    ["js", "ts", "mjs", "cjs", "mts", "json"].map(|end| format!("{stem}.{end}")),
                ),
                None => vec![it.to_owned()],
            }));
        files.iter().map(String::as_str).find_map(in_file).unwrap_or_default()
    }

    pub(super) fn among(
        &mut self,
        mut settings: Vec<Setting>,
        section: &str,
        kind: Option<ServerKind>,
        source: &str,
    ) -> Vec<Server> {
        let within = self.framework.within;
        settings.retain(|it| within.is_empty() || within.split(' ').any(|name| it.is_within(name)));
        for Setting { path, value } in &mut settings {
            // Sequelize names a variable, and .NET gives each connection string a name of its own.
            if path.last().is_some_and(|key| key == "use_env_variable") {
                *value = self.variable(value).unwrap_or_else(|| HOLE.to_owned());
                path.pop();
                path.push("url".to_owned());
            } else if listed(within, "connectionstrings") {
                path.push("url".to_owned());
            }
        }
        settings::servers(&settings, section, kind).into_iter().map(|it| it.from(source)).collect()
    }

    /// Points the walker at these servers. False if that leaves where the program connects unknown.
    pub(super) fn connect(&mut self, servers: &[Server]) -> bool {
        let (mut connections, mut is_known) = (Vec::new(), !servers.is_empty());
        for server in servers {
            if let Server::At(kind, found) = server {
                let found = profiles::of_driver(*kind)
                    .locate(found.clone(), &mut View { walker: self.walker, call: &self.call });
                let reached = self.walker.reach(&self.call, *kind, &found);
                let names_one = |it: &std::sync::Arc<hedgerow_model::Connection>| {
                    it.route.first().is_some_and(|it| it.place != crate::connections::ANY_PROJECT)
                };
                is_known &= !reached.is_empty() && reached.iter().all(names_one);
                connections.extend(reached.into_iter().filter(names_one));
            }
        }
        // On another machine or in a container, it uses the database of that place.
        let is_telling = |it: &&Rc<crate::base::Remote>| {
            let is_claimed = it
                .connection
                .route
                .iter()
                .any(|it| self.walker.context.clients.claim_on(it).is_some());
            !is_known
                && !it.connection.route.is_empty()
                && (is_claimed || it.connection.is_local() || self.effect >= Effect::Sql)
        };
        if let Some(remote) = self.walker.remote.as_ref().filter(is_telling) {
            connections.push(remote.connection.clone().into());
            is_known = true;
        }
        self.walker.connections = connections;
        is_known
    }

    /// For a server besides the one that the command is about.
    pub(super) fn touch(&mut self, servers: &[Server], intent: Intent) {
        if !servers.is_empty() {
            self.connect(servers);
            self.walker.touch_database(Target::Namespace, intent);
        }
    }
}

/// An address that is given, and that only running the call would reveal.
pub(super) fn unknown() -> Server {
    Server::At(ServerKind::Postgres, hedgerow_clients::Found::of_string(HOLE))
}
