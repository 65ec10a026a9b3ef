//! Which credentials go with which address.
//!
//! A token goes only to the address that the user configured beside it: in the environment, in
//! `~/.datahubenv`, or in hedgerow's own `settings.yaml`. A workspace file can name an address,
//! and can never attract a token that was meant for another.

use std::path::{Path, PathBuf};

use hedgerow_datahub::{Client, Endpoint, SecretString, Tls};
use serde_saphyr::Spanned;

use crate::file::read_if_present;
use crate::yaml::{self, Node};
use crate::{WorkspaceError, refuse_misnamed};

const SETTINGS_VERSION: u64 = 1;
const SETTINGS_KEYS: [&str; 7] = [
    "token",
    "token_env",
    "extra_headers",
    "ca_certificate_path",
    "client_certificate_path",
    "client_key_path",
    "disable_ssl_verification",
];

#[derive(Clone, Debug)]
pub struct Server {
    pub connection: Endpoint,
    /// The variable or the file that names it.
    pub set_by: String,
}

/// An environment. A blank variable is an unset one.
#[derive(Clone, Debug)]
pub(crate) enum Variables {
    Process,
    Given(Vec<(&'static str, String)>),
}

impl Server {
    pub(crate) fn new(url: &str, set_by: &str) -> Self {
        Self { connection: Endpoint::to(url), set_by: set_by.to_owned() }
    }

    /// Safe to show.
    pub fn url(&self) -> &str {
        self.connection.url()
    }

    pub fn client(&self) -> Client {
        Client::new(self.connection.clone())
    }

    /// Fills in what is missing from what the user configured for the very same address.
    pub(crate) fn complete_from(&mut self, known: &[Self], variables: &Variables) {
        let ours = &mut self.connection;
        for other in known.iter().map(|server| &server.connection) {
            if other.url() == ours.url() {
                ours.token = ours.token.take().or_else(|| other.token.clone());
                if ours.headers.is_empty() {
                    ours.headers.clone_from(&other.headers);
                }
                if ours.tls == Tls::default() {
                    ours.tls.clone_from(&other.tls);
                }
            }
        }
        let bundle = || variables.path("REQUESTS_CA_BUNDLE").or(variables.path("CURL_CA_BUNDLE"));
        ours.tls.ca_bundle = ours.tls.ca_bundle.take().or_else(bundle);
        if let (None, Some(certificate)) =
            (&ours.tls.client_certificate, variables.path("DATAHUB_CLIENT_CERT_PATH"))
        {
            ours.tls.client_certificate = Some(certificate);
            ours.tls.client_key = variables.path("DATAHUB_CLIENT_KEY_PATH");
        }
    }
}

impl PartialEq for Server {
    fn eq(&self, other: &Self) -> bool {
        (self.url(), &self.set_by) == (other.url(), &other.set_by)
    }
}

impl Variables {
    pub(crate) fn get(&self, name: &str) -> Option<String> {
        let value = match self {
            Self::Process => std::env::var_os(name)?.to_string_lossy().into_owned(),
            Self::Given(pairs) => pairs.iter().find(|(given, _)| *given == name)?.1.clone(),
        };
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    /// The plugin's option, else DataHub's own variables as its SDK reads them.
    pub(crate) fn server(&self) -> Option<Server> {
        let named = |name| Some(Server::new(&self.get(name)?, name));
        let with_token = |mut server: Server, name| {
            server.connection.token = self.get(name).map(SecretString::from);
            server
        };
        let legacy = || {
            let protocol = self.get("DATAHUB_GMS_PROTOCOL").unwrap_or_else(|| "http".to_owned());
            let (host, port) = (self.get("DATAHUB_GMS_HOST")?, self.get("DATAHUB_GMS_PORT")?);
            Some(Server::new(&format!("{protocol}://{host}:{port}"), "DATAHUB_GMS_HOST"))
        };
        let usual =
            legacy().or_else(|| named("DATAHUB_GMS_URL")).or_else(|| named("DATAHUB_GMS_HOST"));
        let usual = usual.map(|server| with_token(server, "DATAHUB_GMS_TOKEN"));
        let Some(option) = named("CLAUDE_PLUGIN_OPTION_DATAHUB_URL") else { return usual };
        let mut server = with_token(option, "CLAUDE_PLUGIN_OPTION_DATAHUB_TOKEN");
        server.complete_from(usual.as_slice(), &Self::Given(Vec::new()));
        Some(server)
    }
}

#[cfg(test)]
impl<'a> FromIterator<(&'static str, &'a str)> for Variables {
    fn from_iter<I: IntoIterator<Item = (&'static str, &'a str)>>(pairs: I) -> Self {
        Self::Given(pairs.into_iter().map(|(name, value)| (name, value.to_owned())).collect())
    }
}

pub(crate) fn in_datahubenv(file: &Path) -> Result<Option<Server>, WorkspaceError> {
    let Some(text) = read_if_present(file)? else { return Ok(None) };
    let tree = yaml::parse(file, &text)?;
    // DataHub keeps other keys here too, so only what was meant for one of ours is an error.
    Section { file, node: &tree }.refuse_misspelt(&["gms", "server"])?;
    let Some(gms) = tree.get("gms") else { return Ok(None) };
    let section = Section { file, node: &gms.value };
    section.refuse_misspelt(&["server"])?;
    section.refuse_misspelt(&SETTINGS_KEYS)?;
    section.text("server")?.map(|url| section.server(url)).transpose()
}

pub(crate) fn in_settings(
    file: &Path,
    variables: &Variables,
) -> Result<Vec<Server>, WorkspaceError> {
    let Some(text) = read_if_present(file)? else {
        return refuse_misnamed(file).map(|()| Vec::new());
    };
    let tree = yaml::parse(file, &text)?;
    if let Some(version) =
        tree.get("version").filter(|it| !matches!(it.value, Node::Integer(SETTINGS_VERSION)))
    {
        let message = format!("this hedgerow reads only version {SETTINGS_VERSION} of this file");
        let help = "Write that number without quotes, or upgrade hedgerow if the file is newer.";
        return Err(yaml::fault(file, version, message).with_help(help));
    }
    let top = Section { file, node: &tree };
    top.allow_only(&["version", "servers"])?;
    let read = |(url, entry): &(Spanned<String>, Spanned<Node>)| {
        let section = Section { file, node: &entry.value };
        if !matches!(entry.value, Node::Map(_)) {
            return Err(yaml::fault(
                file,
                entry,
                "expected keys such as `token:` under the address",
            ));
        }
        section.allow_only(&SETTINGS_KEYS)?;
        let mut server = section.server(&url.value)?;
        if let Some(token) = section.text("token_env")?.and_then(|name| variables.get(name)) {
            server.connection.token = Some(token.into());
        }
        Ok(server)
    };
    top.entries("servers")?.iter().map(read).collect()
}

/// One server's keys, under the names that `~/.datahubenv` gives them.
struct Section<'a> {
    file: &'a Path,
    node: &'a Node,
}

impl<'a> Section<'a> {
    fn server(&self, url: &str) -> Result<Server, WorkspaceError> {
        let mut server = Server::new(url, &self.file.to_string_lossy());
        let folder = self.file.parent().unwrap_or(self.file);
        let path = |key| Ok::<_, WorkspaceError>(self.text(key)?.map(|path| folder.join(path)));
        server.connection.token = self.text("token")?.map(SecretString::from);
        for (name, value) in self.entries("extra_headers")? {
            let Node::Text(text) = &value.value else {
                return Err(yaml::fault(self.file, value, "a header's value must be text"));
            };
            server.connection.headers.push((name.value.clone(), text.as_str().into()));
        }
        server.connection.tls = Tls {
            ca_bundle: path("ca_certificate_path")?,
            client_certificate: path("client_certificate_path")?,
            client_key: path("client_key_path")?,
            skip_verification: (self.node.get("disable_ssl_verification"))
                .is_some_and(|flag| matches!(flag.value, Node::Flag(true))),
        };
        Ok(server)
    }

    fn text(&self, key: &str) -> Result<Option<&'a str>, WorkspaceError> {
        let Some(found) = self.node.get(key) else { return Ok(None) };
        match &found.value {
            Node::Text(text) => Ok(Some(text.trim()).filter(|text| !text.is_empty())),
            Node::Null => Ok(None),
            _ => Err(yaml::fault(self.file, found, format!("`{key}` must be text"))),
        }
    }

    fn entries(&self, key: &str) -> Result<&'a [yaml::Field], WorkspaceError> {
        let Some(found) = self.node.get(key) else { return Ok(&[]) };
        let fault = || yaml::fault(self.file, found, format!("`{key}` must hold keys with values"));
        found.value.fields().ok_or_else(fault)
    }

    fn fields(&self) -> Result<&'a [yaml::Field], WorkspaceError> {
        let fault = || WorkspaceError::new(self.file, "expected YAML keys, each as `key: value`");
        self.node.fields().ok_or_else(fault)
    }

    fn refuse_misspelt(&self, known: &[&str]) -> Result<(), WorkspaceError> {
        for (key, _) in self.fields()? {
            let is_meant =
                |it: &&&str| key.value != **it && key.value.trim().eq_ignore_ascii_case(it);
            if let Some(meant) = known.iter().find(is_meant) {
                return Err(yaml::fault(
                    self.file,
                    key,
                    format!("this key must be `{meant}`, with only plain spaces around it"),
                ));
            }
        }
        Ok(())
    }

    fn allow_only(&self, known: &[&str]) -> Result<(), WorkspaceError> {
        match self.fields()?.iter().find(|(key, _)| !known.contains(&key.value.as_str())) {
            // The key is not quoted, since a stray token can end up as one.
            Some((key, _)) => Err(yaml::fault(self.file, key, "unknown key")
                .with_help(format!("Known here: {}.", known.join(", ")))),
            None => Ok(()),
        }
    }
}
