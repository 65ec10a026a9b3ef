//! `hedgerow catalog show`

use hedgerow_catalog::Catalog;
use hedgerow_model::{Asset, Basis, Column, Lookup};
use hedgerow_policy::Policy;
use hedgerow_workspace::Settings;
use serde::Serialize;

use crate::output::{self, Output};
use crate::verdict::describe_inferred;
use crate::{CommandResult, Context, Failure, progress};

/// Show one asset's facts, as the guard sees them
///
/// It asks the catalog that applies here. Inside a workspace it also says whether the asset is
/// within the boundary, and which columns the policy counts as sensitive.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hedgerow catalog show northstar.marketing_leads
  hedgerow catalog show 'urn:li:dashboard:(looker,northstar_revenue)' --json")]
pub(super) struct Args {
    /// A table's name as SQL would spell it, or a URN
    name: String,
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    asset: &'a Asset,
    provider: &'static str,
    origin: String,
    in_boundary: Option<bool>,
    sensitive_columns: Option<Vec<String>>,
}

impl Args {
    pub(super) fn run(self, settings: &Settings, context: &mut Context) -> CommandResult {
        let workspace = context.workspace();
        let catalog = settings.catalog(workspace.as_ref());
        progress::refresh(&catalog)?;
        let policy: Option<Policy> = workspace.and_then(|workspace| {
            let warn = |error: &_| output::warn(&format!("the policy was not applied: {error}"));
            workspace.policy().inspect_err(warn).ok()
        });
        let asset = self.only_asset(&catalog, policy.as_ref())?;
        let shown = Shown {
            asset: &asset,
            provider: catalog.provider().into_str(),
            origin: catalog.origin(),
            in_boundary: policy.as_ref().and_then(|policy| policy.boundary(&asset)),
            sensitive_columns: policy.map(|policy| policy.sensitive_columns(&asset)),
        };
        context.show(&shown, |out| shown.print(out))
    }

    fn only_asset(&self, catalog: &Catalog, policy: Option<&Policy>) -> Result<Asset, Failure> {
        let name = &self.name;
        match catalog.show(name) {
            Lookup::Found(asset) => Ok(asset),
            Lookup::Absent => {
                let inferred = catalog.infer(name)?;
                let mut probable =
                    Vec::from_iter(inferred.iter().map(|it| describe_inferred(it, policy)));
                probable.dedup();
                Err(Failure::new(format!("the catalog has nothing named `{name}`"))
                    .with_details(probable))
            }
            Lookup::Ambiguous(several) => {
                let candidates =
                    several.iter().map(|one| format!("{} in {}", one.urn, domains(one)));
                Err(Failure::new(format!("`{name}` could be any of these"))
                    .with_details(candidates.collect())
                    .with_help(
                        "Give a longer name or a URN. A URN listed twice is in two sources.",
                    ))
            }
            Lookup::Failed(cause) => {
                Err(Failure::new(format!("the catalog could not be checked: {cause}")))
            }
        }
    }
}

impl Shown<'_> {
    fn print(&self, out: &mut Output) {
        let asset = self.asset;
        out.heading(&asset.name);
        out.field("URN", asset.urn.as_str());
        if asset.basis == Basis::Stub {
            out.field("Note", "The catalog holds only a stub, so a missing tag proves nothing.");
        }
        out.list("Removed", asset.removed.then_some("soft-deleted in the catalog"));
        out.list("Description", asset.description.iter().flat_map(|text| text.lines()));
        out.field("Domain", &domains(asset));
        out.list("Boundary", self.in_boundary.map(|is| if is { "inside" } else { "outside" }));
        out.list("Environment", &asset.environment);
        out.list("Owners", &asset.owners);
        out.list("Tags", asset.tags.iter().map(|tag| &tag.urn));
        out.list("Terms", asset.terms.iter().map(|term| &term.urn));
        let sensitive = self.sensitive_columns.iter().filter(|columns| !columns.is_empty());
        out.list("Sensitive", sensitive.map(|columns| columns.join(", ")));
        if let Some(deprecation) = &asset.deprecation {
            let note = deprecation.note.as_deref().filter(|note| !note.is_empty());
            out.field("Deprecated", note.unwrap_or("yes"));
            out.list("Replacement", &deprecation.replacement);
        }
        out.list("Siblings", &asset.siblings);
        out.list("Columns", asset.columns.iter().map(describe_column));
        out.field("Catalog", &format!("{}: {}", self.provider, self.origin));
    }
}

fn domains(asset: &Asset) -> String {
    let named: Vec<_> = asset.domains.iter().map(|d| format!("{} ({})", d.name, d.urn)).collect();
    if named.is_empty() { "no domain".to_owned() } else { named.join(", ") }
}

fn describe_column(column: &Column) -> String {
    let labels = column.tags.iter().chain(&column.terms);
    let labels = labels.map(|label| format!("[{}]", label.name_of(&label.urn)));
    let parts = [column.name.clone()].into_iter().chain(column.data_type.clone()).chain(labels);
    parts.collect::<Vec<_>>().join("  ")
}
