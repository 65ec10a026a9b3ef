//! Whose a touch is, by its connection or its folder. That comes before what the catalog says of its name.

pub(crate) mod files;
mod servers;

use std::borrow::Cow;
use std::cell::OnceCell;

use hedgerow_clients::compose::{self, Wanted};
use hedgerow_clients::{Client, Owner};
use hedgerow_model::{
    Action, Address, Asset, Basis, Candidate, Claim, DEVELOPMENT, Domain, Intent, Lookup,
    Placement, PlacementKind, Provider, Resolution, ServerKind, Target, Touch, Unreadable, Urn,
};
use hedgerow_policy::Policy;
use hedgerow_workspace::Workspace;
use itertools::Itertools;

pub(crate) use self::servers::route_of;

pub(crate) struct Placer<'a> {
    workspace: &'a Workspace,
    policy: &'a Policy,
    own: Option<&'a Client>,
    has_local_database: OnceCell<bool>,
}

/// Whose something is.
struct Holder<'a> {
    /// `None` for what is this workspace's own without being listed, or is nobody's.
    client: Option<&'a Client>,
    /// `None` to leave that to the catalog.
    environment: Option<&'a str>,
    placement: Placement,
}

impl<'a> Placer<'a> {
    pub(crate) fn new(workspace: &'a Workspace, policy: &'a Policy) -> Self {
        Self {
            workspace,
            policy,
            own: workspace.client(policy),
            has_local_database: OnceCell::new(),
        }
    }

    /// Corrects what the catalog found for a touch.
    pub(crate) fn place(&self, touch: &Touch, resolution: &mut Resolution, provider: Provider) {
        // Whoever lists their clients or connections needs no catalog.
        if provider == Provider::None && self.workspace.knows_its_client(self.policy) {
            *resolution = Lookup::Absent.into();
        }
        let holder = match &touch.target {
            Target::File(path) => Some(self.file_holder(path, touch.intent)),
            Target::Urn(_) | Target::Pattern(_) => None,
            _ if touch.is_deployed() => None,
            _ => self.server_holder(touch, resolution).or_else(|| self.written_code(touch)),
        };
        let Some(mut holder) = holder else { return };
        if holder.placement.is_ours.is_some() {
            match self.others_whole_name(touch, resolution, &holder) {
                Some(candidates) => {
                    resolution.lookup = Lookup::among(candidates);
                    return;
                }
                None => {
                    *resolution =
                        Lookup::among(self.narrowed(touch, resolution, &mut holder)).into()
                }
            }
        }
        let is_development =
            holder.placement.is_ours == Some(true) && holder.environment == Some(DEVELOPMENT);
        if let Some(address) = holder.placement.address.as_ref().filter(|_| !is_development) {
            let suits = |it: &&Claim| {
                it.environment == DEVELOPMENT
                    && it.at.kind == address.kind
                    && it.at.kind.is_database()
            };
            let suitable =
                Vec::from_iter(self.workspace.connections(self.policy).into_iter().filter(suits));
            // A development login can name a table in production, and is then no way out.
            let mut route = touch.connection.iter().flat_map(|it| &it.route);
            let is_in_use = route.any(|used| suitable.iter().any(|it| it.at.covers(used)));
            holder.placement.development =
                suitable.first().filter(|_| !is_in_use).map(|it| it.at.clone());
        }
        resolution.placement = Some(holder.placement);
    }

    /// SQL that cannot be read is no concern where it can reach only this client's development data.
    pub(crate) fn without_harmless_gaps<'c>(&self, action: &'c Action) -> Cow<'c, Action> {
        let is_harmless = |part: &Unreadable| {
            part.connection.as_ref().is_some_and(|it| self.reaches_only_development(it))
        };
        let mut action = Cow::Borrowed(action);
        if action.unreadable.iter().any(is_harmless) {
            action.to_mut().unreadable.retain(|part| !is_harmless(part));
        }
        action
    }

    fn is_ours(&self, owner: Owner<'_>) -> bool {
        owner.client().is_none_or(|it| {
            self.own == Some(it) || self.policy.allowed_domains.contains(&it.domain)
        })
    }

    fn has_claims(&self) -> bool {
        !self.policy.connections.is_empty()
            || self.own.is_some_and(|it| !it.holdings.connections.is_empty())
    }

    /// Code that names no server will use the workspace's own, if there is one.
    fn written_code(&self, touch: &Touch) -> Option<Holder<'a>> {
        let has_local = || {
            *self.has_local_database.get_or_init(|| {
                compose::beneath(&self.workspace.root, Wanted::AnyDatabase).is_some()
            })
        };
        let names_none = touch.connection.as_ref().is_none_or(|it| it.route.is_empty());
        let counts = !touch.executes && names_none && matches!(touch.target, Target::Table(_));
        (counts && (self.has_claims() || has_local())).then(|| {
            let how = "The code names no server, so it is taken to use this workspace's own.";
            Holder {
                client: self.own,
                environment: None,
                placement: placement(PlacementKind::Local, None, how.to_owned(), Some(true)),
            }
        })
    }

    /// The one thing that overrides a connection: a name that, as it is written, is a whole name in
    /// the catalog and only other clients'. The server may be shared, or the table may be a data share.
    fn others_whole_name(
        &self,
        touch: &Touch,
        resolution: &Resolution,
        holder: &Holder<'_>,
    ) -> Option<Vec<Candidate>> {
        let is_whole = |asset: &Asset| match &touch.target {
            Target::Table(name) if name.parts.len() > 1 => {
                let (written, full) = (name.parts.join("."), asset.name.to_lowercase());
                // A catalog's name may begin with a platform instance.
                full == written || name.parts.len() > 2 && full.ends_with(&format!(".{written}"))
            }
            target => matches!(target, Target::Path(_)),
        };
        let named = resolution
            .lookup
            .answers()
            .ok()?
            .iter()
            .filter(|it| it.assets.iter().any(|asset| !asset.is_inferred() && is_whole(asset)));
        let named = named.cloned().collect_vec();
        let is_others = |asset: &Asset| {
            self.policy.boundary(asset) == Some(false)
                && !holder.client.is_some_and(|it| holds(it, asset))
        };
        (!named.is_empty() && named.iter().flat_map(|it| &it.assets).all(is_others))
            .then_some(named)
    }

    /// The holder's own catalogued tables of that name, or else an asset of which only the holder is known.
    fn narrowed(
        &self,
        touch: &Touch,
        resolution: &Resolution,
        holder: &mut Holder<'_>,
    ) -> Vec<Candidate> {
        let is_ours = holder.placement.is_ours == Some(true);
        let kind = holder.placement.address.as_ref().map(|it| it.kind);
        let belongs = |asset: &&Asset| {
            let is_theirs = if is_ours {
                self.policy.boundary(asset) == Some(true)
            } else {
                holder.client.is_some_and(|it| holds(it, asset))
            };
            is_theirs
                && !asset.is_inferred()
                && is_on(asset, kind)
                && holder.placement.kind != PlacementKind::Shared
        };
        let all = resolution.lookup.answers().unwrap_or_default().iter();
        let mut candidates = all
            .map(|it| it.assets.iter().filter(belongs).cloned().collect_vec())
            .filter(|it| !it.is_empty())
            .collect_vec();
        let is_here = |asset: &Asset| {
            holder.environment.is_none() || asset.environment.as_deref() == holder.environment
        };
        if candidates.iter().flatten().any(is_here) {
            candidates.retain(|assets| assets.iter().any(is_here));
        }
        for asset in candidates.iter_mut().flatten() {
            // Nothing lies downstream of a copy, and a catalog that is down is no reason to ask.
            let is_copy = holder.environment == Some(DEVELOPMENT) && !is_here(asset);
            if is_copy || !matches!(asset.critical_paths, Some(Lookup::Found(_))) {
                asset.critical_paths = Some(Lookup::Absent);
            }
            asset.environment = holder.environment.map(str::to_owned).or(asset.environment.take());
        }
        // Which of several tables is meant is not known, so only what they agree on counts.
        let facts = |asset: &Asset| {
            let has_lineage =
                matches!(&asset.critical_paths, Some(Lookup::Found(paths)) if !paths.is_empty());
            (
                self.policy.is_sensitive(asset),
                asset.deprecation.is_some(),
                has_lineage,
                is_ours && self.policy.is_sensitive(asset) && asset.owners.is_empty(),
            )
        };
        if candidates.len() > 1 && !candidates.iter().flatten().map(facts).all_equal() {
            candidates.clear();
        }
        let is_whole_database = matches!(&touch.target, Target::Contents(it) if it.database.is_none() || it.schema.is_none());
        if is_whole_database && touch.intent == Intent::Read && !is_ours {
            holder.placement.sensitivity = Some("is a whole database");
            candidates.clear();
        }
        if candidates.is_empty() {
            candidates.extend(self.uncatalogued(touch, holder).map(|asset| vec![asset]));
        }
        candidates.into_iter().map(|assets| Candidate { assets }).collect()
    }

    fn uncatalogued(&self, touch: &Touch, holder: &Holder<'_>) -> Option<Asset> {
        let (urn, name) = match holder.client {
            Some(client) => (Some(client.domain.clone()), client.name.as_str()),
            None if holder.placement.is_ours == Some(false) => (None, "another client"),
            None => (self.policy.active_domain.clone(), self.policy.active_client.as_str()),
        };
        let urn = urn.or_else(|| Urn::parse("urn:li:domain:unlisted").ok())?;
        let platform = holder.placement.address.as_ref().map_or("file", |it| it.kind.into_str());
        let environment = holder.environment.unwrap_or(DEVELOPMENT);
        Some(Asset {
            name: touch.target.to_string(),
            basis: Basis::Placed,
            domains: vec![Domain { urn, name: name.to_owned(), ancestors: Vec::new() }],
            critical_paths: Some(Lookup::Absent),
            ..Asset::new(Urn::for_dataset(platform, "-", environment).ok()?)
        })
    }
}

fn placement(
    kind: PlacementKind,
    address: Option<Address>,
    how: String,
    is_ours: Option<bool>,
) -> Placement {
    Placement { kind, address, folder: None, how, is_ours, sensitivity: None, development: None }
}

fn holds(client: &Client, asset: &Asset) -> bool {
    asset.domains.iter().flat_map(Domain::chain).any(|urn| *urn == client.domain)
}

/// False only if both are known kinds of database, and differ.
fn is_on(asset: &Asset, kind: Option<ServerKind>) -> bool {
    let platform = asset.urn.dataset().and_then(|key| ServerKind::of_scheme(key.platform));
    let kind = kind.filter(|it| it.is_database() && *it != ServerKind::Trino);
    platform.zip(kind).is_none_or(|(platform, kind)| platform == kind)
}
