//! Finds the tables in one statement's tokens.
//!
//! The scanner knows no whole grammar. It walks the tokens once, and at each keyword that can
//! introduce a table it reads as much as that needs. So syntax that it has never met does not
//! stop it, and statements need no semicolons between them. Brackets are a stack, not recursion.

mod admin;
mod change;
mod define;
mod dynamic;
mod functions;
mod query;
mod record;
mod state;
mod transfer;

use std::collections::HashMap;

use hedgerow_model::{Intent, Namespace, TableName, Target};

use crate::keywords::ends_table_list;
use crate::name::Name;
use crate::tokens::{Kind, Tokens};
use crate::{Analysis, Dialect, Session};

pub(crate) struct Scanner<'s, 'a> {
    tokens: &'s Tokens<'a>,
    session: &'s mut Session,
    context: &'s mut Context,
    budget: &'s mut Budget,
    frame: Frame,
    outer: Vec<Frame>,
    ctes: HashMap<String, Vec<query::Cte>>,
    /// Each alias, and the index of the first table that has it.
    aliases: HashMap<String, usize>,
    found: Vec<record::Found>,
    /// Gaps, and what was found in quoted SQL.
    nested: Analysis,
    /// Temporary only from the next statement on, since this one may read their namesakes.
    temporary: Vec<TableName>,
    /// What the latest `CREATE`, `ALTER` or `DROP` is about.
    defined: Option<define::Defined>,
}

/// What is known inside one pair of brackets.
#[derive(Default)]
struct Frame {
    /// The index of the closing bracket.
    end: Option<usize>,
    verb: Verb,
    /// A comma here comes before another table.
    in_list: bool,
    /// The index at which a table is due.
    table_at: Option<usize>,
    /// Set in a derived table that is the target of a change.
    source_intent: Option<Intent>,
    /// Indexes into `found` of what an `UPDATE`, `DELETE` or `MERGE` names, which may be aliases.
    targets: Vec<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Verb {
    /// `FROM` means something else here, as in `EXTRACT(year FROM d)`.
    #[default]
    None,
    Select,
    /// Between `UPDATE` and `SET`.
    UpdateTargets,
    Update,
    Delete,
    Merge,
    /// `INSERT ALL`, in which each `INTO` names a table.
    MultiInsert,
}

impl<'s, 'a> Scanner<'s, 'a> {
    pub(crate) fn new(
        tokens: &'s Tokens<'a>,
        session: &'s mut Session,
        context: &'s mut Context,
        budget: &'s mut Budget,
    ) -> Self {
        Self {
            tokens,
            session,
            context,
            budget,
            frame: Frame::default(),
            outer: Vec::new(),
            ctes: HashMap::new(),
            aliases: HashMap::new(),
            found: Vec::new(),
            nested: Analysis::default(),
            temporary: Vec::new(),
            defined: None,
        }
    }

    pub(crate) fn run(mut self, analysis: &mut Analysis) {
        let tokens = self.tokens;
        let mut at = 0;
        loop {
            if matches!(self.frame.table_at, Some(due) if due == at) {
                self.frame.table_at = None;
                at = self.table_factor(at);
                continue;
            }
            let token = tokens.get(at);
            let next = match token.kind {
                Kind::Nothing => break,
                Kind::Word => self.word(at),
                Kind::Open => Some(self.open(at)),
                Kind::Close => {
                    if let Some(outer) = self.outer.pop() {
                        self.frame = outer;
                    }
                    None
                }
                Kind::Variable => {
                    self.variable_in_query(at);
                    None
                }
                Kind::Symbol if self.frame.in_list => self.symbol_in_list(at),
                _ => None,
            };
            at = next.unwrap_or(0).max(at + 1);
        }
        self.finish(analysis);
    }

    fn open(&mut self, at: usize) -> usize {
        let end = Some(self.tokens.get(at).closed_at);
        let inner = Frame { end, source_intent: self.frame.source_intent, ..Frame::default() };
        self.outer.push(std::mem::replace(&mut self.frame, inner));
        at + 1
    }

    /// Starts a new statement or query block in this frame.
    fn begin(&mut self, verb: Verb) {
        self.frame.verb = verb;
        self.frame.in_list = false;
        self.frame.targets.clear();
    }

    /// Whether a statement can start here: at the start, or after a keyword of a block.
    fn at_start(&self, at: usize) -> bool {
        at == 0
            || (self.outer.is_empty()
                && matches!(
                    self.tokens.before(at),
                    "begin" | "then" | "else" | "do" | "loop" | "try" | "catch" | "explain"
                )
                && self.frame.verb == Verb::None)
    }

    /// In T-SQL a statement, and its CTEs, end where the next one starts.
    fn end_unterminated_statement(&mut self, at: usize) {
        match (self.tokens.before(at), self.tokens.key(at)) {
            ("union" | "all" | "except" | "intersect" | "then" | "for", _) => return,
            (_, "if" | "while") => self.context.branched = true,
            (_, "select" | "insert" | "update" | "delete" | "begin") => {}
            _ => return,
        }
        if self.frame.verb != Verb::None {
            self.ctes.clear();
            self.begin(Verb::None);
        }
    }

    /// Acts on a keyword, and gives the index to go on from if it read more than that word.
    fn word(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let (word, next) = (tokens.key(at), tokens.key(at + 1));
        if matches!(next.as_bytes(), b"." | b",") {
            return None;
        }
        if tokens.before(at) == "." || (tokens.before(at) == ":" && tokens.is_attached(at)) {
            return self.function(at);
        }
        if tokens.before(at) == ">" && matches!(word, "drop" | "set" | "call") {
            // An operator of a pipe.
            return None;
        }
        if self.session.dialect == Dialect::Tsql && self.outer.is_empty() {
            self.end_unterminated_statement(at);
        }
        match word {
            "values" if at > 0 => {
                self.frame.in_list = false;
                None
            }
            "in" if matches!(self.session.dialect, Dialect::ClickHouse | Dialect::Sqlite) => {
                self.membership(at)
            }
            "select" | "perform" => {
                if word == "select" || self.at_start(at) {
                    self.begin(Verb::Select);
                }
                None
            }
            "from" => self.from(at),
            "union" | "intersect" | "minus" => {
                self.frame.in_list = false;
                self.expect_sql(at + 1);
                None
            }
            "as" if self.defined.is_some()
                && self.frame.verb == Verb::None
                && self.outer.is_empty() =>
            {
                self.expect_sql(at + 1);
                None
            }
            "join" | "straight_join" | "apply" => self.join(at),
            "using" => self.using(at),
            "with" => self.with(at),
            "lateral" if next == "view" => {
                self.frame.in_list = false;
                None
            }
            "table" => self.table_keyword(at),
            "into" => self.select_into(at),
            "insert" | "replace" | "upsert" => self.insert(at),
            "update" => self.update(at),
            "delete" => self.delete(at),
            "merge" => self.merge(at),
            "truncate" => self.truncate(at),
            "drop" | "reassign" if next == "owned" => {
                let intent = if word == "drop" { Intent::Destructive } else { Intent::Mutate };
                let whole = self
                    .session
                    .database
                    .clone()
                    .map(|it| Namespace { database: Some(it), schema: None });
                let name = Name { parts: vec!["owned".to_owned()], at, next: at + 2 };
                self.keep(name, whole.map_or(Target::Unknown, Target::Namespace), intent, false);
                Some(at + 2)
            }
            "create" | "alter" | "drop" | "undrop" => self.definition(at),
            "references" if self.defined.is_some() => self.table(at + 1, Intent::Read),
            "set" | "let" | "declare" => self.set(at),
            "use" => self.use_namespace(at),
            "exec" | "execute" | "call" | "sp_executesql" | "sp_rename" => self.execute(at),
            "grant" | "revoke" | "deny" => self.grant(at),
            "copy" => self.copy(at),
            "if" | "elseif" | "elsif" | "else" | "while" | "loop" | "for" | "when" | "repeat" => {
                if word == "loop" && next != "join" {
                    self.begin(Verb::None);
                }
                self.context.branched |= self.frame.verb == Verb::None && self.context.procedural;
                self.frame.in_list &= word != "when"
                    && !(word == "for"
                        && matches!(next, "update" | "share" | "xml" | "json" | "no" | "key"));
                None
            }
            _ if ends_table_list(word)
                && at > 0
                && !(tokens.before(at) == "for" && next == "by") =>
            {
                self.frame.in_list &=
                    matches!(tokens.before(at), "=" | "as" | "on" | "and") || next == "=";
                None
            }
            _ if self.at_start(at) && tokens.before(at) != "explain" => self.command(at),
            "pivot" | "unpivot" | "summarize" | "describe"
                if matches!(tokens.before(at), "(" | "as" | ")")
                    && next != "("
                    && !self.frame.in_list =>
            {
                self.command(at)
            }
            _ if next == "(" => self.function(at),
            _ if self.context.procedural => self.assignment(at, at + 1),
            _ => None,
        }
    }
}

/// Limits that a script shares with all the SQL quoted inside it.
pub(crate) struct Budget {
    /// Bytes that the parser may still read.
    pub(crate) parser: usize,
    /// Bytes of quoted SQL and of variables' values that may still be read.
    pub(crate) quoted: usize,
}

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    /// How many strings enclose it.
    pub(crate) depth: usize,
    /// In a block or a routine, where a statement may start with a variable's name.
    pub(crate) procedural: bool,
    /// After a branch or in a loop, where an assignment may or may not have run.
    pub(crate) branched: bool,
}

impl Budget {
    pub(crate) fn for_script(sql: &str) -> Self {
        Self { parser: 32 << 10, quoted: (1 << 20) + 2 * sql.len() }
    }
}
