//! kubectl's contexts, with the clusters and the users that they name.

use std::path::{Path, PathBuf};

use hedgerow_model::{Address, ServerKind};
use serde_json::{Map, Value, json};

use crate::Standing;
use crate::filter::{Filter, Outcome, read, unreadable};

/// kubectl starts these paths at the file that holds them.
const PATHS: [&str; 5] = [
    "/cluster/certificate-authority",
    "/user/client-certificate",
    "/user/client-key",
    "/user/tokenFile",
    "/user/exec/command",
];

pub(super) fn filter(filter: &mut Filter<'_>) -> Outcome {
    let files = match filter.variable("KUBECONFIG") {
        Some(list) => std::env::split_paths(list)
            .filter_map(|it| Some(filter.path(it.to_str().filter(|it| !it.is_empty())?)))
            .collect(),
        None => vec![filter.home.join(".kube/config")],
    };
    let (mut contexts, mut clusters, mut users, mut current, mut hidden) =
        (Vec::new(), Vec::new(), Vec::new(), None, Vec::new());
    for file in &files {
        let mut tree = yaml(file)?;
        current = current.or(tree.remove("current-context").filter(|it| it != ""));
        let mut list = |key| {
            tree.remove(key)
                .and_then(|it| it.as_array().cloned())
                .unwrap_or_default()
                .into_iter()
                .map(|it| with_whole_paths(it, file))
        };
        clusters.extend(list("clusters"));
        users.extend(list("users"));
        for context in list("contexts") {
            let name = context.get("name").and_then(Value::as_str).unwrap_or_default();
            let standing = match filter.standing_of(&[Address::new(ServerKind::Kube, name)]) {
                // Such as minikube.
                Standing::Unclaimed(at) if filter.laptop.followed(&at, &[]).is_empty() => {
                    Standing::Kept
                }
                standing => standing,
            };
            if filter.note(&format!("context `{name}`"), file, standing) {
                contexts.push(context);
            } else {
                hidden.push(context);
            }
        }
    }
    let is_named = |name: Option<&Value>, key| contexts.iter().any(|it| it.pointer(key) == name);
    clusters.retain(|it| is_named(it.get("name"), "/context/cluster"));
    users.retain(|it| is_named(it.get("name"), "/context/user"));
    let current = current.filter(|it| is_named(Some(it), "/name")).unwrap_or(json!(""));
    let reaching = users
        .iter()
        .filter_map(|it| it.get("name"))
        .filter(|name| hidden.iter().any(|it| it.pointer("/context/user") == Some(name)));
    filter.scope.exposed.extend(reaching.map(|it| {
        format!("kubectl's user {it}: this run needs it, and a hidden context has it too")
    }));
    if !hidden.is_empty() {
        // The hook finds the current context by its line.
        let view = format!(
            "apiVersion: v1\nkind: Config\ncurrent-context: {current}\ncontexts: {}\nclusters: {}\nusers: {}\n",
            json!(contexts),
            json!(clusters),
            json!(users)
        );
        filter.add_view(
            &["KUBECONFIG"],
            "kubeconfig",
            vec![(PathBuf::from("kubeconfig"), view.into_bytes())],
            files,
        );
    }
    Ok(())
}

fn with_whole_paths(mut entry: Value, file: &Path) -> Value {
    for key in PATHS {
        if let Some(Value::String(path)) = entry.pointer_mut(key)
            && !path.is_empty()
            && (path.contains('/') || !key.ends_with("command"))
        {
            *path = file.parent().unwrap_or(file).join(&path).to_string_lossy().into_owned();
        }
    }
    entry
}

fn yaml(file: &Path) -> Outcome<Map<String, Value>> {
    let tree: Option<_> =
        serde_saphyr::from_str(&read(file)?.unwrap_or_default()).map_err(unreadable(file))?;
    Ok(tree.unwrap_or_default())
}
