//! Object stores. `table` lists their programs, and this module reads addresses and transfers.

mod table;
mod web;

use hedgerow_model::{Confidence, Intent, Namespace, ObjectPath, Target};
use hedgerow_sql::object_path;

use crate::base::{Change, HOLE, Text};
use crate::programs::bulk::Job;

pub(crate) use self::table::TOOLS;
pub(crate) use self::web::fetch;

/// How a program tells a remote address from a local path, besides by a URL.
#[derive(Clone, Copy)]
pub(crate) enum Addressing {
    Url,
    /// `remote:bucket/key`.
    Remote,
    /// `alias/bucket/key`.
    Alias,
    /// `dbfs:/Volumes/catalog/schema/…` and `dbfs:/mnt/bucket/key`.
    Dbfs,
    /// A plain path is on the cluster.
    Hadoop,
}

/// Options with which a sync removes from its target what its source lacks.
const PRUNING: &str = "--delete --delete-removed --delete-unmatched-destination-objects \
                       --delete-destination --remove -d";

impl Job<'_, '_> {
    /// None for a local path. An alias may lead to any kind of storage, so what follows one counts
    /// only if the catalog has it.
    fn locate(&self, address: &str) -> Option<(Target, Confidence)> {
        if let Some(mut path) = object_path(address) {
            let account = self
                .args
                .value("--account-name")
                .filter(|it| self.tool.names == "az" && !it.has_hole());
            path.account = path.account.or(account.map(|it| it.to_lowercase()));
            return Some((known_bucket(path), Confidence::High));
        }
        let (platform, rest) = match self.tool.addressing {
            Addressing::Url => return None,
            Addressing::Remote => {
                ("s3", address.rsplit_once(':').filter(|(remote, _)| !remote.contains('/'))?.1)
            }
            Addressing::Alias => {
                let (alias, rest) = address.split_once('/')?;
                let is_local = alias.is_empty() || self.walker.exists(&self.walker.path(alias));
                ("s3", Some(rest).filter(|_| !is_local)?)
            }
            Addressing::Dbfs => {
                let rest = address.strip_prefix("dbfs:")?.trim_start_matches('/');
                if let Some(volume) = rest.to_lowercase().strip_prefix("volumes/") {
                    let mut names = volume.split('/').filter(|it| !it.is_empty()).map(Into::into);
                    let namespace = Namespace { database: names.next(), schema: names.next() };
                    return Some((Target::Namespace(namespace), Confidence::High));
                }
                ("s3", rest.trim_start_matches("mnt/"))
            }
            Addressing::Hadoop => match address.split_once("://") {
                Some((_, rest)) => ("hdfs", rest.split_once('/')?.1),
                None => ("hdfs", address.strip_prefix('/')?),
            },
        };
        let path = object_path(&format!("s3://{rest}"))?;
        Some((known_bucket(ObjectPath { platform: platform.into(), ..path }), Confidence::Low))
    }

    /// False for a local path.
    fn remote(&mut self, address: &Text, intent: Intent) -> bool {
        let Some((target, confidence)) = self.locate(address) else { return false };
        self.record(target, intent, confidence, address);
        true
    }

    /// An address that can only be remote.
    pub(crate) fn path(&mut self, address: &Text, intent: Intent) {
        if !self.remote(address, intent) && address.starts_with(HOLE) {
            self.record(Target::Unknown, intent, Confidence::High, address);
        }
    }

    pub(crate) fn keyed(&mut self, bucket: &str, key: &str, intent: Intent) {
        let Some(bucket) = self.args.value(bucket) else { return };
        let mut address =
            Text::join([Some(bucket), self.args.value(key)].into_iter().flatten(), "/");
        if !address.contains("://") {
            let scheme = if self.tool.names == "az" { "az://" } else { "s3://" };
            address = address.part(address.trim_start_matches('/')).between(scheme, "");
        }
        self.path(&address, intent);
    }

    /// Every operand but the last is a source.
    fn transfer(&mut self, on_source: Intent, on_target: Intent) {
        let mut sources = self.args.operands.clone();
        // With one operand, `get` saves it here.
        let target = sources.pop_if(|_| self.args.operands.len() > 1).unwrap_or_else(|| ".".into());
        let uploads = self.remote(&target, on_target);
        for source in sources.iter().flat_map(|source| self.narrowed(source)).collect::<Vec<_>>() {
            let is_remote = self.remote(&source, Intent::Read);
            if is_remote && on_source.changes() {
                self.remote(&source, on_source);
            } else if on_source.changes() && !self.is_dry_run() {
                self.walker.change(&self.walker.path(&source), Change::Remove);
            }
            if !is_remote && !uploads {
                // One of the two is remote, if only by a value that is not known.
                self.path(&source, on_source);
                self.path(&target, on_target);
            }
            if !uploads {
                self.download(&source, &target, on_target);
            }
        }
    }

    /// `--exclude '*' --include 'a/*'` copies only from `a`.
    fn narrowed(&self, source: &Text) -> Vec<Text> {
        let included = self.values("--include");
        let only_those = self.args.values("--exclude").any(|pattern| pattern.as_str() == "*")
            && !included.is_empty()
            && included.iter().all(|pattern| !pattern.starts_with('*'));
        if !only_those {
            return vec![source.clone()];
        }
        let folder = source.part(source.trim_end_matches('/'));
        included.iter().map(|pattern| Text::join([&folder, pattern], "/")).collect()
    }

    fn download(&mut self, source: &str, target: &str, intent: Intent) {
        let folder = self.walker.path(target);
        if intent == Intent::Destructive && !self.is_dry_run() {
            self.walker.check_removal(&folder);
        }
        let name = source.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or(HOLE);
        if target.ends_with('/') || folder.is_dir() {
            self.save(&format!("{target}/{name}"));
        } else {
            self.save(target);
        }
    }

    fn sync(&mut self) {
        let prunes = crate::programs::grammar::is_set(&self.args, PRUNING);
        self.transfer(Intent::Read, if prunes { Intent::Destructive } else { Intent::Write });
    }
}

fn known_bucket(path: ObjectPath) -> Target {
    let is_known = path.segments.first().is_some_and(|bucket| bucket != "*");
    if is_known { Target::Path(path) } else { Target::Unknown }
}
