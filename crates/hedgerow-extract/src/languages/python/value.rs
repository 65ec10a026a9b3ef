//! What the interpreter knows of a Python value.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::base::{HOLE, Text};

const MAX_OPTIONS: usize = 64;
const MAX_DEPTH: u8 = 12;
pub(super) const MAX_ITEMS: usize = 2_000;
const MAX_TRAIL: usize = 160;

#[derive(Clone, Default)]
pub(super) enum Value {
    #[default]
    Unknown,
    /// What was left out to stay within a limit.
    Excess,
    None,
    Bool(bool),
    Int(i64),
    Str(Rc<Text>),
    /// A list, tuple or set, with how deeply it nests.
    List(Rc<Vec<Value>>, u8),
    Dict(Rc<Vec<(Text, Value)>>, u8),
    /// One of these, by the branch that was taken. None of them is an `Either`.
    /// With one option, it is a likely value that decides no branch.
    Either(Rc<Vec<Value>>),
    /// A function of the project, and the instance that it is bound to.
    Function(usize, Option<usize>),
    Class(usize),
    /// An instance, or a module of the project.
    Scope(usize),
    Path(Rc<Text>),
    /// An open file, by its name.
    File(Rc<Text>),
    /// The content of a SQL file that cannot be read, with the cause.
    Unread(Rc<str>),
    Foreign(Rc<Foreign>),
}

/// Something from a library, known by how it was reached.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Foreign {
    /// Such as `pyspark.sql.SparkSession.builder`.
    pub(super) trail: String,
    pub(super) session: Option<usize>,
    /// What builder calls have set, by lower-cased key.
    pub(super) settings: BTreeMap<String, Text>,
    /// The table or the object-store address that it stands for.
    pub(super) subject: Option<Text>,
}

impl Foreign {
    pub(super) fn named(trail: &str) -> Self {
        Self { trail: trail.into(), ..Self::default() }
    }

    pub(super) fn then(&self, name: &str) -> Self {
        let mut next = self.clone();
        if next.trail.len() < MAX_TRAIL {
            next.trail = format!("{}.{name}", self.trail).trim_start_matches('.').into();
        }
        next
    }

    /// Whether the trail mentions one of these lower-case words.
    pub(super) fn is_within(&self, words: &str) -> bool {
        let trail = self.trail.to_lowercase();
        words.split_ascii_whitespace().any(|word| trail.contains(word))
    }
}

impl From<Foreign> for Value {
    fn from(foreign: Foreign) -> Self {
        Self::Foreign(Rc::new(foreign))
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Str(Rc::new(text))
    }
}

impl Value {
    pub(super) fn list(mut items: Vec<Self>) -> Self {
        if items.len() > MAX_ITEMS {
            items.truncate(MAX_ITEMS);
            items.push(Self::Excess);
        }
        let depth = items.iter().map(Self::depth).max().unwrap_or(0) + 1;
        if depth > MAX_DEPTH { Self::Excess } else { Self::List(Rc::new(items), depth) }
    }

    pub(super) fn dict(entries: Vec<(Text, Self)>) -> Self {
        let depth = entries.iter().map(|(_, value)| value.depth()).max().unwrap_or(0) + 1;
        let fits = depth <= MAX_DEPTH && entries.len() <= MAX_ITEMS;
        if fits { Self::Dict(Rc::new(entries), depth) } else { Self::Excess }
    }

    pub(super) fn either(values: impl IntoIterator<Item = Self>) -> Self {
        let (mut options, mut is_doubtful) = (Vec::<Self>::new(), false);
        let mut spare = MAX_OPTIONS * 4;
        for value in values {
            is_doubtful |= matches!(value, Self::Either(_));
            for option in value.options() {
                if options.iter().any(|known| known.stands_for(option)) {
                    continue;
                }
                if options.len() < MAX_OPTIONS {
                    options.push(option.clone());
                    continue;
                }
                // The first option took every branch, and so has every optional clause.
                let texts = option.string().zip(options.first().and_then(Self::string));
                if spare == 0 || !texts.is_some_and(|(part, whole)| is_shortened(part, whole)) {
                    options.push(Self::Excess);
                    return Self::Either(Rc::new(options));
                }
                spare -= 1;
            }
        }
        if options.len() > 1 || is_doubtful {
            Self::Either(Rc::new(options))
        } else {
            options.pop().unwrap_or_default()
        }
    }

    /// Whether following `other` as well could find nothing more.
    fn stands_for(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unknown, Self::Unknown) | (Self::Excess, Self::Excess) => true,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Str(a), Self::Str(b)) | (Self::Path(a), Self::Path(b)) => a == b,
            (Self::Scope(a), Self::Scope(b)) | (Self::Class(a), Self::Class(b)) => a == b,
            (Self::Function(a, a_owner), Self::Function(b, b_owner)) => {
                (a, a_owner) == (b, b_owner)
            }
            (Self::List(a, _), Self::List(b, _)) => Rc::ptr_eq(a, b),
            (Self::Dict(a, _), Self::Dict(b, _)) => Rc::ptr_eq(a, b),
            (Self::Foreign(a), Self::Foreign(b)) => a == b,
            _ => self.same(other) == Some(true),
        }
    }

    fn depth(&self) -> u8 {
        match self {
            Self::List(_, depth) | Self::Dict(_, depth) => *depth,
            Self::Either(options) => options.iter().map(Self::depth).max().unwrap_or(0),
            _ => 0,
        }
    }

    pub(super) fn options(&self) -> &[Self] {
        if let Self::Either(options) = self { options } else { std::slice::from_ref(self) }
    }

    pub(super) fn map(&self, change: impl FnMut(&Self) -> Self) -> Self {
        Self::either(self.options().iter().map(change))
    }

    /// What `str()` gives.
    pub(super) fn text(&self) -> Text {
        match self {
            Self::Int(number) => number.to_string().into(),
            _ if self.has_excess() => excess_text(),
            _ => self.string().cloned().unwrap_or_else(Text::hole),
        }
    }

    /// The memory that its text takes.
    pub(super) fn weight(&self) -> usize {
        self.options().iter().filter_map(Self::string).map(Text::weight).sum()
    }

    pub(super) fn has_excess(&self) -> bool {
        matches!(self.options().last(), Some(Self::Excess))
    }

    pub(super) fn string(&self) -> Option<&Text> {
        if let [Self::Str(text) | Self::Path(text)] = self.options() { Some(text) } else { None }
    }

    /// A string or a path that is known in full, on every branch.
    pub(super) fn sure(&self) -> Option<&Text> {
        match self {
            Self::Str(text) | Self::Path(text) if !text.has_hole() => Some(text),
            _ => None,
        }
    }

    /// Every string that it may be or hold. The text of an excess stands for those past a limit.
    pub(super) fn strings(&self) -> Vec<Text> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        for _ in 0..4 * MAX_ITEMS {
            match pending.pop() {
                Some(Self::Str(text)) => found.push(Text::clone(text)),
                Some(Self::List(items, _) | Self::Either(items)) => {
                    pending.extend(items.iter().rev())
                }
                Some(Self::Dict(entries, _)) => pending.extend(entries.iter().map(|(_, v)| v)),
                Some(Self::Excess) => found.push(excess_text()),
                Some(_) => {}
                None => break,
            }
        }
        found.extend(pending.pop().map(|_| excess_text()));
        found
    }

    /// What iterating over it yields.
    pub(super) fn items(&self) -> Vec<Self> {
        match self {
            Self::List(items, _) => items.to_vec(),
            Self::Dict(entries, _) => entries.iter().map(|(key, _)| key.clone().into()).collect(),
            Self::Either(options) => {
                let mut all = options.iter().flat_map(Self::items);
                let mut items: Vec<Self> = all.by_ref().take(MAX_ITEMS).collect();
                items.extend(all.next().map(|_| Self::Excess));
                items
            }
            // An item of a listing lies in the folder that was listed.
            Self::Foreign(_) | Self::Excess => vec![self.clone()],
            _ => vec![Self::Unknown],
        }
    }

    pub(super) fn entries(&self) -> &[(Text, Self)] {
        if let Self::Dict(entries, _) = self { entries } else { &[] }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().rfind(|(known, _)| known.as_str() == key).map(|(_, value)| value)
    }

    pub(super) fn foreign(&self) -> Option<&Foreign> {
        self.options().iter().find_map(|option| match option {
            Self::Foreign(foreign) => Some(&**foreign),
            _ => None,
        })
    }

    /// Collections may have been filled in ways that were not followed, so they give no answer.
    pub(super) fn truth(&self) -> Option<bool> {
        match self {
            Self::None => Some(false),
            Self::Bool(truth) => Some(*truth),
            Self::Str(text) if !text.has_hole() => Some(!text.is_empty()),
            _ => None,
        }
    }

    /// Whether two values are equal, if that can be told.
    pub(super) fn same(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::None, Self::None) => Some(true),
            (Self::None, Self::Str(_)) | (Self::Str(_), Self::None) => Some(false),
            (Self::Bool(a), Self::Bool(b)) => Some(a == b),
            (Self::Str(a), Self::Str(b)) if !a.has_hole() && !b.has_hole() => Some(a == b),
            _ => None,
        }
    }

    /// The two as strings, one after the other, in every combination.
    pub(super) fn followed_by(&self, other: &Self) -> Self {
        let pairs = self.options().iter().flat_map(|a| other.options().iter().map(move |b| (a, b)));
        Self::either(pairs.map(|(a, b)| Text::join([&a.text(), &b.text()], "").into()))
    }
}

/// The arguments of a call.
#[derive(Clone, Default)]
pub(super) struct Args {
    pub(super) positional: Vec<Value>,
    pub(super) named: Vec<(Text, Value)>,
    /// Some were unpacked from a value that is not known.
    pub(super) open: bool,
}

impl Args {
    pub(super) fn of(positional: Vec<Value>) -> Self {
        Self { positional, ..Self::default() }
    }

    /// The first that is given of a list of positions and keywords, such as `"0 sql"`.
    pub(super) fn get(&self, places: &str) -> Option<&Value> {
        let found =
            places.split_ascii_whitespace().find_map(|place| match place.parse::<usize>() {
                Ok(index) => self.positional.get(index),
                Err(_) => self.named.iter().rfind(|(key, _)| key.as_str() == place).map(|(_, v)| v),
            });
        found.filter(|value| !matches!(value, Value::None))
    }

    pub(super) fn value(&self, places: &str) -> Value {
        self.get(places).cloned().unwrap_or_default()
    }

    pub(super) fn text(&self, places: &str) -> Option<Text> {
        self.get(places).map(Value::text)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }
}

/// Stands between two holes, so that it survives every way of building a string.
pub(super) const MARK: &str = "beyond_limits";

pub(super) fn excess_text() -> Text {
    format!("{HOLE}{MARK}{HOLE}").into()
}

/// Whether `part` is `whole` without some of its words, as a query is without an optional clause.
pub(super) fn is_shortened(part: &str, whole: &str) -> bool {
    let mut words = whole.split_whitespace();
    part.split_whitespace().all(|word| words.any(|it| it == word))
}

pub(super) fn join_path(folder: &Text, name: &Text) -> Text {
    if std::path::Path::new(name.as_str()).has_root() || folder.is_empty() {
        return name.clone();
    }
    Text::join([&folder.part(folder.trim_end_matches('/')), name], "/")
}

pub(super) fn path_value(path: impl Into<Text>) -> Value {
    Value::Path(Rc::new(path.into()))
}
