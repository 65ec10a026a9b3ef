//! `hedgerow catalog import --from`

use hedgerow_catalog::{ImportSummary, Placement, Store};
use hedgerow_clients::Clients;
use hedgerow_discovery::Laptop;
use hedgerow_discovery::warehouse::Warehouse;
use hedgerow_disk::AtomicFile;
use hedgerow_model::{Address, DEVELOPMENT, PRODUCTION, ServerKind, Urn};
use hedgerow_workspace::{Settings, folder_of, resolve_links};
use itertools::Itertools;

use crate::commands::policy::with_source_line;
use crate::{Context, Failure, progress};

/// The summary, and how many columns may hold personal data.
pub(super) fn import(
    from: &str,
    source: Option<&str>,
    given: &Placement,
    settings: &Settings,
    context: &Context,
) -> Result<(ImportSummary, usize), Failure> {
    let (clients, laptop) = (
        settings.clients().map_err(with_source_line)?,
        Laptop::new(settings.user_home.as_deref().map(resolve_links)),
    );
    let warehouse = warehouse(from, &laptop, context)?;
    let (name, route, folder) = match &warehouse {
        Warehouse::File(path) => (
            laptop.shown(path),
            Vec::new(),
            folder_of(&clients, path).and_then(|(owner, _)| owner.client()),
        ),
        Warehouse::Server(address, _) => {
            let whole = address.with_usual_port();
            let route =
                [whole.clone()].into_iter().chain(laptop.followed(&whole, &[])).collect_vec();
            (Address { path: address.path.clone(), ..address.server() }.to_string(), route, None)
        }
    };
    let has_part = route.iter().any(|it| {
        clients.claims().any(|(owner, claim)| {
            owner.client().is_some()
                && (claim.at.covers(it) || Address { port: None, ..it.clone() }.covers(&claim.at))
        })
    });
    if !has_part && folder.is_none() && given.domain.is_none() {
        let what = if route.is_empty() { "its folder" } else { &name };
        return Err(Failure::new(format!(
            "{name} is no client's, so its tables could not be placed"
        ))
        .with_help(format!("First run `hedgerow claim` on {what}, or give --domain.")));
    }
    let tables =
        progress::with_count(|count| warehouse.tables(&mut |done| count("table", done as u64)))?;
    let place = |parts: &[String]| match folder {
        Some(client) => Some((
            given.domain.clone().unwrap_or(client.domain.clone()),
            given.environment.clone().unwrap_or(DEVELOPMENT.to_owned()),
        )),
        None => placed(&clients, &route, parts, given),
    };
    if tables.columns.keys().all(|parts| place(parts).is_none()) {
        return Err(Failure::new(format!("{name} shows this login no table of a client's")));
    }
    let mut store = Store::open(settings.home.catalog_path())?;
    let mut file = AtomicFile::private(&settings.home.catalog_path())?;
    let marked = tables.write(&mut file, place)?;
    let summary =
        store.import_generated(source.unwrap_or(&name), file.draft()?, &Placement::default())?;
    Ok((summary, marked))
}

/// A server that several clients use has each table placed by its own database and schema.
fn placed(
    clients: &Clients,
    route: &[Address],
    parts: &[String],
    given: &Placement,
) -> Option<(Urn, String)> {
    let skipped = usize::from(route.first().is_some_and(|it| it.kind == ServerKind::Bigquery));
    let path = parts.split_last()?.1.iter().skip(skipped).map(|it| it.to_lowercase()).collect_vec();
    if route.first().is_some_and(|it| !it.covers(&Address { path: path.clone(), ..it.clone() })) {
        return None;
    }
    let claimed =
        route.iter().find_map(|it| clients.claim_on(&Address { path: path.clone(), ..it.clone() }));
    let domain = claimed
        .and_then(|(owner, _)| Some(owner.client()?.domain.clone()))
        .or(given.domain.clone())?;
    Some((
        domain,
        given
            .environment
            .clone()
            .or(claimed.map(|(_, it)| it.environment.clone()))
            .unwrap_or(PRODUCTION.to_owned()),
    ))
}

fn warehouse(from: &str, laptop: &Laptop, context: &Context) -> Result<Warehouse, Failure> {
    let (file, saved) = (resolve_links(&context.dir.join(from)), || {
        laptop.saved.iter().filter(|it| it.address.kind.is_database())
    });
    if file.is_file() {
        return Ok(Warehouse::File(file));
    }
    let is_login = |reader: &str| ["psql", "mysql", "snow", "databricks"].contains(&reader);
    // A saved connection stands for its database, and not only for the schema that it starts in.
    let whole =
        |it: &Address| Address { path: Vec::from_iter(it.path.first().cloned()), ..it.clone() };
    let named = saved().filter(|it| it.name == from).collect_vec();
    let address = match named.iter().map(|it| whole(&it.address)).unique().collect_vec().as_slice()
    {
        _ if from.contains("://") => from.parse()?,
        [only] => only.clone(),
        [] => {
            return Err(Failure::new(
                "that is not an address, a saved connection or a database file",
            )
            .with_help("An address looks like postgres://db.acme.example/shop."));
        }
        several => {
            return Err(Failure::new(format!("{from} has several meanings"))
                .with_details(several.iter().map(ToString::to_string).collect())
                .with_help("Give the address that you mean."));
        }
    };
    let leads_there = |it: &Address| {
        laptop.followed(it, &[]).iter().chain([it]).any(|it| it.server() == address.server())
    };
    let logins = saved().filter(|it| is_login(it.reader) && leads_there(&it.address));
    let login =
        logins.min_by_key(|it| (it.name != from, it.address.path.first() != address.path.first()));
    Ok(Warehouse::Server(address.clone(), login.cloned()))
}
