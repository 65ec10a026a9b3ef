//! A dbt project's targets, as addresses.

use std::path::Path;

use hedgerow_clients::saved::ThisMachine;
use hedgerow_clients::{Field, Found};
use hedgerow_dbt::{DbtError, Options, Output, Overlay, Projects, Runs};
use hedgerow_model::{Address, HOLE, ServerKind};

use crate::sighting::{Sighting, Sign};
use crate::survey::{Laptop, dotenv_near};

/// The project under each of its targets.
pub fn runs(laptop: &Laptop, root: &Path) -> Result<Runs, DbtError> {
    let mut env = dotenv_near(root);
    env.extend(ThisMachine { home: laptop.machine.home.clone() }.variables());
    let (projects, options) = (
        Projects::default(),
        Options {
            env,
            cwd: root.to_owned(),
            home: laptop.machine.home.clone(),
            ..Options::default()
        },
    );
    // This gives the cause if there is no usable profile.
    projects.run(&projects.open(root, Overlay::new())?, &options)?;
    projects.runs(root, Overlay::new(), || options)
}

/// The schema in which a target builds. `None` if its server is not known, or is a file.
pub fn address(output: &Output) -> Option<Address> {
    let (kind, mut found) = (ServerKind::of_scheme(&output.adapter)?, Found::default());
    let database = output.database.as_ref().or(kind.has_no_schemas().then_some(&output.schema));
    for (field, value) in [
        (Field::Host, output.host.as_ref()),
        (Field::Port, output.port.as_ref()),
        (Field::Database, database),
    ] {
        value.inspect(|it| found.set(field, it));
    }
    let mut address = found.addresses(kind).into_iter().next()??;
    let has_schema = !kind.has_no_schemas()
        && (kind == ServerKind::Bigquery || !address.path.is_empty())
        && !output.schema.contains(HOLE);
    address.path.extend(has_schema.then(|| output.schema.to_lowercase()));
    Some(address)
}

pub(crate) fn sightings(laptop: &Laptop, root: &Path, runs: &Runs) -> Vec<Sighting> {
    let targets = runs.iter().filter_map(|run| Some((address(&run.output)?, &run.output)));
    let mut seen = Vec::from_iter(targets.map(|(address, output)| {
        let schema = output.schema.to_lowercase();
        let schemas = if address.path.last() == Some(&schema) && !address.kind.has_no_schemas() {
            vec![format!("{schema}_*"), schema]
        } else {
            Vec::new()
        };
        Sighting {
            schemas,
            ..Sighting::new(
                address,
                &format!("target `{}` of the dbt project {}", output.name, laptop.shown(root)),
                &output.name,
            )
        }
    }));
    // Beside a target for development, any other in the same database is production, whatever its name.
    let development = Vec::from_iter(
        seen.iter()
            .filter(|it| it.sign == Some(Sign::Development))
            .map(|it| (it.address.server(), it.database().cloned())),
    );
    for other in seen.iter_mut().filter(|it| {
        it.sign.is_none() && development.contains(&(it.address.server(), it.database().cloned()))
    }) {
        let says_development = Sign::of_place(&other.address)
            .or(other.database().and_then(|it| Sign::of_database(&other.address, it)))
            == Some(Sign::Development);
        other.sign = (!says_development).then_some(Sign::Production);
    }
    if let Some(run) = runs.first().filter(|it| it.output.adapter == "bigquery") {
        let projects = run.project.sources().filter_map(|it| {
            Address::new(ServerKind::Bigquery, &run.source_relation(it).database?)
        });
        seen.extend(projects.map(|it| {
            Sighting::new(it, &format!("a source of the dbt project {}", laptop.shown(root)), "")
        }));
    }
    seen
}

/// Beside them is whatever was left unread.
pub fn projects_in(folder: &Path) -> (Vec<std::path::PathBuf>, Vec<String>) {
    let (files, gaps) = crate::files::of(folder);
    let projects = files.iter().filter(|it| it.ends_with("dbt_project.yml"));
    (projects.filter_map(|it| Some(it.parent()?.to_owned())).collect(), gaps)
}
