//! Reads the values that flags take.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hedgerow_model::Urn;
use hedgerow_model::text::escape_controls;
use hedgerow_model::time::length;
use hedgerow_steward::Kind;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadArgument {
    #[error("an age is a whole number and h, d or w, such as 90d")]
    Age,
    #[error("that is too long ago")]
    TooLongAgo,
    #[error("give a date such as 2026-01-31, or an age such as 12h, 7d or 8w")]
    DateOrAge,
    #[error("a date looks like 2026-01-31 or 2026-01-31T09:00:00Z")]
    Date,
    #[error("write it like 90s, 4h or 7d")]
    Period,
    #[error("a length of time looks like 90s, 10m or 2h")]
    Seconds,
    #[error("the client needs a name")]
    NoName,
    #[error("a name cannot hold control characters")]
    ControlsInName,
    #[error("a domain looks like urn:li:domain:acme; leave --domain out to list the catalog's")]
    Domain,
    #[error("an environment is one word, such as DEV or PROD")]
    Environment,
}

/// There is no `m`, which would delete nearly everything for someone who meant months.
pub(crate) fn time_ago(age: &str) -> Result<Timestamp, BadArgument> {
    let hours = [('h', 1), ('d', 24), ('w', 24 * 7)].into_iter().find_map(|(unit, hours)| {
        Some(i64::from(age.strip_suffix(unit)?.parse::<u32>().ok()?) * hours)
    });
    let hours = hours.ok_or(BadArgument::Age)?;
    let then = Timestamp::now().checked_sub(SignedDuration::from_hours(hours));
    then.map_err(|_| BadArgument::TooLongAgo)
}

pub(crate) fn date_or_age(text: &str) -> Result<Timestamp, BadArgument> {
    (date(text).or_else(|_| time_ago(text))).map_err(|_| BadArgument::DateOrAge)
}

pub(crate) fn date(text: &str) -> Result<Timestamp, BadArgument> {
    let local = || TimeZone::system().to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse().ok().or_else(local).ok_or(BadArgument::Date)
}

pub(crate) fn period(text: &str) -> Result<SignedDuration, BadArgument> {
    length(text).and_then(|it| it.try_into().ok()).ok_or(BadArgument::Period)
}

/// A bare number is seconds.
pub(crate) fn seconds(text: &str) -> Result<Duration, BadArgument> {
    let seconds = text.parse().ok().map(Duration::from_secs);
    seconds.or_else(|| length(text)).ok_or(BadArgument::Seconds)
}

pub(crate) fn client_name(text: &str) -> Result<String, BadArgument> {
    match text.trim() {
        "" => Err(BadArgument::NoName),
        name if escape_controls(name) != name => Err(BadArgument::ControlsInName),
        name => Ok(name.to_owned()),
    }
}

pub(crate) fn domain_urn(text: &str) -> Result<Urn, BadArgument> {
    let urn = Urn::parse(text.trim()).ok().filter(|urn| urn.entity_type() == "domain");
    urn.ok_or(BadArgument::Domain)
}

pub(crate) fn environment(text: &str) -> Result<String, BadArgument> {
    let is_word = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_word.then(|| text.to_uppercase()).ok_or(BadArgument::Environment)
}

pub(crate) fn kind_parser() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.map(Kind::as_str)).try_map(|name| name.parse())
}
