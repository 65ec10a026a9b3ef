//! psql, pg_dump, psycopg and everything else that uses libpq.

use std::path::Path;

use hedgerow_model::ServerKind;

use super::section;
use crate::Field::{Database, Host, HostAddress, Port, Profile, User};
use crate::locator::Layer::{Saved, Variables};
use crate::{Found, Locator, Machine};

pub const LIBPQ: Locator = Locator {
    kind: ServerKind::Postgres,
    options: &[("-h --host", Host), ("-p --port", Port), ("-U --username", User)],
    layers: &[
        Variables(&[("PGSERVICE", Profile)]),
        Saved(service),
        Variables(&[
            ("PGHOST", Host),
            ("PGHOSTADDR", HostAddress),
            ("PGPORT", Port),
            ("PGDATABASE", Database),
            ("PGUSER", User),
        ]),
    ],
};

fn service(found: &Found, machine: &mut dyn Machine) -> Option<Found> {
    let name = found.get(Profile)?;
    let system = machine.variable("PGSYSCONFDIR").map(|it| Path::new(&it).join("pg_service.conf"));
    let mut files = machine.file("PGSERVICEFILE", ".pg_service.conf").into_iter().chain(system);
    let saved = files.find_map(|file| {
        let saved = section(&machine.read(&file)?, name)?;
        Some(saved.from(&format!("service `{name}` in {}", machine.shown(&file))))
    });
    Some(saved.unwrap_or_else(Found::hidden))
}
