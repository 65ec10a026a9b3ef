//! Commands that change where later commands of the same call connect by default.

use std::collections::BTreeMap;

use hedgerow_model::ServerKind;
use hedgerow_model::wildcard::matches_stars;
use itertools::Itertools;

use super::kube::{self, Switch};
use crate::Walker;
use crate::base::{Arguments, Invocation, Text};
use crate::programs::grammar::after_verbs;

const PROJECT: &str = "CLOUDSDK_CORE_PROJECT";
const CONFIGURATION: &str = "CLOUDSDK_ACTIVE_CONFIG_NAME";
/// A program, its verbs, and the variable that would override what they save.
const SAVERS: [(&str, &str, &str); 3] = [
    ("gcloud", "config set project|core/project", PROJECT),
    ("gcloud", "config configurations activate", CONFIGURATION),
    ("snow", "connection set-default", "SNOWFLAKE_DEFAULT_CONNECTION_NAME"),
];
const SWITCHERS: [(&str, &str); 4] = [
    ("kubectl", "config use-context|use"),
    ("oc", "config use-context"),
    ("kubectl", "ctx"),
    ("kubectx", ""),
];
/// Each makes a cluster on this machine, and switches to it.
const STARTERS: [(&str, &str, &str); 3] = [
    ("kind", "create cluster", "kind-kind"),
    ("k3d", "cluster create", "k3d-k3s-default"),
    ("minikube", "start", "minikube"),
];

/// What a call had chosen before a branch that may not be taken.
pub(crate) struct Defaults {
    saved: BTreeMap<&'static str, Text>,
    switches: usize,
}

impl Defaults {
    pub(crate) fn of(walker: &Walker<'_>) -> Self {
        Self { saved: walker.saved_settings.clone(), switches: walker.kube_switches.len() }
    }

    /// After the branch, what it chose may or may not hold.
    pub(crate) fn doubt_changes(self, walker: &mut Walker<'_>) {
        let changed = walker
            .saved_settings
            .iter_mut()
            .filter(|(name, value)| self.saved.get(*name) != Some(value));
        changed.for_each(|(_, value)| *value = Text::hole());
        walker.kube_switches.iter_mut().skip(self.switches).for_each(|it| it.is_certain = false);
    }
}

pub(super) fn note(walker: &mut Walker<'_>, name: &str, call: &Invocation) {
    let valued = match name {
        _ if walker.remote.is_some() => return,
        "kubectl" | "oc" | "kubectx" | "kind" | "k3d" | "minikube" => kube::VALUED,
        "gcloud" | "aws" | "az" | "snow" => {
            "--project --region --zone --location --name -n --alias --context --profile"
        }
        _ => return,
    };
    let args = Arguments::parse(&call.args, valued);
    if args.has("-h --help --keep-context --kubeconfig-switch-context --kubeconfig-update-default")
    {
        return;
    }
    let after =
        |program: &str, verbs: &str| after_verbs(verbs, &args.operands).filter(|_| name == program);
    for (program, verbs, variable) in SAVERS {
        if let Some([chosen]) = after(program, verbs) {
            // A project is saved in one configuration.
            walker.saved_settings.retain(|it, _| (*it, variable) != (PROJECT, CONFIGURATION));
            walker.saved_settings.insert(variable, chosen.clone());
        }
    }
    let named = SWITCHERS
        .iter()
        .find_map(|(program, verbs)| after(program, verbs)?.iter().exactly_one().ok());
    let named = named.filter(|it| !it.contains('=') && !args.has("-d")).cloned();
    let started = || {
        STARTERS
            .iter()
            .find_map(|(program, verbs, context)| after(program, verbs).map(|_| (*context).into()))
    };
    if let Some(context) = named
        .or_else(started)
        .or_else(|| of_new_login(walker, name, &args))
        .filter(|_| walker.executes)
    {
        let files = kube::files(walker, call, &args);
        walker.kube_switches.push(Switch { context: context.to_string(), files, is_certain: true });
    }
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
