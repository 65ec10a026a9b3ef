//! Local ports that lead elsewhere: those that a call opens, and those that a person already has.

use std::sync::Arc;

use hedgerow_clients::profiles::ssh;
use hedgerow_model::{Address, Connection, ServerKind, Tunnel};
use listeners::SocketState;

use super::View;
use crate::Walker;
use crate::base::{Arguments, Invocation, Text, listed, program_name};

pub(crate) const SSH_OPTIONS: &str = "-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W";
/// Their only job is to forward ports, to a far end that is not read.
const PROXIES: &str =
    "cloud-sql-proxy cloud_sql_proxy alloydb-auth-proxy cloudflared session-manager-plugin";
/// These forward a port when given one of those words.
const CAN_FORWARD: &str = "aws az gcloud tsh fly flyctl boundary";
const FORWARDING_WORDS: &str = "start-session tunnel start-iap-tunnel proxy connect";
/// Linux keeps this much of a process's name.
const NAME_LENGTH: usize = 15;

/// Notes the ports of a cloud proxy that the call starts. Any number in its arguments may be one.
pub(super) fn note_proxy(walker: &mut Walker<'_>, name: &str, call: &Invocation) {
    let forwards = listed(PROXIES, name)
        || listed(CAN_FORWARD, name) && call.args.iter().any(|it| listed(FORWARDING_WORDS, it));
    if !forwards || !walker.executes {
        return;
    }
    let numbers =
        call.args.iter().flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '-'));
    let mut ports =
        Vec::from_iter(numbers.filter_map(|it| it.parse().ok()).filter(|it| *it > 1_023));
    if ports.is_empty() && name.contains("proxy") {
        ports.extend(
            [ServerKind::Postgres, ServerKind::Mysql, ServerKind::Sqlserver]
                .iter()
                .filter_map(|it| it.usual_port()),
        );
    }
    walker.action.tunnels.extend(ports.into_iter().filter_map(|port| unread(port, name)));
}

fn unread(port: u16, program: &str) -> Option<Tunnel> {
    Some(Tunnel { port, to: None, through: Address::new(ServerKind::Https, program)? })
}

pub(super) fn through(address: &Address, tunnel: Tunnel) -> Connection {
    let far = tunnel.to.and_then(|(host, port)| {
        Some(Address {
            port: Some(port),
            path: address.path.clone(),
            ..Address::new(address.kind, &host)?
        })
    });
    let source =
        Some(format!("a tunnel from port {} through {}", tunnel.port, tunnel.through.place));
    let route = [address.clone()].into_iter().chain(far).chain([tunnel.through]).collect();
    Connection { route, folder: None, source }
}

impl Walker<'_> {
    /// Corrects a local connection by what listens on its port. That takes a look at every process,
    /// so it is done only before a change.
    pub(crate) fn by_listener(&mut self, connection: Arc<Connection>) -> Arc<Connection> {
        let [address @ Address { port: Some(port), .. }] = connection.route.as_slice() else {
            return connection;
        };
        if !address.is_loopback() || !self.executes {
            return connection;
        }
        if !self.listeners.contains_key(port) {
            let tunnel = self.open_tunnel(*port);
            self.listeners.insert(*port, tunnel);
        }
        let tunnel = self.listeners.get(port).cloned().flatten();
        tunnel.map_or(connection.clone(), |it| Arc::new(through(address, it)))
    }

    fn open_tunnel(&mut self, port: u16) -> Option<Tunnel> {
        let Ok(all) = listeners::get_all() else { return unread(port, "an-unknown-program") };
        let process = all
            .into_iter()
            .find(|it| it.socket.port() == port && it.state == SocketState::Listen)?
            .process;
        let name = program_name(&process.name);
        let known =
            ["ssh kubectl oc", PROXIES, CAN_FORWARD].into_iter().flat_map(|it| it.split(' '));
        let name =
            known.into_iter().find(|it| *it == name || it.get(..NAME_LENGTH) == Some(&name))?;
        // Only Linux shows another process's arguments so.
        let line =
            std::fs::read_to_string(format!("/proc/{}/cmdline", process.pid)).unwrap_or_default();
        let args = Arguments::parse(
            &Vec::from_iter(line.split('\0').skip(1).map(Text::from)),
            &format!("{SSH_OPTIONS} --context"),
        );
        let far_end = match (name, args.operands.first()) {
            ("ssh", Some(host)) => {
                let host = ssh::Config::read(
                    None,
                    &mut View { walker: self, call: &Invocation::default() },
                )
                .host(host);
                args.values("-L")
                    .filter_map(|it| ssh::tunnel(it, host.clone()?))
                    .find(|it| it.port == port)
            }
            _ => args
                .value("--context")
                .and_then(|it| Address::new(ServerKind::Kube, it))
                .map(|through| Tunnel { port, to: None, through }),
        };
        // Colima and Lima publish a container's port by an ssh whose title names their socket.
        let is_virtual_machine = line.contains("lima/");
        far_end.or_else(|| unread(port, name)).filter(|_| !is_virtual_machine)
    }
}
