//! libpq's password file, in which one line may match several clients' databases.

use hedgerow_clients::{Field, Found};
use hedgerow_model::address::LOOPBACK;
use hedgerow_model::{Address, ServerKind};
use itertools::Itertools;

use crate::Standing;
use crate::filter::{Filter, Outcome, read};

pub(super) fn filter(filter: &mut Filter<'_>) -> Outcome {
    let file = filter.file("PGPASSFILE", ".pgpass");
    let (text, mut view, mut is_changed) = (read(&file)?.unwrap_or_default(), String::new(), false);
    for (number, line) in (1..).zip(text.lines()).filter(|(_, it)| !it.starts_with('#')) {
        // An IPv6 address has its colons escaped.
        let line = line.replace("\\:", "\0");
        let Some((host, port, database, login)) = line.splitn(4, ':').collect_tuple() else {
            continue;
        };
        let (lines, standing) =
            Line { filter, login }.narrowed([host, port, database].map(str::to_owned));
        let is_whole = lines == [line.clone()];
        is_changed |= !is_whole;
        filter.scope.exposed.extend((!is_whole && !lines.is_empty()).then(|| format!("The password of line {number} in {}: it is kept for some of the databases that its wildcards match", filter.laptop.shown(&file))));
        view.extend(lines.iter().map(|it| it.replace('\0', "\\:") + "\n"));
        filter.note(
            &format!("line {number}"),
            &file,
            if lines.is_empty() { standing } else { Standing::Kept },
        );
    }
    if is_changed {
        filter.add_view(
            &["PGPASSFILE"],
            "pgpass",
            vec![("pgpass".into(), view.into_bytes())],
            [file],
        );
    }
    Ok(())
}

/// A line's host, port and database, any of which may be `*`.
type Fields = [String; 3];

struct Line<'a> {
    filter: &'a Filter<'a>,
    /// Its user and its password.
    login: &'a str,
}

impl Line<'_> {
    /// A line stays whole if all that it matches is kept. Else it becomes one line for each kept server or database that it matches.
    fn narrowed(&self, whole: Fields) -> (Vec<String>, Standing) {
        let address = self.address(&whole);
        let standing = self.filter.standing_of(std::slice::from_ref(&address));
        let is_ours = standing == Standing::Kept && !address.is_some_and(|it| it.is_loopback());
        let kept = if !is_ours && self.is_hidden_by_name(&whole, &standing) {
            Vec::new()
        } else if self.is_kept(&whole) {
            vec![whole]
        } else {
            self.narrower(&whole).unique().filter(|it| self.is_kept(it)).collect()
        };
        let lines = kept.iter().map(|it| format!("{}:{}", it.join(":"), self.login)).collect();
        (lines, if standing == Standing::Kept { Standing::OtherClients } else { standing })
    }

    fn user(&self) -> &str {
        self.login.split(':').next().unwrap_or_default()
    }

    /// `None` for any host.
    fn address(&self, [host, port, database]: &Fields) -> Option<Address> {
        let mut found = Found::one(
            Field::Host,
            &if host.contains('\0') {
                format!("[{}]", host.replace('\0', ":"))
            } else {
                host.clone()
            },
        );
        found.set_all(
            [("port", port.as_str()), ("user", self.user())]
                .into_iter()
                .filter(|(_, it)| *it != "*"),
        );
        let server = found
            .addresses(ServerKind::Postgres)
            .into_iter()
            .next()
            .flatten()
            .filter(|_| host != "*")?;
        Some(Address {
            port: server.port.filter(|_| port != "*"),
            path: Vec::from_iter((database != "*").then(|| database.to_lowercase())),
            ..server
        })
    }

    fn claims(&self) -> impl Iterator<Item = &Address> {
        let all = self
            .filter
            .rule
            .clients
            .claims()
            .map(|(_, it)| it)
            .chain(&self.filter.rule.connections);
        all.map(|it| &it.at).filter(|it| it.kind == ServerKind::Postgres)
    }

    fn saved(&self) -> impl Iterator<Item = &Address> {
        self.filter
            .laptop
            .saved
            .iter()
            .map(|it| &it.address)
            .filter(|it| it.kind == ServerKind::Postgres)
    }

    fn is_kept(&self, fields: &Fields) -> bool {
        let Some(whole) = self.address(fields) else { return false };
        let is_kept = |it: &Address| self.filter.standing(it) == Standing::Kept;
        let tunnels = self.saved().filter(|it| it.is_loopback() && !is_kept(it));
        let mut within = self
            .claims()
            .chain(tunnels)
            .filter(|it| whole.covers(&Address { port: it.port.or(whole.port), ..(*it).clone() }));
        if whole.path.is_empty() {
            is_kept(&whole)
                && within
                    .filter(|it| (it.path.len() < 2 || it.is_loopback()) && **it != whole)
                    .all(is_kept)
        } else {
            // A login is to a database, so one schema for development is enough to need it.
            is_kept(&whole) || within.any(is_kept)
        }
    }

    /// The line with its wildcards filled in from each server that is known.
    fn narrower(&self, whole: &Fields) -> impl Iterator<Item = Fields> {
        let local = [None, ServerKind::Postgres.usual_port()].map(|port| Address {
            kind: ServerKind::Postgres,
            place: LOOPBACK.to_owned(),
            port,
            path: Vec::new(),
        });
        let known = self.claims().chain(self.saved()).cloned().chain(local).flat_map(|at| {
            let hosts = if at.is_loopback() {
                vec![LOOPBACK.to_owned(), "127.0.0.1".to_owned()]
            } else {
                vec![at.place.clone()]
            };
            hosts.into_iter().map(move |host| {
                [Some(host), at.port.map(|it| it.to_string()), at.path.first().cloned()]
            })
        });
        known.filter_map(move |parts| {
            let mut fields = whole.clone();
            for (field, part) in fields.iter_mut().zip(parts) {
                if let Some(part) = part.filter(|it| field == "*" && !it.contains('*')) {
                    *field = part;
                }
            }
            (fields != *whole).then_some(fields)
        })
    }

    /// Where the line's server does not settle whose it is, its user or its database may.
    fn is_hidden_by_name(&self, [host, _, database]: &Fields, standing: &Standing) -> bool {
        let (filter, database) = (self.filter, database.to_lowercase());
        let holders =
            self.claims().chain(self.saved()).filter(|it| it.path.first() == Some(&database));
        let databases = Vec::from_iter(holders.map(|it| filter.standing(it)));
        *standing == Standing::Production
            && database != "*"
            && filter.users.get(self.user()) == Some(&false)
            || filter.is_named_after_another(self.user())
            || filter.is_named_after_another(&database)
            || host == "*" && !databases.is_empty() && !databases.contains(&Standing::Kept)
    }
}
