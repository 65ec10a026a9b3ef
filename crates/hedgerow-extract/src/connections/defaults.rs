//! Commands that change where later commands of the same call connect by default.

use hedgerow_model::ServerKind;
use hedgerow_model::wildcard::matches_stars;
use itertools::Itertools;

use super::kube;
use crate::Walker;
use crate::base::{Arguments, Invocation, Text};
use crate::programs::grammar::after_verbs;

/// No variable overrides the current context, so its key is one that no variable can have.
pub(super) const KUBE_CONTEXT: &str = "kube context";

pub(super) fn note(walker: &mut Walker<'_>, name: &str, call: &Invocation) {
    let valued = match name {
        "kubectl" | "oc" | "kubectx" => kube::VALUED,
        "gcloud" | "aws" | "az" | "snow" => {
            "--project --region --zone --location --name -n --alias --context --profile"
        }
        _ => return,
    };
    let args = Arguments::parse(&call.args, valued);
    let operand = |program: &str, verbs: &str| match after_verbs(verbs, &args.operands) {
        Some([only]) if name == program => Some(only),
        _ => None,
    };
    for (program, verbs, variable) in [
        ("gcloud", "config set project|core/project", "CLOUDSDK_CORE_PROJECT"),
        ("snow", "connection set-default", "SNOWFLAKE_DEFAULT_CONNECTION_NAME"),
    ] {
        let Some(chosen) = operand(program, verbs) else { continue };
        // Two choices may lie on different branches, so neither is known to hold.
        let saved = walker.saved_settings.entry(variable).or_insert_with(|| chosen.clone());
        if saved != chosen {
            *saved = Text::hole();
        }
    }
    let named = [
        ("kubectl", "config use-context|use"),
        ("oc", "config use-context"),
        ("kubectl", "ctx"),
        ("kubectx", ""),
    ]
    .iter()
    .find_map(|(program, verbs)| operand(program, verbs))
    .filter(|it| it.as_str() != "-" && !it.contains('=') && !args.has("--kubeconfig -d"));
    let context = named.cloned().or_else(|| of_new_login(walker, name, &args));
    walker.saved_settings.extend(context.map(|it| (KUBE_CONTEXT, it)));
}

/// The context that a cloud's own program writes and switches to. A claim supplies what the command leaves out.
fn of_new_login(walker: &Walker<'_>, name: &str, args: &Arguments) -> Option<Text> {
    let or_any = |options| args.value(options).map_or("*", Text::as_str);
    let pattern = match name {
        "gcloud" => {
            let cluster =
                after_verbs("container clusters get-credentials", &args.operands)?.first()?;
            format!(
                "gke_{}_{}_{}",
                or_any("--project"),
                or_any("--region --zone --location"),
                cluster.as_str()
            )
        }
        "aws" => after_verbs("eks update-kubeconfig", &args.operands)
            .and(args.value("--alias"))?
            .to_string(),
        "az" => after_verbs("aks get-credentials", &args.operands)
            .and(args.value("--context").or(args.value("--name -n")))?
            .to_string(),
        _ => return None,
    };
    if !pattern.contains('*') {
        return Some(pattern.into());
    }
    let claimed = walker.context.clients.claims().map(|(_, it)| &it.at);
    let fitting =
        claimed.filter(|it| it.kind == ServerKind::Kube && matches_stars(&pattern, &it.place));
    Some(fitting.exactly_one().ok()?.place.as_str().into())
}
