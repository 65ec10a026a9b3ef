//! Every address that one folder uses, directly or by the name of a saved connection.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hedgerow_clients::profiles::ssh;
use hedgerow_clients::saved::{self, Saved, ThisMachine};
use hedgerow_clients::{Machine, mcp};
use hedgerow_model::{Address, ServerKind, Tunnel};
use itertools::Itertools;

use crate::files::{self, is_dotenv, listed, name_of};
use crate::sighting::{Sighting, Sign};
use crate::text;

const LARGEST_FILE: u64 = 256 << 10;

/// For each program, the words that come before the name of one of its saved connections.
const CUES: [(&str, &str); 8] = [
    ("psql", "service"),
    ("snow", "snow connection"),
    ("snowsql", "snowsql"),
    ("databricks", "databricks"),
    ("mysql", "suffix"),
    ("aws", "aws --profile profile_name"),
    ("kubectl gcloud", "context configuration cloudsdk"),
    ("ssh", "ssh scp rsync"),
];

/// The user's own files, which a client's folder may refer to.
pub struct Laptop {
    pub(crate) machine: ThisMachine,
    pub saved: Vec<Saved>,
    ssh: ssh::Config,
    /// The folders for which Claude Code keeps MCP servers.
    projects: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Survey {
    pub sightings: Vec<Sighting>,
    pub dbt_projects: Vec<PathBuf>,
    /// What could not be read, each with its cause.
    pub gaps: Vec<String>,
}

impl Laptop {
    pub fn new(home: Option<PathBuf>) -> Self {
        let mut machine = ThisMachine { home };
        Self {
            saved: saved::named(&mut machine),
            ssh: ssh::Config::read(None, &mut machine),
            projects: mcp::private(&mut machine)
                .into_iter()
                .map(|(folder, _)| folder)
                .unique()
                .collect(),
            machine,
        }
    }

    /// With `~` for the home folder.
    pub fn shown(&self, path: &Path) -> String {
        self.machine.shown(path)
    }

    /// Where an address leads: itself, or a tunnel's far end and the machine that it goes through.
    /// What is on this machine leads nowhere.
    pub fn followed(&self, address: &Address, opened: &[Tunnel]) -> Vec<Address> {
        if !address.is_loopback() {
            return Vec::from_iter(Some(address.clone()).filter(|it| !text::is_nobodys(it)));
        }
        let tunnel = opened
            .iter()
            .cloned()
            .chain(self.ssh.tunnels())
            .find(|it| Some(it.port) == address.port);
        let Some(Tunnel { to, through, .. }) = tunnel else { return Vec::new() };
        let far = to.and_then(|(host, port)| {
            Some(Address {
                port: Some(port),
                path: address.path.clone(),
                ..Address::new(address.kind, &host)?
            })
        });
        far.into_iter().chain([through]).collect()
    }

    pub(crate) fn sightings_of(&self, saved: &Saved, found_in: &str) -> Vec<Sighting> {
        let label = if saved.reader == "dbt" {
            saved.name.rsplit('.').next().unwrap_or_default()
        } else {
            &saved.name
        };
        let jump = self.ssh.jump(&saved.name).filter(|_| saved.reader == "ssh");
        // The name says nothing of a machine that is only on the way.
        let sighting = |it: Address| {
            let is_own = it.kind == saved.address.kind && Some(&it) != jump.as_ref();
            Sighting::new(it, found_in, if is_own { label } else { "" })
        };
        self.followed(&saved.address, &[]).into_iter().chain(jump.clone()).map(sighting).collect()
    }

    pub fn survey(&self, folder: &Path) -> Survey {
        let (paths, gaps) = files::of(folder);
        let (mut survey, mut tunnels, mut seen) =
            (Survey { gaps, ..Survey::default() }, Vec::new(), Vec::new());
        let sized = paths
            .iter()
            .filter_map(|it| Some((it, it.metadata().ok().filter(|it| it.is_file())?.len())));
        let (small, large): (Vec<_>, Vec<_>) = sized.partition(|(_, size)| *size < LARGEST_FILE);
        // JSON of that size is data.
        let unread = large.iter().filter(|(path, _)| !name_of(path).ends_with(".json"));
        survey.gaps.extend(unread.map(|(path, _)| {
            format!("{} was not read, because it is over 256 KiB", self.shown(path))
        }));
        for (path, _) in small {
            match (name_of(path).as_str(), std::fs::read(path)) {
                ("dbt_project.yml", _) => {
                    survey.dbt_projects.extend(path.parent().map(Path::to_owned))
                }
                // Its targets are read with the project that uses them.
                ("profiles.yml", _) => {}
                (_, Ok(bytes)) => seen.extend(self.in_file(
                    path,
                    &hedgerow_model::encoding::decode_code(&bytes),
                    &mut tunnels,
                )),
                (_, Err(cause)) => survey.gaps.push(format!("{}: {cause}", self.shown(path))),
            }
        }
        seen.extend(self.in_mcp_settings(folder, &paths));
        for root in &survey.dbt_projects {
            match crate::dbt::runs(self, root) {
                Ok(runs) => {
                    seen.extend(crate::dbt::sightings(self, root, &runs));
                    let hidden = runs.iter().map(|it| &it.output).filter(|it| {
                        ServerKind::of_scheme(&it.adapter).is_some()
                            && crate::dbt::address(it).is_none()
                    });
                    survey.gaps.extend(hidden.map(|it| format!("the dbt project {}: the server of target `{}` is in a variable that is not set", self.shown(root), it.name)));
                }
                Err(cause) => {
                    survey.gaps.push(format!("the dbt project {}: {cause}", self.shown(root)))
                }
            }
        }
        let followed = |it: Sighting| {
            let kind = it.address.kind;
            self.followed(&it.address, &tunnels).into_iter().map(move |address| Sighting {
                sign: it.sign.filter(|_| address.kind == kind),
                address,
                ..it.clone()
            })
        };
        survey.sightings = seen.into_iter().flat_map(followed).unique().collect();
        survey
    }

    /// In the folder's own settings, and in those that Claude Code keeps for it in the home folder.
    fn in_mcp_settings(&self, folder: &Path, files: &[PathBuf]) -> Vec<Sighting> {
        let mut machine = ThisMachine { home: self.machine.home.clone() };
        let holders = files.iter().filter_map(|file| mcp::project_of(file));
        let projects = holders
            .chain(self.projects.iter().map(PathBuf::as_path).filter(|it| it.starts_with(folder)));
        let mut seen = Vec::new();
        for project in projects.unique() {
            for saved in saved::of_mcp(project, &mut machine) {
                seen.push(Sighting::new(saved.address, &saved.source, ""));
            }
        }
        seen
    }

    fn in_file(&self, path: &Path, content: &str, tunnels: &mut Vec<Tunnel>) -> Vec<Sighting> {
        let (name, shown) = (name_of(path), self.shown(path));
        let (is_env, mut seen) = (is_dotenv(&name), Vec::new());
        // `.env.test` pointing at production is the usual mistake, so a file's name cannot make a server DEV.
        let of_file = Sign::of(&name).filter(|it| *it == Sign::Production);
        let sighting = |address, label: &str, is_active: bool| {
            let it = Sighting::new(address, &shown, label);
            Sighting {
                sign: of_file.or(it.sign),
                is_in_dotenv: is_env && is_active,
                is_commented: !is_active,
                ..it
            }
        };
        if name == "project-ref" {
            seen.extend(
                Address::new(
                    ServerKind::Postgres,
                    &hedgerow_clients::connection_string::supabase_host(content.trim()),
                )
                .map(|it| sighting(it, "", true)),
            );
        }
        if (name.ends_with(".tf") || name.ends_with(".tfvars"))
            && is_for_google(path.parent().unwrap_or(path))
        {
            seen.extend(text::google_projects(content).map(|it| sighting(it, "", true)));
        }

        let declared = crate::declared::in_file(path, content).into_iter();
        seen.extend(declared.map(|(it, label)| sighting(it, &label, true)));
        let only_production = |label: &str| Sign::of(label) == Some(Sign::Production);
        seen.extend(text::in_variables(content).into_iter().map(|(it, label)| {
            sighting(it, if only_production(&label) { &label } else { "" }, true)
        }));
        if !is_env
            && !listed("makefile justfile procfile package.json", &name)
            && !name.ends_with("sh")
        {
            let variables = std::cell::LazyCell::new(|| dotenv_near(path.parent().unwrap_or(path)));
            let found = text::in_settings(path, content, &mut |name| variables.get(name).cloned());
            seen.extend(found.into_iter().map(|(it, label)| sighting(it, &label, true)));
        }
        for line in &crate::lines::telling(content) {
            let is_comment = line.starts_with(['#', '*']) || line.starts_with("//");
            if !is_comment || is_env {
                let label = line
                    .split('=')
                    .next()
                    .filter(|it| is_env && only_production(it))
                    .unwrap_or_default();
                seen.extend(
                    text::in_line(line).into_iter().map(|it| sighting(it, label, !is_comment)),
                );
            }
            if !is_comment {
                seen.extend(
                    self.by_name(line, &shown)
                        .into_iter()
                        .map(|it| Sighting { is_in_dotenv: is_env, ..it }),
                );
                seen.extend(
                    self.by_ssh(line, tunnels).into_iter().map(|it| sighting(it, "", true)),
                );
            }
        }
        seen
    }

    fn by_name(&self, line: &str, file: &str) -> Vec<Sighting> {
        let lower = line.to_lowercase();
        let cued = |(readers, cues): &(&'static str, &str)| {
            Some((*readers, lower.get(cues.split(' ').filter_map(|it| lower.find(it)).min()?..)?))
        };
        let named = CUES.iter().filter_map(cued).flat_map(|(readers, rest)| {
            let has = move |name: &str| {
                text::words(rest)
                    .skip(1)
                    .flat_map(|it| [it, it.split(':').next().unwrap_or(it)])
                    .any(|it| it.rsplit('@').next().unwrap_or(it).eq_ignore_ascii_case(name))
            };
            self.saved.iter().filter(move |it| {
                listed(readers, it.reader)
                    && !it.name.eq_ignore_ascii_case("default")
                    && has(&it.name)
            })
        });
        named
            .flat_map(|it| self.sightings_of(it, &format!("{}, which {file} uses", it.source)))
            .collect()
    }

    /// The host of an ssh command, and the far end of each tunnel that it opens.
    fn by_ssh(&self, line: &str, tunnels: &mut Vec<Tunnel>) -> Vec<Address> {
        let mut words = text::words(line)
            .skip_while(|it| !listed("ssh autossh", it.trim_start_matches('@')))
            .skip(1);
        let (mut forwards, mut host) = (Vec::new(), None);
        while let Some(word) = words.next() {
            match word.strip_prefix('-') {
                Some(flags) if flags.ends_with('L') => forwards.extend(words.next()),
                Some(flags) if flags.ends_with(['i', 'p', 'l', 'o', 'F', 'J', 'M']) => {
                    words.next();
                }
                Some(_) => {}
                None if host.is_none() => host = Some(word),
                None => break,
            }
        }
        // In prose, the word after "ssh" is seldom followed by a dot and more.
        let Some(host) =
            host.and_then(|it| self.ssh.host(it)).filter(|it| it.place.matches('.').count() > 1)
        else {
            return Vec::new();
        };
        tunnels.extend(forwards.into_iter().filter_map(|it| ssh::tunnel(it, host.clone())));
        vec![host]
    }
}

/// The variables of the nearest `.env`, at most two folders up.
pub(crate) fn dotenv_near(folder: &Path) -> BTreeMap<String, String> {
    let text = folder
        .ancestors()
        .take(3)
        .find_map(|it| ThisMachine { home: None }.read(&it.join(".env")))
        .unwrap_or_default();
    hedgerow_clients::dotenv::assignments(&text)
        .map(|it| (it.name.to_owned(), it.value.to_owned()))
        .collect()
}

fn is_for_google(terraform: &Path) -> bool {
    ["main.tf", "provider.tf", "providers.tf", "versions.tf"]
        .iter()
        .filter_map(|it| ThisMachine { home: None }.read(&terraform.join(it)))
        .any(|it| it.contains("\"google"))
}
