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
        let (lines, standing) = narrowed(filter, [host, port, database], login);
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

/// A line stays whole if all that it matches is kept. Else it becomes one line for each kept server or database that it matches.
fn narrowed(filter: &Filter<'_>, given: [&str; 3], login: &str) -> (Vec<String>, Standing) {
    let address = |[host, port, database]: &[String; 3]| {
        let mut found = Found::one(
            Field::Host,
            &if host.contains('\0') {
                format!("[{}]", host.replace('\0', ":"))
            } else {
                host.clone()
            },
        );
        found.set_all(
            [("port", port.as_str()), ("user", login.split(':').next().unwrap_or_default())]
                .into_iter()
                .filter(|(_, it)| *it != "*"),
        );
        let server = found.addresses(ServerKind::Postgres).into_iter().next().flatten()?;
        Some(Address {
            port: server.port.filter(|_| port != "*"),
            path: Vec::from_iter((database != "*").then(|| database.to_lowercase())),
            ..server
        })
    };
    let claims = || {
        filter
            .rule
            .clients
            .claims()
            .map(|(_, it)| it)
            .chain(&filter.rule.connections)
            .map(|it| &it.at)
            .filter(|it| it.kind == ServerKind::Postgres)
    };
    let saved = || {
        filter
            .laptop
            .saved
            .iter()
            .map(|it| &it.address)
            .filter(|it| it.kind == ServerKind::Postgres)
    };
    let tunnels = || saved().filter(|it| it.is_loopback() && filter.standing(it) != Standing::Kept);
    let is_kept = |fields: &[String; 3]| {
        address(fields).filter(|_| fields[0] != "*").is_some_and(|whole| {
            let within = || {
                claims().chain(tunnels()).filter(|it| {
                    whole.covers(&Address { port: it.port.or(whole.port), ..(*it).clone() })
                })
            };
            let is_kept = |it: &Address| filter.standing(it) == Standing::Kept;
            if whole.path.is_empty() {
                is_kept(&whole)
                    && within()
                        .filter(|it| (it.path.len() < 2 || it.is_loopback()) && **it != whole)
                        .all(is_kept)
            } else {
                // A login is to a database, so one schema for development is enough to need it.
                is_kept(&whole) || within().any(is_kept)
            }
        })
    };
    let whole = given.map(str::to_owned);
    let standing = filter.standing_of(&[address(&whole).filter(|_| whole[0] != "*")]);
    let local = [None, ServerKind::Postgres.usual_port()].map(|port| Address {
        kind: ServerKind::Postgres,
        place: LOOPBACK.to_owned(),
        port,
        path: Vec::new(),
    });
    let narrower = claims()
        .chain(saved())
        .chain(&local)
        .flat_map(|at| {
            let hosts = if at.is_loopback() {
                vec![LOOPBACK, "127.0.0.1"]
            } else {
                vec![at.place.as_str()]
            };
            hosts.into_iter().map(move |host| {
                [Some(host.to_owned()), at.port.map(|it| it.to_string()), at.path.first().cloned()]
            })
        })
        .filter_map(|parts| {
            let mut fields = whole.clone();
            for (field, part) in fields.iter_mut().zip(parts) {
                if let Some(part) = part.filter(|it| field == "*" && !it.contains('*')) {
                    *field = part;
                }
            }
            (fields != whole).then_some(fields)
        });
    // Where the line's server does not settle whose it is, its user or its database may.
    let (user, database) = (login.split(':').next().unwrap_or_default(), given[2].to_lowercase());
    let is_namesake =
        |name: &str| {
            filter.rule.clients.clients.iter().any(|it| {
                it != filter.rule.client && hedgerow_discovery::is_named_after(name, &it.id)
            })
        };
    let databases = Vec::from_iter(
        claims()
            .chain(saved())
            .filter(|it| it.path.first() == Some(&database))
            .map(|it| filter.standing(it)),
    );
    let is_hidden = standing == Standing::Production
        && database != "*"
        && filter.users.get(user) == Some(&false)
        || is_namesake(user)
        || is_namesake(&database)
        || given[0] == "*" && !databases.is_empty() && !databases.contains(&Standing::Kept);
    let is_ours = standing == Standing::Kept && !address(&whole).is_some_and(|it| it.is_loopback());
    let kept = if is_hidden && !is_ours {
        Vec::new()
    } else if is_kept(&whole) {
        vec![whole.clone()]
    } else {
        narrower.unique().filter(is_kept).collect()
    };
    (
        kept.iter().map(|it| format!("{}:{login}", it.join(":"))).collect(),
        if standing == Standing::Kept { Standing::OtherClients } else { standing },
    )
}
