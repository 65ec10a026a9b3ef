//! What a person's yes covers: one rule, one asset, and nothing stronger than what was asked about.

use hedgerow_model::{Action, Address, Intent, Match, ServerKind, Target, Touch, rule_id};

/// One thing that a person was asked about, and let run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agreement {
    rule_id: String,
    asset: String,
    intent: Intent,
    executes: bool,
}

/// Whether an earlier yes can silence some match of this rule.
pub fn may_ask_once(rule_id: &str) -> bool {
    matches!(
        rule_id,
        rule_id::DEPRECATED
            | rule_id::UNOWNED
            | rule_id::NEAR_CRITICAL
            | rule_id::NO_DOMAIN
            | rule_id::UNKNOWN_READ
            | rule_id::UNCLAIMED
    )
}

impl Agreement {
    /// One for each thing that the call does to the match's target, since a stop names it once.
    pub fn to<'a>(found: &'a Match, action: &'a Action) -> impl Iterator<Item = Self> + 'a {
        let shown = found.subject.touch.and_then(|index| action.touches.get(index));
        let on_it = move |touch: &&Touch| shown.is_some_and(|it| it.target == touch.target);
        action.touches.iter().filter(on_it).filter_map(|touch| Self::of(found, touch))
    }

    /// `None` for a name that is not known, which may be a different table each time.
    pub(crate) fn of(found: &Match, touch: &Touch) -> Option<Self> {
        let server = touch.connection.as_ref().and_then(|it| it.route.last()).map(Address::server);
        let asset = match (found.subject.urns.first(), &touch.target) {
            (_, Target::Path(path)) if found.rule_id == rule_id::UNCLAIMED => {
                format!("{}://{}", path.platform, path.account.as_ref().or(path.segments.first())?)
            }
            // A BigQuery table names its own project.
            (_, Target::Table(name))
                if found.rule_id == rule_id::UNCLAIMED
                    && server.as_ref()?.kind == ServerKind::Bigquery =>
            {
                name.namespace().database?
            }
            _ if found.rule_id == rule_id::UNCLAIMED => server?.to_string(),
            (Some(urn), _) => urn.to_string(),
            (None, Target::Unknown) => return None,
            (None, Target::Path(path)) => format!("{}://{}", path.platform, touch.target),
            // With the database and schema that were in force, and not as it was written.
            (None, target) => target.to_string(),
        };
        let rule_id = found.rule_id.clone();
        Some(Self { rule_id, asset, intent: touch.intent, executes: touch.executes })
    }

    pub(crate) fn covers(&self, later: &Self) -> bool {
        let is_no_stronger = match later.intent {
            // It may turn out to be a drop.
            Intent::Unknown => matches!(self.intent, Intent::Unknown | Intent::Destructive),
            intent => intent <= self.intent,
        };
        let may_run = self.executes || !later.executes;
        (&self.rule_id, &self.asset) == (&later.rule_id, &later.asset) && is_no_stronger && may_run
    }
}
