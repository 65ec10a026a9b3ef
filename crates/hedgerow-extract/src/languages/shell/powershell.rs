//! Rewrites PowerShell as the shell script that would do the same to data and files.

use super::pieces::Scanner;
use crate::base::{HOLE, Text, is_name_char, leading_name, listed, tail};

const LISTERS: &str = "get-childitem gci dir ls";
/// Cmdlets and their aliases, in lower case.
const COMMANDS: &[(&str, &str)] = &[
    ("get-content gc type", "cat"),
    ("write-output write write-host", "echo"),
    ("set-location sl chdir", "cd"),
    ("push-location", "pushd"),
    ("pop-location", "popd"),
    ("remove-item ri del erase rd", "rm"),
    ("move-item mi move rename-item ren", "mv"),
    ("copy-item cpi copy", "cp"),
    ("set-content sc out-file tee-object new-item ni clear-content", "set-content"),
    ("add-content ac", "set-content -append"),
    ("invoke-expression iex", "eval"),
    ("out-string sort-object", "cat"),
    (LISTERS, "get-childitem"),
    ("get-item test-path select-string sls get-command get-filehash", "test"),
];
/// Parameters whose value the matching program takes by position, and switches that it lacks.
const DROPPED: &str =
    "-path -literalpath -filepath -destination -newname -raw -recurse -force -nonewline";
const WORD_ENDS: &str = " \t\r\n;|&(){}'\"`$,<>";

struct Translator<'a> {
    scanner: Scanner<'a>,
    script: Text,
    starts_statement: bool,
    /// What ends each open bracket or brace.
    closers: Vec<&'static str>,
    in_foreach: bool,
    /// The statement in hand starts with a listing, whose items are lines.
    in_listing: bool,
    /// A listing is being assigned or looped over. Its `$(` closes at this depth of brackets.
    captured_at: Option<usize>,
    /// The variables that hold listings.
    listings: Vec<String>,
}

pub(crate) fn from_powershell(script: &Text) -> Text {
    let mut translator = Translator {
        scanner: Scanner::new(script),
        script: Text::default(),
        starts_statement: true,
        closers: Vec::new(),
        in_foreach: false,
        in_listing: false,
        captured_at: None,
        listings: Vec::new(),
    };
    while let Some(c) = translator.scanner.peek() {
        translator.token(c);
    }
    translator.end_statement();
    translator.script
}

impl Translator<'_> {
    fn token(&mut self, c: char) {
        let rest = self.scanner.rest();
        if self.scanner.eat("`\n") || self.scanner.eat("`\r\n") {
            return self.script.push_str(" ");
        }
        if self.scanner.eat("<#") {
            return self.scanner.advance(rest.find("#>").unwrap_or(rest.len()));
        }
        let first = self.starts_statement;
        self.starts_statement &= c.is_whitespace();
        if self.in_foreach && self.script.ends_with(" in ") && starts_listing(rest) {
            self.script.push_str("$( ");
            (self.captured_at, self.starts_statement) = (Some(self.closers.len()), true);
            return;
        }
        let is_string = rest.trim_start_matches('@').starts_with(['\'', '"']);
        if first && c == '$' && self.assignment() {
            return;
        }
        // A value on its own is printed.
        self.script.push_str(if first && (is_string || c == '$') { "echo " } else { "" });
        match c {
            _ if is_string => self.string(),
            '#' => drop(self.scanner.take_until(|c| c == '\n')),
            '$' | '@' if tail(rest, 1).starts_with('(') => self.scanner.advance(1),
            '$' => self.variable(),
            '&' if first => self.scanner.advance(1),
            '&' if self.script.ends_with('>') => self.script.push(&self.scanner.take_char()),
            '\n' if self.script.trim_end().ends_with('|') => self.scanner.advance(1),
            '\n' | ';' | '|' | '&' => {
                if c != '|' {
                    self.end_statement();
                }
                self.script.push(&self.scanner.take(if rest.starts_with("&&") { 2 } else { 1 }));
                self.starts_statement = true;
            }
            '(' if first => self.open("( ", " )"),
            '(' if self.script.ends_with("in ") => self.open_list(),
            '(' => self.open("\"$( ", " )\""),
            '{' if std::mem::take(&mut self.in_foreach) => self.open("\ndo :\n", "\ndone\n"),
            '{' => self.open("\n", "\n"),
            ')' | '}' => {
                self.end_statement();
                self.scanner.advance(1);
                self.script.push_str(self.closers.pop().unwrap_or_default());
                self.starts_statement = c == '}';
            }
            ',' => {
                self.scanner.advance(1);
                self.script.push_str(" ");
            }
            '`' => {
                self.scanner.advance(1);
                let escaped = self.scanner.take_char();
                self.literal(&escaped);
            }
            _ if WORD_ENDS.contains(c) => self.script.push(&self.scanner.take_char()),
            _ => self.word(first),
        }
    }

    fn end_statement(&mut self) {
        self.in_listing = false;
        if self.captured_at.take_if(|depth| *depth == self.closers.len()).is_some() {
            self.script.push_str(" )");
        }
    }

    fn open(&mut self, opener: &str, closer: &'static str) {
        self.scanner.advance(1);
        self.script.push_str(opener);
        self.closers.push(closer);
        self.starts_statement = true;
    }

    fn open_list(&mut self) {
        self.open("", "");
        self.starts_statement = false;
    }

    fn word(&mut self, first: bool) {
        let word = self.scanner.take_until(|c| WORD_ENDS.contains(c));
        let lower = word.to_lowercase();
        let head = self.scanner.rest().trim_start().strip_prefix('(').map(str::trim_start);
        if let Some(variable) =
            head.and_then(|head| head.strip_prefix('$')).filter(|_| first && lower == "foreach")
        {
            let name = leading_name(variable);
            let values = tail(tail(variable, name.len()).trim_start(), 2).trim_start();
            self.scanner.advance(self.scanner.rest().len() - values.len());
            self.script.push_str(&format!("for {} in ", name.to_uppercase()));
            self.closers.push("");
            self.in_foreach = true;
        } else if let Some((_, program)) =
            COMMANDS.iter().find(|(names, _)| first && listed(names, &lower))
        {
            self.in_listing |= listed(LISTERS, &lower);
            self.script.push_str(program);
        } else if first
            && self.in_listing
            && listed("foreach-object foreach %", &lower)
            && self.scanner.rest().trim_start().starts_with('{')
        {
            self.script.push_str("while read -r _");
            self.in_foreach = true;
        } else if self.in_listing && lower == "-recurse" {
            self.script.push_str("-r");
        } else if self.in_listing && word.contains('*') {
            // The cmdlet applies a wildcard itself, in every folder.
            self.literal(&word.replaced("\\", &"/".into()));
        } else if first && listed("if elseif else while do for switch function", &lower) {
            self.script.push_str("test");
        } else if lower == "-encoding" || lower == "-erroraction" {
            self.scanner.take_until(|c| c != ' ');
            self.scanner.take_until(|c| WORD_ENDS.contains(c));
        } else if !listed(DROPPED, &lower) {
            self.script.push(&word.replaced("\\", &"/".into()));
        }
    }

    /// `$name = value`, if that is what comes next.
    fn assignment(&mut self) -> bool {
        let (name, length) = variable_name(self.scanner.rest());
        let Some(value) =
            tail(self.scanner.rest(), length).trim_start().strip_prefix('=').map(str::trim_start)
        else {
            return false;
        };
        let exported =
            self.scanner.rest().get(..5).is_some_and(|start| start.eq_ignore_ascii_case("$env:"));
        self.scanner.advance(self.scanner.rest().len() - value.len());
        self.script.push_str(&format!("{}{name}=", if exported { "export " } else { "" }));
        if starts_listing(value) {
            self.script.push_str("$( ");
            (self.captured_at, self.starts_statement) = (Some(self.closers.len()), true);
            self.listings.push(name);
        } else if !value.trim_start_matches('@').starts_with(['\'', '"', '$', '(']) {
            // The output of a command, which is read as a statement of its own.
            self.script.push_str(&format!("{}\n", HOLE));
            self.starts_statement = true;
        }
        true
    }

    fn variable(&mut self) {
        let (name, length) = variable_name(self.scanner.rest());
        self.scanner.advance(length);
        let member = self.scanner.rest().get(..9);
        if member.is_some_and(|member| member.eq_ignore_ascii_case(".FullName")) {
            self.scanner.advance(9);
        }
        self.script.push_str(&match name.as_str() {
            _ if self.in_foreach && self.listings.contains(&name) => format!("${{{name}}}"),
            "" => "'$'".into(),
            "NULL" => "/dev/null".into(),
            _ => format!("\"${{{name}}}\""),
        });
    }

    fn string(&mut self) {
        let is_here = self.scanner.eat("@");
        let quote = self.scanner.take_char();
        let end = if is_here { format!("\n{}@", quote.as_str()) } else { quote.to_string() };
        let expands = quote.as_str() == "\"";
        self.script.push_str("''");
        while let Some(c) = self.scanner.peek() {
            if self.scanner.eat(&end) {
                if is_here || !self.scanner.eat(&end) {
                    break;
                }
                self.literal(&quote);
            } else if expands && self.scanner.eat("$(") {
                let inside = self.scanner.take_until(|c| c == ')');
                self.scanner.advance(1);
                let (name, length) = variable_name(&inside);
                let is_variable = inside.starts_with('$') && length == inside.len();
                self.script.push(&if is_variable {
                    format!("\"${name}\"").into()
                } else {
                    inside.between("\"$(", ")\"")
                });
            } else if expands && c == '$' {
                self.variable();
            } else if expands && self.scanner.eat("`") {
                let escaped = self.scanner.take_char();
                self.literal(&if listed("n r t", &escaped) { "\n".into() } else { escaped });
            } else {
                let mut run = self.scanner.take_char();
                run.push(&self.scanner.take_until(|c| "'\"`$\n".contains(c)));
                // A backslash in one word is taken to part folders.
                let is_path = run.contains('\\')
                    && !run.contains(char::is_whitespace)
                    && run.rfind('\\') != Some(0);
                self.literal(&if is_path { run.replaced("\\", &"/".into()) } else { run });
            }
        }
    }

    fn literal(&mut self, text: &Text) {
        self.script.push(&text.single_quoted());
    }
}

fn starts_listing(text: &str) -> bool {
    let word = text.trim_start_matches('(').split(|c| WORD_ENDS.contains(c)).next();
    word.is_some_and(|word| listed(LISTERS, &word.to_lowercase()))
}

/// The name in `$name`, `${name}` or `$env:name`, in one letter case, and the length of the whole.
fn variable_name(text: &str) -> (String, usize) {
    let braced = tail(text, 1).starts_with('{');
    let start = 1 + usize::from(braced);
    let scope = text
        .get(start..start + 4)
        .filter(|scope| scope.eq_ignore_ascii_case("env:"))
        .map_or(0, str::len);
    let name: String = tail(text, start + scope).chars().take_while(|c| is_name_char(*c)).collect();
    let end = start + scope + name.len();
    (name.to_uppercase(), end + usize::from(braced && tail(text, end).starts_with('}')))
}
