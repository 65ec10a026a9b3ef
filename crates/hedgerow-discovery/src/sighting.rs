//! One mention of an address, and what it says of the environment.

use hedgerow_model::{Address, ServerKind};

const DEVELOPMENT: [&str; 6] = ["dev", "development", "test", "testing", "staging", "sandbox"];
const PRODUCTION: [&str; 4] = ["prod", "prd", "production", "live"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sighting {
    pub address: Address,
    /// A file, or an entry in one. It holds no secret.
    pub found_in: String,
    /// It is a line of a `.env` file that is in force.
    pub is_in_dotenv: bool,
    /// It is a line of a `.env` file that has been commented out, and may be left over from anything.
    pub(crate) is_commented: bool,
    /// What the name of its target, profile or section says.
    pub(crate) sign: Option<Sign>,
    /// The schemas that a dbt target builds in.
    pub(crate) schemas: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Development,
    Production,
}

impl Sighting {
    pub(crate) fn new(address: Address, found_in: &str, label: &str) -> Self {
        Self {
            address,
            found_in: found_in.to_owned(),
            is_in_dotenv: false,
            is_commented: false,
            sign: Sign::of(label),
            schemas: Vec::new(),
        }
    }

    /// A database, or the first folder of a bucket. In BigQuery the project is the database.
    pub(crate) fn database(&self) -> Option<&String> {
        self.address.path.first().filter(|_| self.address.kind != ServerKind::Bigquery)
    }
}

impl Sign {
    /// A word for production beats one for development.
    pub(crate) fn of(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let has = |words: &[&str]| {
            name.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
        };
        if has(&PRODUCTION) {
            Some(Self::Production)
        } else {
            has(&DEVELOPMENT).then_some(Self::Development)
        }
    }

    /// `.dev` and `.test` at the end of a host's name are only top-level domains.
    pub(crate) fn of_place(address: &Address) -> Option<Self> {
        Self::of(address.place.trim_end_matches(".dev").trim_end_matches(".test"))
    }

    /// Redshift calls its first database `dev`, and a folder in a bucket is no environment.
    pub(crate) fn of_database(server: &Address, name: &str) -> Option<Self> {
        let is_redshift = server.place.contains(".redshift") || server.port == Some(5439);
        Self::of(name).filter(|_| !(server.kind.is_store() || is_redshift && name == "dev"))
    }
}
