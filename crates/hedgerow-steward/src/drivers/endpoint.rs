//! Which model, at which address, with which key.

use std::str::FromStr;

use hedgerow_datahub::{Endpoint, SecretString};

use super::{Api, DriveError, anthropic, openai};

struct Provider {
    name: &'static str,
    api: &'static Api,
    url: &'static str,
    /// A preset has none, so that an address meant for one provider never gets another's key.
    url_variable: Option<&'static str>,
    key_variable: Option<&'static str>,
}

const fn preset(name: &'static str, url: &'static str, key: Option<&'static str>) -> Provider {
    Provider { name, api: &openai::API, url, url_variable: None, key_variable: key }
}

const MOONSHOT: Provider =
    preset("moonshot", "https://api.moonshot.ai/v1", Some("MOONSHOT_API_KEY"));

static PROVIDERS: [Provider; 6] = [
    Provider {
        name: "anthropic",
        api: &anthropic::API,
        url: "https://api.anthropic.com",
        url_variable: Some("ANTHROPIC_BASE_URL"),
        key_variable: Some("ANTHROPIC_API_KEY"),
    },
    Provider {
        url_variable: Some("OPENAI_BASE_URL"),
        ..preset("openai", "https://api.openai.com/v1", Some("OPENAI_API_KEY"))
    },
    preset("ollama", "http://127.0.0.1:11434/v1", None),
    preset("llamacpp", "http://127.0.0.1:8080/v1", None),
    MOONSHOT,
    Provider { name: "kimi", ..MOONSHOT },
];

/// `PROVIDER:NAME`
#[derive(Clone)]
pub struct Model {
    provider: &'static Provider,
    name: String,
}

pub struct ModelEndpoint {
    pub(super) api: &'static Api,
    pub(super) model: String,
    pub(super) connection: Endpoint,
}

#[derive(Debug, thiserror::Error)]
#[error("write it as PROVIDER:NAME, where PROVIDER is one of {}", PROVIDERS.each_ref().map(|it| it.name).join(", "))]
pub struct UnknownModel;

impl FromStr for Model {
    type Err = UnknownModel;

    fn from_str(text: &str) -> Result<Self, UnknownModel> {
        let model = text.split_once(':').and_then(|(provider, name)| {
            let provider = PROVIDERS.iter().find(|it| it.name == provider)?;
            (!name.is_empty()).then(|| Self { provider, name: name.to_owned() })
        });
        model.ok_or(UnknownModel)
    }
}

impl ModelEndpoint {
    /// Sends nothing. `variable` reads the environment.
    pub fn new(
        Model { provider, name }: Model,
        url: Option<String>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, DriveError> {
        let read = |name: Option<&str>| {
            Some(variable(name?)?.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let (given, key) =
            (url.or_else(|| read(provider.url_variable)), read(provider.key_variable));
        if let (None, None, Some(variable)) = (&given, &key, provider.key_variable) {
            return Err(DriveError::NoKey(variable));
        }
        let base = Endpoint::to(given.as_deref().unwrap_or(provider.url));
        let mut connection = Endpoint::to(&(provider.api.url)(base.url()));
        connection.token = key.map(SecretString::from);
        Ok(Self { api: provider.api, model: name, connection })
    }

    /// It holds no login, and is safe to show.
    pub fn url(&self) -> &str {
        self.connection.url()
    }
}

#[cfg(test)]
mod tests {
    use secrecy::ExposeSecret;

    use super::*;

    #[test]
    fn a_key_goes_only_to_its_provider_or_to_an_address_given_for_it() {
        let variable = |name: &str| match name {
            "OPENAI_BASE_URL" => Some("http://gateway.example".to_owned()),
            name => name.strip_suffix("_API_KEY").map(str::to_lowercase),
        };
        for (model, given, url, key) in [
            ("anthropic:a", None, "https://api.anthropic.com/v1/messages", Some("anthropic")),
            ("anthropic:a", Some("http://u:p@h/v1/"), "http://h/v1/messages", Some("anthropic")),
            ("openai:a", None, "http://gateway.example/v1/chat/completions", Some("openai")),
            ("kimi:a", None, "https://api.moonshot.ai/v1/chat/completions", Some("moonshot")),
            ("ollama:a:7b", Some("http://h/x"), "http://h/x/chat/completions", None),
        ] {
            let given = given.map(str::to_owned);
            let endpoint = ModelEndpoint::new(model.parse().unwrap(), given, variable).unwrap();
            assert_eq!(endpoint.url(), url);
            assert_eq!(endpoint.connection.token.as_ref().map(ExposeSecret::expose_secret), key);
        }
    }
}
