//! An abstract interpreter for Python. It follows every branch that may be taken, and runs nothing.
//!
//! `launch` finds the code that a command runs, and `notebook` and `magics` cut notebooks into
//! cells. `statements`, `expressions` and `calls` walk the tree, with `imports`, `strings`, `stdlib`
//! and `system` for what Python itself provides. A call into a library goes to `sinks`, whose rows
//! are in `table`, and to `stores` for buckets. A value that only running would reveal is a hole.

mod bodies;
mod calls;
mod connections;
mod expressions;
mod imports;
mod launch;
mod limits;
mod listing;
mod magics;
mod notebook;
mod orm;
mod settings;
mod sinks;
mod statements;
mod stdlib;
mod stores;
mod strings;
mod system;
mod table;
mod value;

use std::collections::{HashMap, HashSet};
use std::mem::replace;
use std::path::PathBuf;
use std::rc::Rc;

use hedgerow_model::Position;
use hedgerow_sql::Session;
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{ModModule, PySourceType, Suite};
use ruff_python_parser::{Mode, Parsed, lexer, parse_unchecked_source};
use ruff_text_size::Ranged;

use self::calls::Function;
use self::value::Value;
use crate::Walker;
use crate::base::{HOLE, Invocation, Stream, Text};

pub(crate) use self::launch::{flagged_notebooks, jupyter, launcher, papermill, python};
pub(crate) use self::notebook::{edit_cell, read_notebook};
pub(crate) use self::settings::databases;
pub(crate) use self::table::calls_sink;

/// How deep a tree may be parsed, and how deep calls and expressions are followed together.
const MAX_NESTING: usize = 600;
const MAX_DEPTH: usize = 150;
const MAX_STEPS: usize = 2_000_000;
/// After this many steps, a function that reaches no data is not read again for the same text.
const EASY_STEPS: usize = 5_000;

#[derive(Default)]
struct Scope {
    names: HashMap<String, Value>,
    /// Where else a name is looked for: the enclosing scope, or the class and its bases.
    parents: Vec<usize>,
    /// Names declared `global` or `nonlocal`.
    shared: HashSet<String>,
}

/// Where the interpreter is.
#[derive(Clone, Default)]
struct Frame {
    code: Rc<Text>,
    /// The bodies in `code` that are kept apart from its tree.
    bodies: Rc<bodies::Bodies>,
    file: Rc<PathBuf>,
    scope: usize,
    returned: Vec<Value>,
    yielded: Vec<Value>,
}

struct Python<'a, 'w> {
    walker: &'a mut Walker<'w>,
    call: Invocation,
    frame: Frame,
    scopes: Vec<Scope>,
    functions: Vec<Function>,
    modules: HashMap<PathBuf, usize>,
    /// Folders in which imports are looked for.
    roots: Vec<PathBuf>,
    /// The first stands for every connection that could not be traced.
    sessions: Vec<Session>,
    has_local_tables: bool,
    /// For each open branch, the values that its assignments have replaced.
    branches: Vec<HashMap<(usize, String), Option<Value>>>,
    /// Strings that count as SQL in written code, unless they start at a place in `used`.
    constants: Vec<Text>,
    used: HashSet<Position>,
    /// Where a test's parameters start. They are SQL only if a known call runs them.
    samples: HashSet<Position>,
    /// What each function gave for the texts that it was given, since the work stopped being easy.
    passed: HashMap<(usize, Option<usize>, String), Value>,
    /// How many times SQL, a bucket or a command has been reached.
    reached: usize,
    /// The project's modules that lie past the limit.
    skipped: HashSet<PathBuf>,
    /// Inside a loop over an empty listing, where nothing is to be known of the item.
    is_idle: bool,
    /// Methods that were called on values that could not be traced.
    untraced: HashSet<String>,
    /// The script's `argparse` options, and its notebook parameters.
    options: Vec<(Text, Value)>,
    /// Files that were opened for writing and are still empty.
    emptied: HashSet<PathBuf>,
    /// A variable that is not seen is taken to be unset, as it is for any other file of settings.
    is_settings: bool,
    /// Inside an imported module's top level.
    importing: bool,
    /// Inside an assertion or an exception, where a string is not taken for SQL by its looks.
    quoting: bool,
    depth: usize,
    steps: usize,
    /// How many batches of steps the walker has been charged for.
    paid_for: usize,
}

/// Reads a script. The invocation's program is its file.
pub(crate) fn read(walker: &mut Walker<'_>, code: &Text, call: &Invocation) -> Stream {
    walker.use_quoted(code);
    interpret(walker, call, |python| python.script(code))
}

fn interpret(walker: &mut Walker<'_>, call: &Invocation, read: impl FnOnce(&mut Python)) -> Stream {
    walker.nested(|walker| {
        let (file, sessions) = (walker.path(&call.program), vec![walker.session()]);
        let mut python = Python {
            roots: imports::roots(walker, call, &file),
            walker,
            call: call.clone(),
            frame: Frame { file: Rc::new(file), ..Frame::default() },
            scopes: vec![Scope::default()],
            functions: Vec::new(),
            modules: HashMap::new(),
            sessions,
            has_local_tables: false,
            branches: Vec::new(),
            constants: Vec::new(),
            used: HashSet::new(),
            samples: HashSet::new(),
            passed: HashMap::new(),
            reached: 0,
            skipped: HashSet::new(),
            is_idle: false,
            untraced: HashSet::new(),
            options: Vec::new(),
            emptied: HashSet::new(),
            is_settings: false,
            importing: false,
            quoting: false,
            depth: 0,
            steps: 0,
            paid_for: 0,
        };
        python.set("__name__", Text::from("__main__").into());
        read(&mut python);
        python.call_the_rest();
        python.judge_constants();
        python.touch_unused();
    });
    Stream::output_of("python")
}

impl Python<'_, '_> {
    /// Reads code in the current scope. What follows a syntax error is still read.
    fn source(&mut self, code: &Text) {
        if !self.walker.spend(code) {
            return;
        }
        if code.has_hole() && code.lines().any(|line| line.trim() == HOLE) {
            self.walker.report_left_out();
        }
        let set_aside =
            (self.is_muted() && !code.has_hole()).then(|| bodies::set_aside(code)).flatten();
        let (rest, bodies) = set_aside.unzip();
        let mut statements = self.parse(rest.as_deref().unwrap_or(code), code);
        let mut bodies = bodies.unwrap_or_default();
        bodies::take(&mut statements, &mut bodies);
        let outer = (
            replace(&mut self.frame.code, Rc::new(code.clone())),
            replace(&mut self.frame.bodies, bodies.into()),
        );
        // An edit may leave a function's body at the top level, so `return` ends nothing here.
        for statement in &statements {
            self.statement(statement);
        }
        (self.frame.code, self.frame.bodies) = outer;
    }

    /// `text` is `code`, or as much of it as is needed now.
    fn parse(&mut self, text: &str, code: &Text) -> Suite {
        if !nests_too_deeply(text) {
            return parsed(text).into_suite();
        }
        self.walker.is_incomplete |= self.walker.executes;
        self.walker.unreadable_at(
            format!("the Python is nested over the limit of {MAX_NESTING} levels"),
            code,
        );
        crate::languages::literals::read_hashed(self.walker, code, &self.call);
        Suite::default()
    }

    /// Pays for one step and one level. False means stop: the reason has been recorded.
    fn enter(&mut self) -> bool {
        self.steps += 1;
        if self.steps / 512 != std::mem::replace(&mut self.paid_for, self.steps / 512)
            && !self.walker.step()
        {
            self.steps = MAX_STEPS;
        }
        let affordable = self.steps < MAX_STEPS && self.depth < MAX_DEPTH;
        if affordable {
            self.depth += 1;
        } else {
            self.walker.is_incomplete |= self.walker.executes;
            self.walker.unreadable(format!(
                "the Python is over the limit of {MAX_STEPS} steps or {MAX_DEPTH} levels"
            ));
        }
        affordable
    }

    /// An import touches nothing in code that is only written.
    fn is_muted(&self) -> bool {
        self.importing && !self.walker.executes
    }

    fn written(&self, node: &impl Ranged) -> Text {
        self.frame.code.slice(node.range().into())
    }

    fn new_scope(&mut self, parents: Vec<usize>) -> usize {
        self.scopes.push(Scope { parents, ..Scope::default() });
        self.scopes.len() - 1
    }

    /// The nearest scope from `start` that has `name`, and its value there.
    fn find(&self, start: usize, name: &str) -> Option<(usize, &Value)> {
        let mut pending = vec![start];
        for _ in 0..MAX_DEPTH {
            let index = pending.pop()?;
            let scope = self.scopes.get(index)?;
            if let Some(value) = scope.names.get(name) {
                return Some((index, value));
            }
            pending.extend(scope.parents.iter().rev());
        }
        None
    }

    fn lookup(&self, name: &str) -> Option<Value> {
        self.find(self.frame.scope, name).map(|(_, value)| value.clone())
    }

    fn set(&mut self, name: &str, value: Value) {
        let here = self.frame.scope;
        let is_shared = self.scopes.get(here).is_some_and(|scope| scope.shared.contains(name));
        let owner = is_shared.then(|| self.find(here, name)).flatten();
        self.set_in(owner.map_or(here, |(scope, _)| scope), name, value);
    }

    fn set_in(&mut self, scope: usize, name: &str, value: Value) {
        let old = self.scopes.get_mut(scope).and_then(|s| s.names.insert(name.into(), value));
        if let Some(branch) = self.branches.last_mut() {
            branch.entry((scope, name.into())).or_insert(old);
        }
    }
}

/// Whether text is Python, as opposed to a shell's or another language's.
pub(crate) fn is_valid(code: &str) -> bool {
    nests_too_deeply(code) || parsed(code).has_valid_syntax()
}

/// With IPython's magics. The parser panics on some of those in broken code, which is then read without them.
fn parsed(code: &str) -> Parsed<ModModule> {
    let as_type = |source_type| parse_unchecked_source(code, source_type);
    std::panic::catch_unwind(|| as_type(PySourceType::Ipynb))
        .unwrap_or_else(|_| as_type(PySourceType::Python))
}

/// The parser grows its own stack, but copying or dropping a very deep tree would overflow ours.
fn nests_too_deeply(code: &str) -> bool {
    use TokenKind::*;
    let mut lexer = lexer::lex(code, Mode::Ipython);
    let (mut floors, mut floor, mut depth, mut indent) = (Vec::new(), 0, 0, 0_usize);
    while depth + indent * 4 < MAX_NESTING {
        match lexer.next_token() {
            EndOfFile => return false,
            Lpar | Lsqb | Lbrace => {
                depth += 1;
                floors.push((floor, depth));
                floor = depth;
            }
            Rpar | Rsqb | Rbrace => (floor, depth) = floors.pop().unwrap_or((floor, depth)),
            Lambda => (floor, depth) = (depth + 1, depth + 1),
            Comma | Semi => depth = floor,
            Newline => (floor, depth) = (0, 0),
            Indent => indent += 1,
            Dedent => indent = indent.saturating_sub(1),
            kind => depth += usize::from(kind.is_operator() || kind.is_keyword()),
        }
    }
    true
}
