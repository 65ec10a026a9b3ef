//! The reader as a source: from what resolution wants to questions, and from replies to records.

use hedgerow_model::{Lookup, LookupError, Urn};

use super::question::{Ask, Fault, Reply, about};
use super::reader::Reader;
use super::server::field_urn;
use crate::source::{Listing, NameQuery, Record, Records, Source};

impl Reader<'_> {
    pub(super) fn listings(&self, asks: &[Ask]) -> Vec<Result<Listing, LookupError>> {
        self.replies(asks).into_iter().map(listing_in).collect()
    }

    fn record(
        &self,
        urn: &Urn,
        replies: &mut impl Iterator<Item = Result<Reply, LookupError>>,
    ) -> Option<Record> {
        let aspects = replies.next()?;
        let attached = match urn.dataset() {
            Some(_) => listing_in(replies.next()?),
            None => Ok(Listing::of(Vec::new())),
        };
        let versions = match aspects {
            Ok(Reply::Entity(aspects)) => Lookup::Found(*aspects),
            Ok(Reply::Absent) => Lookup::Absent,
            Ok(Reply::Listing(_)) => return Some(Record::failed(mismatch())),
            Err(cause) => return Some(Record::failed(cause)),
        };
        let gap = match &attached {
            Ok(listing) if listing.complete => None,
            Ok(_) => Some(LookupError::new(format!(
                "the siblings and columns of {urn} could not be listed in full"
            ))),
            Err(cause) => Some(cause.clone()),
        };
        if let Some(cause) = gap.filter(|_| !self.state.takes_anything.get()) {
            return Some(Record::failed(self.note(Fault::local(cause))));
        }
        // The index trails the store, so each column's entity is read whether it is listed or not.
        let mut attached = attached.map(|it| it.urns).unwrap_or_default();
        let datasets = versions.answers().into_iter().flatten().filter(|_| urn.dataset().is_some());
        let fields = datasets.flat_map(|aspects| aspects.fields());
        attached.extend(fields.filter_map(|field| field_urn(urn, &field.field_path)));
        attached.sort_unstable();
        attached.dedup();
        Some(Record { versions, attached, observed_at: None })
    }
}

impl Records for Reader<'_> {
    fn read(&self, urns: &[Urn]) -> Vec<Record> {
        self.state.prefetch.borrow_mut().scout(urns);
        let mut replies = self.replies(&Vec::from_iter(urns.iter().flat_map(about))).into_iter();
        urns.iter().map_while(|urn| self.record(urn, &mut replies)).collect()
    }
}

impl Source for Reader<'_> {
    fn find(&self, queries: &[NameQuery]) -> Vec<Result<Listing, LookupError>> {
        self.listings(&Vec::from_iter(queries.iter().cloned().map(Ask::Name)))
    }

    /// The walk reads these entities next, so they are asked for in the same round.
    fn downstream(&self, urns: &[Urn]) -> Vec<Result<Listing, LookupError>> {
        let asks = urns.iter().cloned().map(Ask::Downstream).chain(urns.iter().flat_map(about));
        let replies = self.replies(&Vec::from_iter(asks));
        replies.into_iter().take(urns.len()).map(listing_in).collect()
    }

    fn domains(&self) -> Result<Vec<Urn>, LookupError> {
        whole_list(self.listings(&[Ask::Domains]), "domains")
    }

    /// A mirror of any age will do, since it only proposes URNs.
    fn resembling(&self, features: &[String], within: &[Urn]) -> Result<Vec<Urn>, LookupError> {
        let ask = Ask::Resembling { features: features.to_vec(), within: within.to_vec() };
        let mirrored = self
            .mirror()
            .and_then(|(mirror, _)| Some(vec![listing_in(Ok(ask.put_to(mirror.as_ref())?))]));
        whole_list(mirrored.unwrap_or_else(|| self.listings(&[ask])), "similar tables")
    }
}

fn whole_list(
    mut only: Vec<Result<Listing, LookupError>>,
    what: &str,
) -> Result<Vec<Urn>, LookupError> {
    let listing = only.pop().transpose()?.filter(|it| it.complete);
    let cut_short = || LookupError::new(format!("the server's list of {what} was cut short"));
    listing.map(|it| it.urns).ok_or_else(cut_short)
}

fn listing_in(reply: Result<Reply, LookupError>) -> Result<Listing, LookupError> {
    match reply? {
        Reply::Listing(listing) => Ok(listing),
        Reply::Entity(_) | Reply::Absent => Err(mismatch()),
    }
}

fn mismatch() -> LookupError {
    LookupError::new("the catalog answered another question than the one asked")
}
