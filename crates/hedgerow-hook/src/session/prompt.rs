//! Tells the model when a prompt names another client, before it plans a call that would be stopped.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use hedgerow_catalog::Limits;
use hedgerow_guard::mentions::{look_up, mentions};
use hedgerow_hosts::Reply;
use hedgerow_model::Domain;
use hedgerow_policy::Policy;
use hedgerow_workspace::{Settings, Workspace};
use itertools::Itertools;

use super::shown;
use crate::error::HookError;

/// The person is waiting, and each call is checked anyway.
const PATIENCE: Duration = Duration::from_millis(300);
const MOST_NAMES: usize = 32;
const MOST_SHOWN: usize = 8;

/// Words that name a department or begin a company's name, and that prose uses for other things.
const EVERYDAY: &str = "accounting acquisition advanced american analytics atlas audit bank big \
    billing blue bright business capital care central city client clients clinical cloud common \
    compliance consumer content core corporate customer customers data default demo design \
    development digital east energy engineering enterprise events external finance financial \
    first general global great green group growth health home human identity internal \
    international inventory legal logistics machine main market marketing master media metrics \
    mobile modern national network new north online open operations order orders partner payments \
    people platform prime private product production products public quality raw real red \
    reference reporting research retail revenue risk sales sandbox search security service \
    services shared smart social south staging standard summit supply support system team test \
    the third united user users web west white world";

pub(crate) fn caution(
    settings: &Settings,
    workspace: &Workspace,
    prompt: &str,
) -> Result<Option<Reply>, HookError> {
    // The host's own notices arrive as prompts too.
    if prompt.starts_with("<task-notification>") {
        return Ok(None);
    }
    let policy = workspace.policy()?;
    let limits = Limits { deadline: Instant::now() + PATIENCE, max_age: policy.max_evidence_age };
    let catalog = settings.catalog(Some(workspace)).hurried(limits);

    let targets = mentions(prompt).into_iter().map(|mention| mention.target);
    let targets: Vec<_> = targets.unique().take(MOST_NAMES).collect();
    let mut named = BTreeSet::new();
    for (target, resolution) in targets.iter().zip(look_up(&catalog, &targets).resolutions) {
        // A name that cannot be placed gets no comment, which claims nothing.
        let candidates = resolution.lookup.answers().unwrap_or_default();
        let assets = || candidates.iter().flat_map(|candidate| &candidate.assets);
        if assets().all(|asset| policy.boundary(asset) == Some(false))
            && let Some(domain) = assets().find_map(|asset| policy.deciding_domain(asset))
        {
            named.insert(format!("{} (of {})", quoted(&target.to_string()), quoted(&domain.name)));
        }
    }
    match catalog.domains() {
        Ok(domains) => named.extend(clients_named(&policy, &domains, prompt)),
        Err(cause) if named.is_empty() => return Err(cause.into()),
        Err(_) => {}
    }
    let named: Vec<String> = named.into_iter().take(MOST_SHOWN).collect();
    let context = format!(
        "hedgerow: this workspace is for {}, and the prompt names what the catalog places outside \
         its boundary: {}. If the task needs that data, tell the user before you use it.",
        shown(&policy.active_client),
        named.join(", ")
    );
    Ok((!named.is_empty()).then_some(Reply::Prompt { context }))
}

fn clients_named(policy: &Policy, domains: &[Domain], prompt: &str) -> Vec<String> {
    let (ours, others): (Vec<_>, Vec<_>) = domains.iter().partition(|it| policy.allows(it));
    let our_names = ours.iter().map(|it| it.name.as_str()).chain([policy.active_client.as_str()]);
    let our_words: String = our_names.map(words).collect();
    let prompt = words(prompt);
    let is_telling = |phrase: &String| {
        let is_everyday = EVERYDAY.split(' ').any(|word| word == phrase.trim());
        phrase.trim().len() > 2 && !is_everyday && !our_words.contains(phrase)
    };
    let is_named = |domain: &&Domain| {
        let first = domain.name.split_whitespace().next().unwrap_or_default();
        let phrases = [domain.name.as_str(), domain.urn.id(), first].map(words);
        phrases.iter().any(|phrase| is_telling(phrase) && prompt.contains(phrase))
    };
    others.into_iter().filter(is_named).map(|it| quoted(&it.name)).collect()
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", shown(name).replace('"', "\\\""))
}

/// Lower-cased, with one blank before and after each word, so that only whole words match.
fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
}
