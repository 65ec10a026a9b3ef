//! Which logins a run keeps, and the record of what it has decided.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hedgerow_clients::saved::ThisMachine;
use hedgerow_clients::{Client, Clients, Owner};
use hedgerow_discovery::{Laptop, is_named_after};
use hedgerow_disk::json::unless_missing;
use hedgerow_model::encoding::decode_lossy;
use hedgerow_model::path::canonical;
use hedgerow_model::{Address, Claim, DEVELOPMENT};

use crate::{Login, Scope, ScopeError, Standing, View};

pub struct Rule<'a> {
    pub clients: &'a Clients,
    pub client: &'a Client,
    /// With those of the workspace's policy.
    pub connections: Vec<Claim>,
    pub only_development: bool,
}

pub(crate) struct Filter<'a> {
    pub(crate) rule: Rule<'a>,
    pub(crate) home: PathBuf,
    pub(crate) cwd: &'a Path,
    pub(crate) laptop: Laptop,

    pub(crate) variables: BTreeMap<String, String>,
    pub(crate) scope: Scope,
    /// Each hidden login's name, with the variables that could choose it.
    pub(crate) hidden_names: Vec<(&'static str, String)>,
    /// The key files and variables that logins refer to, and whether a kept one does.
    pub(crate) used: BTreeMap<String, bool>,
    /// The same for the users that they log in as.
    pub(crate) users: BTreeMap<String, bool>,
}

pub(crate) type Outcome<T = ()> = Result<T, ScopeError>;

pub(crate) fn unreadable<E: ToString>(path: &Path) -> impl Fn(E) -> ScopeError {
    // A parser may quote the line, which may hold a secret.
    move |cause| ScopeError::Unreadable {
        path: path.to_owned(),
        cause: cause.to_string().lines().next().unwrap_or_default().to_owned(),
    }
}

pub(crate) fn read(path: &Path) -> Outcome<Option<String>> {
    let bytes = unless_missing(std::fs::read(path)).map_err(unreadable(path))?;
    Ok(bytes.map(|it| decode_lossy(&it).into_owned()))
}

impl<'a> Filter<'a> {
    pub(crate) fn new(rule: Rule<'a>, home: PathBuf, cwd: &'a Path) -> Self {
        let variables = ThisMachine { home: Some(home.clone()) }.variables();
        let label =
            format!("{}{}", rule.client.id, if rule.only_development { "/DEV" } else { "" });
        Self {
            laptop: Laptop::new(Some(home.clone())),
            rule,
            home,
            cwd,
            variables,
            scope: Scope { label, ..Scope::default() },
            hidden_names: Vec::new(),
            used: BTreeMap::new(),
            users: BTreeMap::new(),
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|it| !it.is_empty())
    }

    pub(crate) fn path(&self, written: &str) -> PathBuf {
        written
            .strip_prefix("~/")
            .map_or_else(|| self.cwd.join(written), |rest| self.home.join(rest))
    }

    /// The file that a variable names, or else this one in the home folder.
    pub(crate) fn file(&self, variable: &str, usual: &str) -> PathBuf {
        self.variable(variable)
            .map_or_else(|| hedgerow_clients::places::usual(&self.home, usual), |it| self.path(it))
    }

    /// A tunnel stands as its far end does, and whatever else is on this machine is kept.
    pub(crate) fn standing(&self, address: &Address) -> Standing {
        let claimed = |address: &Address| {
            let address = &address.with_usual_port();
            let own = Claim::on(&self.rule.connections, address);
            let claim = match self.rule.clients.claim_on(address) {
                Some((Owner::Shared, _)) => return Some(Standing::Kept),
                Some((Owner::Client(client), _)) if client != self.rule.client => {
                    return Some(Standing::OtherClients);
                }
                listed => own.or(listed.map(|(_, it)| it))?,
            };
            Some(if self.rule.only_development && claim.environment != DEVELOPMENT {
                Standing::Production
            } else {
                Standing::Kept
            })
        };
        claimed(address).unwrap_or_else(|| {
            let far = if address.is_loopback() {
                self.laptop.followed(address, &[])
            } else {
                vec![address.clone()]
            };
            far.iter()
                .find_map(claimed)
                .or(far.first().map(|it| Standing::Unclaimed(it.server())))
                .unwrap_or(Standing::Kept)
        })
    }

    /// Of a login's addresses, the least welcome decides. `None` is one that cannot be read.
    pub(crate) fn standing_of(&self, addresses: &[Option<Address>]) -> Standing {
        let all = Vec::from_iter(
            addresses
                .iter()
                .map(|it| it.as_ref().map_or(Standing::Unreadable, |it| self.standing(it))),
        );
        let foreign = all.iter().find(|it| **it == Standing::OtherClients);
        foreign.or(all.iter().find(|it| **it != Standing::Kept)).cloned().unwrap_or(Standing::Kept)
    }

    /// Notes a login, and says whether it is kept.
    pub(crate) fn note(&mut self, what: &str, file: &Path, standing: Standing) -> bool {
        let is_kept = standing == Standing::Kept;
        self.scope
            .logins
            .push(Login { name: format!("{what} in {}", self.laptop.shown(file)), standing });
        is_kept
    }

    /// Notes the key file or the user that one of a login's settings names.
    pub(crate) fn note_setting(&mut self, key: &str, value: &str, is_kept: bool) {
        if key == "user" {
            *self.users.entry(value.to_owned()).or_default() |= is_kept;
        } else if key.contains("key") && (value.starts_with('~') || Path::new(value).has_root()) {
            *self.used.entry(value.to_owned()).or_default() |= is_kept;
        }
    }

    pub(crate) fn add_view(
        &mut self,
        variables: &'static [&'static str],
        target: &'static str,
        files: Vec<(PathBuf, Vec<u8>)>,
        originals: impl IntoIterator<Item = PathBuf>,
    ) {
        self.scope.views.push(View { variables, target, files });
        self.scope.denied.extend(originals.into_iter().filter(|it| it.exists()));
    }

    /// As `BIRCH_TOKEN` is. Of ids that begin alike, such as `acme` and `acme-labs`, the one that is
    /// spelt out at greater length is meant. A name that fits both alike may be the other's.
    pub(crate) fn is_named_after_another(&self, name: &str) -> bool {
        let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let spelt = |id: &str| if plain(name).contains(&plain(id)) { id.len() } else { 0 };
        let own = &self.rule.client.id;
        let is_ours_instead = |id: &str| {
            is_named_after(name, own) && is_named_after(own, id) && spelt(own) > spelt(id)
        };
        let mut ids = self.rule.clients.clients.iter().map(|it| &it.id);
        ids.any(|id| id != own && is_named_after(name, id) && !is_ours_instead(id))
    }

    pub(crate) fn is_foreign(&self, path: &Path) -> bool {
        let real = canonical(path).unwrap_or_else(|_| path.to_owned());
        self.rule
            .clients
            .folder_of(&real)
            .and_then(|(owner, _)| owner.client())
            .is_some_and(|it| it != self.rule.client)
    }

    pub(crate) fn finish(mut self) -> Scope {
        let keys = self
            .used
            .iter()
            .filter(|(name, is_kept)| !**is_kept && name.contains(std::path::is_separator))
            .map(|(name, _)| self.path(name));
        let (theirs, ours): (Vec<_>, Vec<_>) =
            self.rule.clients.folders().map(|(_, it)| it).partition(|it| self.is_foreign(it));
        // A host's deny list beats its allow list, so a folder that holds one of ours cannot be on it.
        let (around, apart): (Vec<_>, Vec<_>) = theirs
            .into_iter()
            .partition(|theirs| ours.iter().chain([&self.cwd]).any(|it| it.starts_with(theirs)));
        let denied = BTreeSet::from_iter(
            keys.chain(apart.into_iter().map(Path::to_owned)).filter(|it| it.exists()),
        );
        self.scope.denied.extend(denied);
        self.scope.exposed.extend(
            around.iter().map(|it| {
                format!("{}: it holds a folder that this run needs", self.laptop.shown(it))
            }),
        );
        self.scope
    }
}
