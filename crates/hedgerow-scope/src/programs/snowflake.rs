//! The folder that `snow` and Snowflake's drivers share. Their tokens are cached elsewhere.

use std::path::PathBuf;

use hedgerow_clients::{Field, Found};
use hedgerow_model::ServerKind;

use crate::filter::{Filter, Outcome, read, unreadable};

pub(super) fn filter(filter: &mut Filter<'_>) -> Outcome {
    let usual = [
        filter.file("SNOWFLAKE_HOME", ".snowflake"),
        filter.file("XDG_CONFIG_HOME", ".config").join("snowflake"),
        hedgerow_clients::places::usual(&filter.home, ".config/snowflake"),
    ];
    let Some(folder) = usual.into_iter().find(|it| it.is_dir()) else { return Ok(()) };
    let (mut files, mut originals) = (Vec::new(), Vec::new());
    for name in ["connections.toml", "config.toml"] {
        let file = folder.join(name);
        let Some(text) = read(&file)? else { continue };
        let mut tree: toml::Table = toml::from_str(&text).map_err(unreadable(&file))?;
        let connections = if name == "config.toml" {
            tree.get_mut("connections").and_then(toml::Value::as_table_mut)
        } else {
            Some(&mut tree)
        };
        connections.into_iter().for_each(|all| {
            all.retain(|name, settings| {
                let Some(settings) =
                    serde_json::to_value(settings).ok().filter(serde_json::Value::is_object)
                else {
                    return true;
                };
                let mut found = Found::one(
                    Field::Host,
                    filter
                        .variable(&format!("SNOWFLAKE_CONNECTIONS_{}_ACCOUNT", name.to_uppercase()))
                        .unwrap_or_default(),
                );
                found.fill(Found::of_object(&settings));
                let standing =
                    filter.standing_of(&[found.addresses(ServerKind::Snowflake).pop().flatten()]);
                let is_kept = filter.note(&format!("connection `{name}`"), &file, standing);
                for (key, value) in settings.as_object().into_iter().flatten() {
                    filter.note_setting(key, value.as_str().unwrap_or_default(), is_kept);
                }
                if !is_kept {
                    filter
                        .hidden_names
                        .push(("SNOWFLAKE_DEFAULT_CONNECTION_NAME", name.to_owned()));
                    let prefix = format!("SNOWFLAKE_CONNECTIONS_{}_", name.to_uppercase());
                    let is_its = |it: &&String| {
                        it.strip_prefix(&prefix)
                            .is_some_and(|key| key.starts_with("PRIVATE_KEY") || !key.contains('_'))
                    };
                    filter.used.extend(
                        filter.variables.keys().filter(is_its).map(|it| (it.clone(), false)),
                    );
                    originals.push(file.clone());
                }
                is_kept
            })
        });
        files.push((PathBuf::from("snowflake").join(name), tree.to_string().into_bytes()));
    }
    if !originals.is_empty() {
        filter.add_view(&["SNOWFLAKE_HOME"], "snowflake", files, originals);
    }
    Ok(())
}
