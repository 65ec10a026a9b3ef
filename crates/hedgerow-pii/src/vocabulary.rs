//! The word lists, parsed on first use.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;

use crate::category::{CATEGORIES, Category};

const LISTS: [&str; 2] = [include_str!("signs.txt"), include_str!("context.txt")];

/// Keyed by a term's words run together. A word that only occurs inside phrases has an empty meaning.
static VOCABULARY: LazyLock<HashMap<String, Meaning>> = LazyLock::new(parse);

/// What must hold besides, before a sign makes a candidate. signs.txt explains each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Sure,
    Contact,
    Personal,
    Direct,
    Alone,
    Clinical,
}

/// The part a word plays beside a sign. context.txt explains each.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Role {
    Person,
    Personal,
    Clinical,
    Landmark,
    Place,
    Thing,
    About,
    Leading,
    Carrier,
    Filler,
    Layer,
}

/// All that the lists say about one term.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Meaning {
    pub(crate) sign: Option<(&'static Category, Need)>,
    roles: u16,
    fits: u16,
}

impl Meaning {
    pub(crate) fn is(self, role: Role) -> bool {
        self.roles & (1 << role as u8) != 0
    }

    pub(crate) fn is_any(self, roles: &[Role]) -> bool {
        roles.iter().any(|role| self.is(*role))
    }

    /// Whether the term belongs beside a sign of this category, or is one.
    pub(crate) fn fits(self, category: &Category) -> bool {
        self.fits & category.bit() != 0
    }

    pub(crate) fn is_sign_of(self, name: &str) -> bool {
        self.sign.is_some_and(|(category, _)| category.name == name)
    }

    fn of_heading(heading: &str) -> Option<Self> {
        let Some((name, need)) = heading.split_once(' ') else {
            let role = match heading {
                "person" => Role::Person,
                "personal" => Role::Personal,
                "clinical" => Role::Clinical,
                "landmark" => Role::Landmark,
                "place" => Role::Place,
                "thing" => Role::Thing,
                "about" => Role::About,
                "leading" => Role::Leading,
                "carrier" => Role::Carrier,
                "filler" => Role::Filler,
                "layer" => Role::Layer,
                _ => return None,
            };
            return Some(Self { roles: 1 << role as u8, ..Self::default() });
        };
        let category = CATEGORIES.iter().find(|category| category.name == name)?;
        let need = match need {
            "sure" => Some(Need::Sure),
            "contact" => Some(Need::Contact),
            "personal" => Some(Need::Personal),
            "direct" => Some(Need::Direct),
            "alone" => Some(Need::Alone),
            "clinical" => Some(Need::Clinical),
            "fits" => None,
            _ => return None,
        };
        Some(Self { sign: need.map(|need| (category, need)), roles: 0, fits: category.bit() })
    }
}

fn parse() -> HashMap<String, Meaning> {
    let (mut terms, mut meaning) = (HashMap::<_, Meaning>::new(), None);
    for line in LISTS.iter().flat_map(|list| list.lines()).filter(|line| !line.starts_with('#')) {
        if let Some(heading) = heading(line) {
            meaning = Meaning::of_heading(heading);
        } else if let Some(meaning) = meaning {
            for term in line.split_whitespace().flat_map(expand) {
                for word in term.split('_') {
                    terms.entry(word.to_owned()).or_default();
                }
                let known = terms.entry(term.replace('_', "")).or_default();
                known.sign = known.sign.or(meaning.sign);
                known.roles |= meaning.roles;
                known.fits |= meaning.fits;
            }
        }
    }
    terms
}

fn heading(line: &str) -> Option<&str> {
    line.strip_prefix('[')?.strip_suffix(']')
}

/// Spells out `{a,b}_c`.
fn expand(pattern: &str) -> Vec<String> {
    let choices = pattern.split(['{', '}']).map(|part| part.split(','));
    choices.multi_cartesian_product().map(|parts| parts.concat()).collect()
}

/// The meaning of a term or of its singular.
pub(crate) fn meaning(term: &str) -> Option<Meaning> {
    let get = |term: &str| VOCABULARY.get(term).copied();
    let germanic_plural = || {
        let stem = ["en", "er", "e"]
            .iter()
            .find_map(|ending| term.strip_suffix(ending))
            .filter(|stem| stem.len() > 5)?;
        get(stem).filter(|meaning| meaning.is_any(&[Role::Person, Role::Place, Role::Thing]))
    };
    get(term).or_else(germanic_plural).or_else(|| {
        let stem =
            term.strip_suffix('s').filter(|stem| stem.len() > 2 || ["id", "ip"].contains(stem))?;
        get(stem)
            .or_else(|| get(stem.strip_suffix('e').filter(|stem| stem.len() > 3)?))
            .or_else(|| get(&format!("{}y", stem.strip_suffix("ie")?)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_heading_is_understood_and_every_term_can_match() {
        for line in LISTS.iter().flat_map(|list| list.lines()).filter(|line| !line.starts_with('#'))
        {
            match heading(line) {
                Some(heading) => assert!(Meaning::of_heading(heading).is_some(), "{line}"),
                None => {
                    for term in line.split_whitespace().flat_map(expand) {
                        assert!(
                            term.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_'),
                            "{term}"
                        );
                    }
                }
            }
        }
    }
}
