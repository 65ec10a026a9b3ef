//! The user's clients, and whose an address or a path is.

use std::path::{Path, PathBuf};

use hedgerow_model::path::is_within;
use hedgerow_model::wildcard::matches_stars;
use hedgerow_model::{Address, Claim, Mode, Urn};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clients {
    pub clients: Vec<Client>,
    pub shared: Holdings,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Client {
    pub id: String,
    pub name: String,
    pub domain: Urn,
    pub mode: Mode,
    pub holdings: Holdings,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holdings {
    /// With their links resolved.
    pub folders: Vec<PathBuf>,
    pub connections: Vec<Claim>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner<'a> {
    Client(&'a Client),
    Shared,
}

impl<'a> Owner<'a> {
    pub fn client(self) -> Option<&'a Client> {
        match self {
            Self::Client(client) => Some(client),
            Self::Shared => None,
        }
    }
}

impl Clients {
    pub fn named(&self, id: &str) -> Option<&Client> {
        self.clients.iter().find(|client| client.id.eq_ignore_ascii_case(id))
    }

    pub fn resolve_folders(&mut self, resolve: fn(&Path) -> PathBuf) {
        let all = self.clients.iter_mut().map(|it| &mut it.holdings).chain([&mut self.shared]);
        all.flat_map(|it| &mut it.folders).for_each(|folder| *folder = resolve(folder));
    }

    fn holdings(&self) -> impl Iterator<Item = (Owner<'_>, &Holdings)> {
        let clients = self.clients.iter().map(|it| (Owner::Client(it), &it.holdings));
        clients.chain([(Owner::Shared, &self.shared)])
    }

    pub fn claims(&self) -> impl Iterator<Item = (Owner<'_>, &Claim)> {
        self.holdings()
            .flat_map(|(owner, it)| it.connections.iter().map(move |claim| (owner, claim)))
    }

    pub fn folders(&self) -> impl Iterator<Item = (Owner<'_>, &Path)> {
        self.holdings()
            .flat_map(|(owner, it)| it.folders.iter().map(move |folder| (owner, folder.as_path())))
    }

    /// The most specific claim that covers the address.
    pub fn claim_on(&self, address: &Address) -> Option<(Owner<'_>, &Claim)> {
        self.claims()
            .filter(|(_, it)| it.at.covers(address))
            .max_by_key(|(_, it)| it.at.specificity())
    }

    /// The nearest listed folder that holds a path whose links are resolved.
    pub fn folder_of(&self, path: &Path) -> Option<(Owner<'_>, &Path)> {
        self.folders()
            .filter(|(_, it)| is_within(path, it))
            .max_by_key(|(_, it)| it.as_os_str().len())
    }

    /// Each client whose host, account or project a text names.
    pub fn named_in<'a>(&'a self, text: &str) -> impl Iterator<Item = &'a Client> {
        let words = move || text.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
        self.clients.iter().filter(move |client| {
            let is_telling = |it: &&Claim| {
                !it.at.is_loopback()
                    && it.at.place != "*"
                    && it.at.kind != hedgerow_model::ServerKind::Mcp
            };
            client.holdings.connections.iter().filter(is_telling).any(|Claim { at, .. }| {
                words()
                    .filter_map(|word| Address::new(at.kind, word))
                    .any(|it| matches_stars(&at.place, &it.place))
            })
        })
    }
}
