//! Whether the catalog holds what the policy relies on.

use hedgerow_catalog::Catalog;
use hedgerow_clients::Client;
use hedgerow_model::Urn;
use hedgerow_model::text::counted;
use hedgerow_policy::{Policy, USUAL_TAGS};

use super::Report;

const UNREADABLE: &str = "Until this is mended every call that touches data asks. Check the catalog, and \
    that the token may read all of it.";

impl Report {
    pub(super) fn catalog(
        &mut self,
        catalog: &Catalog,
        policy: Option<&Policy>,
        own: Option<&Client>,
    ) {
        let Some(dataset_counts) = self.need("catalog", catalog.dataset_counts(), UNREADABLE)
        else {
            return;
        };
        let summary = format!("{}: {}", catalog.provider().into_str(), catalog.origin());
        if dataset_counts.datasets == 0 {
            self.fail(
                "catalog",
                format!("{summary}, with no datasets"),
                "Ingest or import your tables.",
            );
        } else {
            self.ok("catalog", summary);
        }
        let Some(policy) = policy else { return };
        // A client that is known by its connections needs no place in the catalog. One that has
        // a place under another name is found by the check of the clients.
        let is_needed =
            |domain: &&Urn| own.is_none_or(|it| it.domain != **domain || it.domain.id() != it.id);
        self.exist(
            "domains",
            catalog,
            &Vec::from_iter(policy.allowed_domains.iter().filter(is_needed).cloned()),
        );
        let added = policy.sensitive_tags.iter().filter(|it| !USUAL_TAGS.contains(&it.as_str()));
        self.exist("tags", catalog, &Vec::from_iter(added.cloned()));
        self.exist("terms", catalog, &policy.protected_terms);
        self.exist("critical", catalog, &policy.critical_downstream);
        if let Some(critical) = policy.critical_downstream.first()
            && self.need("lineage", catalog.reads_lineage(critical), UNREADABLE).is_some()
        {
            self.ok("lineage", "it can be read");
        }
        self.other_clients(catalog, policy);
        let corrects_environments = self.patterns(catalog, policy);
        if dataset_counts.datasets > 0 && dataset_counts.outside_prod == 0 && !corrects_environments
        {
            self.warn(
                "environments",
                "every dataset is PROD, which is only ingestion's default, so every change asks",
                "Set `env` in the ingestion recipes, or map names to DEV under `environments:` in the policy.",
            );
        } else if dataset_counts.datasets > 0 {
            self.ok("environments", "development can be told from production");
        }
    }

    fn exist(&mut self, name: &'static str, catalog: &Catalog, urns: &[Urn]) {
        let Some(missing) = self.need(name, catalog.missing(urns), UNREADABLE) else { return };
        for urn in &missing {
            let fix =
                "Copy the URN from DataHub into the policy, or create it there, or remove it.";
            self.fail(name, format!("the catalog has no {urn}"), fix);
        }
        if missing.is_empty() && !urns.is_empty() {
            self.ok(name, format!("{} in the policy, all in the catalog", urns.len()));
        }
    }

    /// Gives whether some pattern under `environments` may match. A pattern can be meant for tables
    /// that are not catalogued, so one that matches none is a warning.
    fn patterns(&mut self, catalog: &Catalog, policy: &Policy) -> bool {
        const NAME: &str = "patterns";
        let (patterns, mut matching, mut corrects) = (policy.name_patterns(), 0, false);
        for pattern in &patterns {
            let place =
                pattern.rule_id.map_or("`environments`".to_owned(), |id| format!("rule {id}"));
            let named = format!("the pattern `{}` in {place}", pattern.text());
            let found = catalog.has_dataset(&pattern.start(), &|urn| pattern.matches(urn));
            corrects |= pattern.rule_id.is_none() && found != Ok(false);
            match found {
                Ok(true) => matching += 1,
                Ok(false) => self.warn(
                    NAME,
                    format!("{named} matches no dataset in the catalog"),
                    "Correct it. It must match a whole name, as `hedgerow catalog show` prints it.",
                ),
                Err(cause) => self.warn(
                    NAME,
                    format!("{named} could not be checked: {cause}"),
                    "Try it on one table with `hedgerow evaluate --explain`.",
                ),
            }
        }
        if matching > 0 && matching == patterns.len() {
            self.ok(NAME, format!("{matching} in the policy, each matching a dataset"));
        }
        corrects
    }

    /// A token that is limited to one client's domain blinds the guard to every other client.
    fn other_clients(&mut self, catalog: &Catalog, policy: &Policy) {
        const NAME: &str = "visibility";
        let Some(domains) = self.need(NAME, catalog.domains(), UNREADABLE) else { return };
        let others: Vec<Urn> =
            domains.into_iter().filter(|it| !policy.allows(it)).map(|it| it.urn).collect();
        match self.need(NAME, catalog.shows_any_in(&others), UNREADABLE) {
            Some(true) => self.ok(NAME, format!("{} can be seen", counted(others.len(), "other domain"))),
            Some(false) => self.warn(
                NAME,
                "no dataset of another domain can be seen, so no other client's table can be recognised",
                "Use a token that may read the whole catalog. If this catalog holds one client, keep \
                 `unknown_reads: ask`.",
            ),
            None => {}
        }
    }
}
