//! Where a call connects, and whose that is.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::{Address, ServerKind};

pub const DEVELOPMENT: &str = "DEV";
pub const PRODUCTION: &str = "PROD";

/// The server that a touch goes to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Connection {
    /// The address as it was given, then a tunnel's far end, then the machine that it is reached
    /// through. It is empty if an address was given and cannot be read.
    pub route: Vec<Address>,
    /// The folder of the compose file that provides it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
    /// Such as "service `birch` in ~/.pg_service.conf". `None` if the call spells it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// A local port that leads to another machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tunnel {
    pub port: u16,
    /// The host and port at the far end, unless that is the machine itself.
    pub to: Option<(String, u16)>,
    pub through: Address,
}

/// An address that is somebody's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub at: Address,
    pub environment: String,
}

/// What a touch's connection or folder shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    pub kind: PlacementKind,
    pub address: Option<Address>,
    /// For a file, the listed folder that holds it.
    pub folder: Option<PathBuf>,
    /// How that is known, as a sentence.
    pub how: String,
    /// `None` where the catalog is left to say whose it is.
    pub is_ours: Option<bool>,
    /// Why it is sensitive whatever its labels, such as "is a whole database".
    pub sensitivity: Option<&'static str>,
    /// This client's own DEV connection of the same kind, for a touch that goes to another.
    pub development: Option<Address>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum PlacementKind {
    Claimed,
    Shared,
    /// On this machine, and no tunnel.
    Local,
    /// Nobody claims it, though this client has claimed others.
    Unclaimed,
    Unreadable,
    Folder,
}

impl Connection {
    pub fn is_local(&self) -> bool {
        let is_local = |it: &Address| it.is_loopback() || it.kind == ServerKind::Docker;
        !self.route.is_empty() && self.route.iter().all(is_local)
    }
}

impl Claim {
    /// The most specific of these claims that covers the address.
    pub fn on<'a>(claims: &'a [Self], address: &Address) -> Option<&'a Self> {
        claims.iter().filter(|it| it.at.covers(address)).max_by_key(|it| it.at.specificity())
    }
}
