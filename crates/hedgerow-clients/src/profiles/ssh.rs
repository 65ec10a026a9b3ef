//! ssh's aliases and tunnels. `ssh -G` would tell them, but it runs the commands in `Match exec`.

use std::path::PathBuf;

use hedgerow_model::wildcard::matches;
use hedgerow_model::{Address, ServerKind, Tunnel};

use crate::Machine;

/// A file that includes itself is followed no further than this.
const MOST_INCLUDES: usize = 16;

/// Each setting with its lower-cased key, and the patterns of the `Host` line above it.
#[derive(Default)]
pub struct Config(Vec<(String, String, String)>);

impl Config {
    pub fn read(file: Option<&str>, machine: &mut dyn Machine) -> Self {
        let mut config = Self::default();
        let file = file.map(PathBuf::from).or_else(|| Some(machine.home()?.join(".ssh/config")));
        file.into_iter().for_each(|file| config.add(file, machine, &mut MOST_INCLUDES.clone()));
        config
    }

    fn add(&mut self, file: PathBuf, machine: &mut dyn Machine, room: &mut usize) {
        let mut hosts = "*".to_owned();
        for line in machine.read(&file).unwrap_or_default().lines() {
            let Some((key, value)) = line.trim().split_once([' ', '\t', '=']) else { continue };
            let value = value.trim_start_matches([' ', '\t', '=']).replace('"', "");
            match (key.to_lowercase(), machine.home()) {
                (key, _) if key == "host" => hosts = value,
                (key, _) if key == "match" => hosts.clear(),
                (key, Some(home)) if key == "include" && *room > 0 => {
                    *room -= 1;
                    let path = value
                        .strip_prefix("~/")
                        .map_or_else(|| home.join(".ssh").join(&value), |it| home.join(it));
                    let pattern = path.file_name().unwrap_or_default().to_string_lossy();
                    let beside = path
                        .parent()
                        .and_then(|it| it.read_dir().ok())
                        .into_iter()
                        .flatten()
                        .flatten();
                    for entry in
                        beside.filter(|it| matches(&pattern, &it.file_name().to_string_lossy()))
                    {
                        self.add(entry.path(), machine, room);
                    }
                }
                (key, _) => self.0.push((hosts.clone(), key, value)),
            }
        }
    }

    /// `destination` is an alias or a host, perhaps after `user@`.
    pub fn host(&self, destination: &str) -> Option<Address> {
        let alias = destination
            .trim_start_matches("ssh://")
            .rsplit('@')
            .next()?
            .split([':', '/'])
            .next()?;
        let applies = |patterns: &str| {
            let fits = |negated| {
                patterns.split_whitespace().any(|it| {
                    it.starts_with('!') == negated && matches(it.trim_start_matches('!'), alias)
                })
            };
            fits(false) && !fits(true)
        };
        let name = self.0.iter().find(|(hosts, key, _)| key == "hostname" && applies(hosts));
        Address::new(
            ServerKind::Ssh,
            &name.map_or(alias.to_owned(), |(.., name)| name.replace("%h", alias)),
        )
    }

    /// The machine through which an alias is reached.
    pub fn jump(&self, alias: &str) -> Option<Address> {
        let (.., first) = self.0.iter().find(|(hosts, key, _)| {
            key == "proxyjump" && hosts.split_whitespace().any(|it| it == alias)
        })?;
        self.host(first.split(',').next()?)
    }

    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .flat_map(|(hosts, ..)| hosts.split_whitespace())
            .filter(|it| !it.contains(['*', '?', '!']))
    }

    pub fn tunnels(&self) -> impl Iterator<Item = Tunnel> {
        self.0.iter().filter(|(_, key, _)| key == "localforward").filter_map(|(hosts, _, value)| {
            let forward = Vec::from_iter(value.split_whitespace()).join(":");
            tunnel(&forward, self.host(hosts.split_whitespace().next()?)?)
        })
    }
}

/// From `[BIND:]PORT:HOST:PORT`.
pub fn tunnel(forward: &str, through: Address) -> Option<Tunnel> {
    let mut parts = forward.rsplit(':');
    let (far_port, host) = (parts.next()?.parse().ok()?, parts.next()?);
    let is_the_machine = Address::new(ServerKind::Ssh, host).is_none_or(|it| it.is_loopback());
    let to = (!is_the_machine).then(|| (host.to_owned(), far_port));
    Some(Tunnel { port: parts.next()?.parse().ok()?, to, through })
}
