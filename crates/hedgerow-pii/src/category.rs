//! The kinds of personal data, and the column types that can hold each.

/// A column's type, as far as it rules anything out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Boolean,
    Moment,
    Whole,
    Fraction,
    /// Text, a structure or an unknown type, which can hold anything.
    Open,
}

use Shape::{Boolean, Fraction, Moment, Open, Whole};

impl Shape {
    pub(crate) fn of(data_type: Option<&str>) -> Self {
        let spelled = data_type.unwrap_or_default().trim().to_ascii_lowercase();
        let mut words = spelled.split(|c: char| !c.is_ascii_alphabetic());
        match words.find(|word| !["", "nullable", "unsigned"].contains(word)).unwrap_or_default() {
            "bool" | "boolean" | "bit" | "flag" => Boolean,
            "tinyint" if spelled.contains("(1)") => Boolean,
            "date" | "time" | "datetime" | "smalldatetime" | "datetimeoffset" | "timestamp"
            | "timestamptz" => Moment,
            "int" | "uint" | "integer" | "tinyint" | "smallint" | "mediumint" | "bigint"
            | "long" | "serial" => Whole,
            // Warehouses keep whole numbers in these too.
            "number" | "numeric" | "decimal" => Whole,
            "float" | "double" | "real" | "money" => Fraction,
            _ => Open,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Category {
    position: u8,
    pub(crate) name: &'static str,
    /// Completes "suggests ...".
    pub(crate) phrase: &'static str,
    shapes: &'static [Shape],
}

impl Category {
    pub(crate) fn bit(&self) -> u16 {
        1 << self.position
    }

    pub(crate) fn can_be(&self, shape: Shape) -> bool {
        shape == Open || self.shapes.contains(&shape)
    }
}

const fn category(
    position: u8,
    name: &'static str,
    phrase: &'static str,
    shapes: &'static [Shape],
) -> Category {
    Category { position, name, phrase, shapes }
}

pub(crate) static CATEGORIES: [Category; 15] = [
    category(0, "name", "a person's name", &[]),
    category(1, "email", "an email address", &[]),
    category(2, "phone", "a phone number", &[Whole]),
    category(3, "address", "a street address or postcode", &[Whole]),
    category(4, "geolocation", "a person's position", &[Whole, Fraction]),
    category(5, "birth", "a person's birth, age or death", &[Moment, Whole, Fraction]),
    category(6, "government_id", "a government identifier", &[Whole]),
    category(7, "financial_account", "a bank account or card number", &[Whole]),
    category(8, "ip_address", "a network or device address", &[Whole]),
    category(9, "username", "a user name", &[]),
    category(10, "credential", "a password or other secret", &[]),
    category(11, "photo", "a picture of a person", &[]),
    category(12, "demographic", "a sensitive trait of a person", &[Boolean, Whole]),
    category(13, "health", "health data", &[Boolean, Whole, Fraction]),
    category(14, "income", "a person's income", &[Whole, Fraction]),
];
