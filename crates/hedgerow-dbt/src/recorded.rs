//! What dbt itself worked out, for the nodes whose code cannot be rendered here in full.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::manifest::{self, Manifest};
use crate::yaml::text;
use crate::{HOLE, PROJECT_FILE, Relation, Run};

/// A node's table, and the tables that it reads.
pub struct Recorded {
    pub relation: Relation,
    pub parents: Vec<Relation>,
}

impl Run {
    /// By node index. None unless `manifest.json` is newer than every file of the project, and
    /// agrees with this run on each table that can be worked out, which shows that it is for the
    /// same target.
    pub fn recorded(self: &Arc<Self>) -> Option<HashMap<usize, Recorded>> {
        let project = &self.project;
        let path = project.artifact("manifest.json");
        let changed = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let (written, settings) = (changed(&path)?, project.root().join(PROJECT_FILE));
        let mut files = project.listing().iter().map(|(_, path)| path).chain([&settings]);
        let is_current = project.files.overlay.is_empty()
            && self.options.vars.is_empty()
            && files.all(|file| changed(file).is_some_and(|at| at <= written));
        let json = is_current.then(|| project.files.read(&path))?.ok()?;
        let manifest = Manifest::parse(&json).ok()?;
        let (mut found, mut agrees) = (HashMap::new(), false);
        for entry in manifest.nodes.values().filter(|entry| entry.version.is_none()) {
            let used = crate::Use::Ref {
                package: Some(entry.package_name.clone()),
                name: entry.name.clone(),
                version: None,
            };
            let Some((relation, index)) = relation(entry).zip(self.referent(&used)) else {
                continue;
            };
            let ours = &self.node(index)?.1.relation;
            let same = |a: &str, b: &str| a.contains(HOLE) || a.eq_ignore_ascii_case(b);
            let databases = ours.database.as_ref().zip(relation.database.as_ref());
            if !same(&ours.schema, &relation.schema) || databases.is_some_and(|(a, b)| !same(a, b))
            {
                return None;
            }
            agrees |=
                !ours.schema.contains(HOLE) && databases.is_none_or(|(a, _)| !a.contains(HOLE));
            let parents = entry.depends_on.nodes.iter().filter_map(|id| manifest.node(id));
            let parents = parents.filter_map(self::relation).collect();
            found.insert(index, Recorded { relation, parents });
        }
        agrees.then_some(found)
    }
}

impl crate::Project {
    /// The flags of the last command, as `dbt retry` would repeat them.
    pub fn last_arguments(&self) -> Option<serde_json::Value> {
        let json = self.files.read(&self.artifact("run_results.json")).ok()?;
        Some(serde_json::from_str::<serde_json::Value>(&json).ok()?.get_mut("args")?.take())
    }

    fn artifact(&self, name: &str) -> std::path::PathBuf {
        self.root().join(text(self.settings(), "target-path").unwrap_or("target")).join(name)
    }
}

fn relation(node: &manifest::Node) -> Option<Relation> {
    let mut parts = node.relation()?.into_iter().rev().map(str::to_owned);
    Some(Relation { name: parts.next()?, schema: parts.next()?, database: parts.next() })
}
