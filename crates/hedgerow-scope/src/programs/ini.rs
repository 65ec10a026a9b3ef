//! The programs whose logins are the sections of an INI file.

use std::path::{Path, PathBuf};

use hedgerow_clients::Found;
use hedgerow_clients::profiles::entries;
use hedgerow_model::{Address, ServerKind};

use crate::Standing;
use crate::filter::{Filter, Outcome, read};

/// Each section's name and its lines. Comments are dropped, because they often hold an old password.
fn sections(text: &str) -> Vec<(&str, String)> {
    let mut all = vec![("", String::new())];
    for line in text.lines().filter(|it| !it.trim_start().starts_with(['#', ';'])) {
        all.extend(
            line.trim()
                .strip_prefix('[')
                .and_then(|it| it.split_once(']'))
                .map(|(name, _)| (name.trim(), String::new())),
        );
        all.last_mut().into_iter().for_each(|(_, text)| text.extend([line, "\n"]));
    }
    all
}

fn has_old_secret(text: &str) -> bool {
    let lower = text.to_lowercase();
    lower.lines().any(|it| {
        it.trim_start().starts_with(['#', ';'])
            && it.contains('=')
            && ["pass", "secret", "token"].iter().any(|word| it.contains(word))
    })
}

fn standing(filter: &Filter<'_>, kind: ServerKind, text: &str) -> Standing {
    let mut found = Found::default();
    found.set_all(entries(text).map(|(_, key, value)| (key, value)));
    let addresses = found.addresses(kind);
    // Only libpq has a default server.
    if addresses.is_empty() && kind != ServerKind::Postgres && entries(text).next().is_some() {
        Standing::Unreadable
    } else {
        filter.standing_of(&addresses)
    }
}

/// What is kept of a file, if that is not all of it. `chosen_by` are the variables that name a section.
fn kept(
    filter: &mut Filter<'_>,
    file: &Path,
    (noun, kind): (&str, ServerKind),
    chosen_by: &'static str,
) -> Outcome<Option<Vec<u8>>> {
    let (text, mut view) = (read(file)?.unwrap_or_default(), String::new());
    let mut is_changed = has_old_secret(&text);
    for (name, lines) in sections(&text) {
        let standing = standing(filter, kind, &lines);
        if ["", "__settings__"].contains(&name)
            || filter.note(&format!("{noun} `{name}`"), file, standing)
        {
            entries(&lines).for_each(|(_, key, value)| filter.note_setting(key, value, true));
            view += &lines;
        } else {
            entries(&lines).for_each(|(_, key, value)| filter.note_setting(key, value, false));
            is_changed = true;
            filter.hidden_names.push((chosen_by, name.to_owned()));
        }
    }
    Ok(is_changed.then(|| view.into_bytes()))
}

pub(super) fn services(filter: &mut Filter<'_>) -> Outcome {
    let system = filter
        .variable("PGSYSCONFDIR")
        .map_or("/etc/postgresql-common".into(), |it| filter.path(it))
        .join("pg_service.conf");
    let files: [(&[&str], _, _, _); 2] = [
        (
            &["PGSERVICEFILE"],
            "pg_service.conf",
            "pg_service.conf",
            filter.file("PGSERVICEFILE", ".pg_service.conf"),
        ),
        (&["PGSYSCONFDIR"], "postgresql", "postgresql/pg_service.conf", system),
    ];
    for (variables, target, name, file) in files {
        if let Some(view) = kept(filter, &file, ("service", ServerKind::Postgres), "PGSERVICE")? {
            filter.add_view(variables, target, vec![(name.into(), view)], [file]);
        }
    }
    Ok(())
}

/// Its tokens are cached in another file, so they are still refreshed.
pub(super) fn databricks(filter: &mut Filter<'_>) -> Outcome {
    let file = filter.file("DATABRICKS_CONFIG_FILE", ".databrickscfg");
    if let Some(view) =
        kept(filter, &file, ("profile", ServerKind::Databricks), "DATABRICKS_CONFIG_PROFILE")?
    {
        filter.add_view(
            &["DATABRICKS_CONFIG_FILE"],
            "databrickscfg",
            vec![("databrickscfg".into(), view)],
            [file],
        );
    }
    Ok(())
}

/// The file is one login. An empty view keeps the program from falling back on it.
pub(super) fn trino(filter: &mut Filter<'_>) -> Outcome {
    let files = [
        filter.file("TRINO_CONFIG", ".trino_config"),
        filter.file("XDG_CONFIG_HOME", ".config").join("trino/config"),
    ];
    let Some(file) = files.into_iter().find(|it| it.exists()) else { return Ok(()) };
    let standing = standing(filter, ServerKind::Trino, &read(&file)?.unwrap_or_default());
    if !filter.note("the server", &file, standing) {
        filter.add_view(
            &["TRINO_CONFIG"],
            "trino_config",
            vec![("trino_config".into(), Vec::new())],
            [file],
        );
    }
    Ok(())
}

/// A kept profile takes along the profile and the sign-on session that it logs in through.
pub(super) fn aws(filter: &mut Filter<'_>) -> Outcome {
    let files = [
        filter.file("AWS_CONFIG_FILE", ".aws/config"),
        filter.file("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
    ];
    let texts = [read(&files[0])?.unwrap_or_default(), read(&files[1])?.unwrap_or_default()];
    let both = texts.each_ref().map(|it| sections(it));
    let plain = |name: &str| {
        name.strip_prefix("profile ").unwrap_or(name).trim().trim_matches(['"', '\'']).to_owned()
    };
    let is_profile = |name: &str| {
        !name.is_empty()
            && name != "plugins"
            && !name.starts_with("sso-session ")
            && !name.starts_with("services ")
    };
    let standing = |filter: &Filter<'_>, name: &str| {
        filter.standing_of(&[Address::new(ServerKind::Aws, name)])
    };
    let all = || both.iter().flatten();
    // A default profile that holds only preferences, such as a region, is no login.
    let is_login = |name: &str| {
        name != "default"
            || all().filter(|(it, _)| plain(it) == name).flat_map(|(_, it)| entries(it)).any(
                |(_, key, _)| {
                    ["key", "sso", "role", "credential", "login"]
                        .iter()
                        .any(|it| key.to_lowercase().contains(it))
                },
            )
    };
    let mut needed =
        Vec::from_iter(all().map(|(name, _)| plain(name)).filter(|it| {
            is_profile(it) && (!is_login(it) || standing(filter, it) == Standing::Kept)
        }));
    let mut next = 0;
    while let Some(name) = needed.get(next).cloned() {
        next += 1;
        for (_, key, value) in
            all().filter(|(it, _)| plain(it) == name).flat_map(|(_, lines)| entries(lines))
        {
            let other = match key {
                "source_profile" => value.to_owned(),
                "sso_session" => format!("sso-session {value}"),
                "services" => format!("services {value}"),
                _ => continue,
            };
            if !needed.contains(&other) {
                filter.scope.exposed.extend((key == "source_profile").then(|| {
                    format!("AWS's profile `{other}`: the kept profile `{name}` logs in through it")
                }));
                needed.push(other);
            }
        }
    }
    let targets: [(&[&str], &str); 2] = [
        (&["AWS_CONFIG_FILE"], "aws/config"),
        (&["AWS_SHARED_CREDENTIALS_FILE"], "aws/credentials"),
    ];
    for (((file, text), sections), (variables, target)) in
        files.into_iter().zip(&texts).zip(&both).zip(targets)
    {
        let is_kept = |name: &str| ["", "plugins"].contains(&name) || needed.contains(&plain(name));
        for (name, _) in
            sections.iter().filter(|(name, _)| is_profile(name) && is_login(&plain(name)))
        {
            let standing =
                if is_kept(name) { Standing::Kept } else { standing(filter, &plain(name)) };
            if !filter.note(&format!("profile `{}`", plain(name)), &file, standing) {
                filter.hidden_names.push(("AWS_PROFILE AWS_DEFAULT_PROFILE", plain(name)));
            }
        }
        if has_old_secret(text) || !sections.iter().all(|(name, _)| is_kept(name)) {
            let view = String::from_iter(
                sections.iter().filter(|(name, _)| is_kept(name)).map(|(_, lines)| lines.as_str()),
            );
            filter.add_view(
                variables,
                target,
                vec![(PathBuf::from(target), view.into_bytes())],
                [file],
            );
        }
    }
    Ok(())
}
