//! Decides one column.

use crate::Candidate;
use crate::category::{Category, Shape};
use crate::table::{Owner, Table};
use crate::terms::Term;
use crate::vocabulary::{Need, Role};

/// Only the end of a longer name is read, which bounds the work for each column.
const MOST_TERMS: usize = 16;

pub(crate) fn judge(column: &[Term], data_type: Option<&str>, table: &Table) -> Option<Candidate> {
    let column = column.get(column.len().saturating_sub(MOST_TERMS)..)?;
    (0..column.len())
        .rev()
        .find_map(|at| {
            let (before, rest) = column.split_at_checked(at)?;
            let (sign, after) = rest.split_first()?;
            by_sign(before, sign, after, data_type, table)
        })
        .or_else(|| by_table(column, data_type, table))
}

/// A sign in its column: `customer.home_phone_no` has the path `customer`, `home` before and `no` after.
struct Setting<'a> {
    category: &'static Category,
    need: Need,
    sign: &'a Term,
    path: &'a [Term],
    before: &'a [Term],
    after: &'a [Term],
}

impl Setting<'_> {
    /// Whether the other words give the column another meaning, as in `email_status` or `product_name`.
    fn is_ruled_out(&self) -> bool {
        let plays = |term: &Term, role| term.meaning.is(role) && !term.meaning.fits(self.category);
        if self.after.iter().any(|term| plays(term, Role::About))
            || self.before.iter().any(|term| plays(term, Role::Leading))
        {
            return true;
        }
        let is_strange = |term: &Term| !self.is_harmless(term);
        let strange_after =
            || self.after.iter().any(|term| term.text.len() > 2 && is_strange(term));
        match self.need {
            Need::Sure => {
                self.before.last().is_some_and(|term| plays(term, Role::Thing))
                    || self
                        .after
                        .iter()
                        .any(|term| term.segment > self.sign.segment && is_strange(term))
            }
            Need::Contact | Need::Personal | Need::Clinical => strange_after(),
            Need::Direct => {
                strange_after() || self.before.last().or(self.path.last()).is_some_and(is_strange)
            }
            Need::Alone => {
                !self.after.is_empty()
                    || self
                        .before
                        .iter()
                        .any(|term| term.text.len() > 1 && !term.meaning.is(Role::Person))
            }
        }
    }

    fn is_harmless(&self, term: &Term) -> bool {
        term.text.len() == 1
            || term.meaning.fits(self.category)
            || term.meaning.is_any(&[Role::Person, Role::Personal, Role::Carrier, Role::Filler])
            // An address block holds its addressee's name, and `billing_details` is billing.
            || term.meaning.is_sign_of("address")
            || (term.meaning.is(Role::Layer) && term.segment < self.sign.segment)
    }

    /// The owner that the nearest word names, with that word; else the table's.
    fn owner(&self, table: &Table) -> (Owner, Option<&Term>) {
        let nearest_first =
            self.after.iter().chain(self.before.iter().rev()).chain(self.path.iter().rev());
        let mut others = nearest_first.filter(|term| !term.meaning.fits(self.category));
        match others.find_map(|term| Some((Owner::named_by(term)?, term))) {
            // A `shipping_name` is the recipient's, unless the row is a firm's.
            Some((Owner::Personal, term)) if table.owner != Owner::Place => {
                (Owner::Person, Some(term))
            }
            Some((Owner::Personal, _)) | None => (table.owner, None),
            Some((owner, term)) => (owner, Some(term)),
        }
    }
}

fn by_sign(
    before: &[Term],
    sign: &Term,
    after: &[Term],
    data_type: Option<&str>,
    table: &Table,
) -> Option<Candidate> {
    let (category, need) = sign.meaning.sign?;
    let shape = Shape::of(data_type);
    // Loaders often type an empty column as an integer, so that alone does not outweigh `last_name`.
    if !(category.can_be(shape)
        || (need == Need::Sure && shape == Shape::Whole && category.name == "name"))
    {
        return None;
    }
    let before = match before {
        [first, rest @ ..]
            if table.prefix.as_ref() == Some(&first.text) && Owner::named_by(first).is_none() =>
        {
            rest
        }
        // In a table of people, `provider_name` only repeats the table's name.
        [only]
            if table.owner == Owner::Person
                && table.head.as_ref().is_some_and(|head| head.text == only.text) =>
        {
            &[]
        }
        all => all,
    };
    let (path, before) =
        before.split_at_checked(before.partition_point(|term| term.segment < sign.segment))?;
    let setting = Setting { category, need, sign, path, before, after };
    let (owner, witness) = setting.owner(table);
    if setting.is_ruled_out() || !is_met(category, need, owner, table) {
        return None;
    }
    let mut reason = format!("\"{}\" suggests {}", sign.text, category.phrase);
    match witness {
        _ if need == Need::Sure => {}
        Some(term) => reason += &format!(", and \"{}\" points to a person", term.text),
        None if table.evidence.is_empty() => reason += ", and nothing ties it to a firm or a place",
        None => reason += &format!(", and {}", table.evidence),
    }
    Some(Candidate { category: category.name, reason })
}

fn is_met(category: &Category, need: Need, owner: Owner, table: &Table) -> bool {
    let is_personal = matches!(owner, Owner::Person | Owner::Personal);
    match need {
        // A product has a `gender`, and a table of `ethnicities` only lists the choices.
        Need::Sure if matches!(category.name, "demographic" | "health") => {
            is_personal
                || (owner != Owner::Thing
                    && !table
                        .head
                        .as_ref()
                        .is_some_and(|head| head.meaning.is_sign_of(category.name)))
        }
        Need::Sure => true,
        // A thing has no mailbox, so an email beside one is still somebody's.
        Need::Contact => {
            owner != Owner::Place && (owner != Owner::Thing || category.name == "email")
        }
        Need::Personal | Need::Alone => is_personal,
        Need::Direct => owner == Owner::Person,
        Need::Clinical => is_personal && table.is_clinical,
    }
}

/// A column such as `value` or `line1` holds what its table is named for.
fn by_table(column: &[Term], data_type: Option<&str>, table: &Table) -> Option<Candidate> {
    let head = table.head.as_ref()?;
    let (category, need) = head.meaning.sign?;
    let carries = |term: &Term| {
        term.meaning.is(Role::Carrier)
            && (!term.meaning.is(Role::About) || term.meaning.fits(category))
    };
    // Without a person in sight, `genders.code` is a list of choices.
    let need = if matches!(need, Need::Direct | Need::Clinical) { need } else { Need::Personal };
    let holds =
        !column.is_empty() && column.iter().all(carries) && category.can_be(Shape::of(data_type));
    (holds && is_met(category, need, table.owner, table)).then(|| Candidate {
        category: category.name,
        reason: format!(
            "\"{}\" in the table's name suggests {}, and {}",
            head.text, category.phrase, table.evidence
        ),
    })
}
