//! `clients.yaml` as it is written. The comments here become the JSON Schema's descriptions.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hedgerow_model::path::on_windows;
use hedgerow_model::{Mode, Urn};
use hedgerow_policy::{At, ClaimFile, Place, PolicyError};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Client, Clients, Holdings};

const VERSION: u64 = 1;

/// Whose folders and connections are whose.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "hedgerow clients")]
pub(crate) struct ClientsFile {
    /// The version of this format, which is 1.
    pub version: At<u64>,
    pub clients: Option<Vec<At<ClientFile>>>,
    /// What is no client's: public data, and your own.
    pub shared: Option<At<SharedFile>>,
}

#[derive(Deserialize)]
struct Header {
    version: At<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Client")]
pub(crate) struct ClientFile {
    /// What commands call the client.
    pub id: At<String>,
    /// What answers call the client. The default is its id.
    name: Option<String>,
    /// Its DataHub domain. The default is urn:li:domain:ID.
    pub(crate) domain: Option<At<String>>,
    /// For its folders that have no policy of their own.
    #[serde(default)]
    mode: Mode,
    /// Each begins with /, ~/ or on Windows a drive.
    pub folders: Option<Vec<At<String>>>,
    pub connections: Option<Vec<At<ClaimFile>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Shared")]
pub(crate) struct SharedFile {
    pub folders: Option<Vec<At<String>>>,
    pub connections: Option<Vec<At<ClaimFile>>>,
}

pub fn json_schema() -> serde_json::Value {
    let settings = schemars::generate::SchemaSettings::draft07();
    settings.into_generator().into_root_schema_for::<ClientsFile>().to_value()
}

impl ClientsFile {
    pub(crate) fn parse(text: &str) -> Result<Self, PolicyError> {
        let check = |At { value, place }: &At<u64>| match *value {
            VERSION => Ok(()),
            _ => Err(place
                .error(format!("this hedgerow reads only version {VERSION} of this file"))
                .help("write that number, or upgrade hedgerow if the file is newer")),
        };
        let file: Self = serde_saphyr::from_str(text).map_err(|error| {
            // A newer file's keys are no mistake of its author's.
            let header = serde_saphyr::from_str::<Header>(text).ok();
            header
                .and_then(|it| check(&it.version).err())
                .unwrap_or_else(|| PolicyError::in_yaml(error, text))
        })?;
        check(&file.version).map(|()| file)
    }
}

/// Refuses whatever two owners both have.
struct Reader<'a> {
    home: Option<&'a Path>,
    resolve: fn(&Path) -> PathBuf,
    taken: HashMap<String, (String, u64)>,
}

impl Clients {
    /// `resolve` follows the links in a folder's path.
    pub fn parse(
        text: &str,
        home: Option<&Path>,
        resolve: fn(&Path) -> PathBuf,
    ) -> Result<Self, PolicyError> {
        if is_blank(text) {
            return Ok(Self::default());
        }
        let file = ClientsFile::parse(text)?;
        let mut reader = Reader { home, resolve, taken: HashMap::new() };
        let clients = file.clients.iter().flatten().map(|it| reader.client(&it.value));
        let clients = clients.collect::<Result<_, _>>()?;
        let shared = file
            .shared
            .map(|At { value, .. }| reader.holdings("shared", &value.folders, &value.connections));
        Ok(Self { clients, shared: shared.transpose()?.unwrap_or_default() })
    }
}

impl Reader<'_> {
    fn client(&mut self, file: &ClientFile) -> Result<Client, PolicyError> {
        let (id, place) = (file.id.value.trim().to_owned(), file.id.place);
        if id.is_empty() || !id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
            return Err(place.error("an id is one word, such as acme"));
        }
        let owner = format!("the client on line {}", place.line);
        self.take(format!("the id {}", id.to_lowercase()), &owner, place)?;
        let (written, place) = match &file.domain {
            Some(At { value, place }) => (value.trim().to_owned(), *place),
            None => (format!("urn:li:domain:{id}"), place),
        };
        let domain = Urn::parse(written).ok().filter(|it| it.entity_type() == "domain");
        let domain = domain.ok_or_else(|| place.error("a domain looks like urn:li:domain:acme"))?;
        self.take(format!("the domain {domain}"), &owner, place)?;
        let holdings = self.holdings(&id, &file.folders, &file.connections)?;
        let name = file.name.as_deref().map(str::trim).filter(|it| !it.is_empty());
        Ok(Client { name: name.unwrap_or(&id).to_owned(), id, domain, mode: file.mode, holdings })
    }

    fn holdings(
        &mut self,
        owner: &str,
        folders: &Option<Vec<At<String>>>,
        connections: &Option<Vec<At<ClaimFile>>>,
    ) -> Result<Holdings, PolicyError> {
        let mut holdings = Holdings::default();
        for At { value, place } in folders.iter().flatten() {
            let written = if cfg!(windows) {
                on_windows(value.trim())
            } else {
                value.trim().replace('\\', "/")
            };
            let at_home = ["~/", "$HOME/", "${HOME}/", "%USERPROFILE%/"]
                .iter()
                .find_map(|it| written.strip_prefix(it));
            let path = at_home
                .zip(self.home)
                .map_or_else(|| PathBuf::from(&written), |(rest, home)| home.join(rest));
            if !path.is_absolute() || written.contains('*') {
                return Err(place.error(
                    "a folder begins with /, ~/ or on Windows a drive, and has no wildcard",
                ));
            }
            let path = (self.resolve)(&path);
            self.take(format!("the folder {}", path.display()), owner, *place)?;
            holdings.folders.push(path);
        }
        for At { value, place } in connections.iter().flatten() {
            let claim = value.compile()?;
            self.take(claim.at.to_string(), &format!("{owner}, as {}", claim.environment), *place)?;
            holdings.connections.push(claim);
        }
        Ok(holdings)
    }

    fn take(&mut self, what: String, owner: &str, place: Place) -> Result<(), PolicyError> {
        let (first, line) =
            self.taken.entry(what.clone()).or_insert((owner.to_owned(), place.line));
        if first == owner {
            return Ok(());
        }
        let error = place.error(format!("{what} is already given on line {line}"));
        Err(error.help("keep one, or make one of them more specific"))
    }
}

/// It has nothing but comments, if that.
pub fn is_blank(text: &str) -> bool {
    text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#'))
}
