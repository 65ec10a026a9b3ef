//! Cuts a command into shell words, as far as is needed to tell which of them can be kept.
//!
//! It takes any text, since an excerpt may be cut short and a heredoc may hold another language.

/// Stands for text that the shell would put in, or whose quoting is in doubt.
const HOLE: &str = "$_";
const DEEPEST: usize = 32;
const OPERATORS: &[&str] =
    &["2>&1", "&&", "||", ">>", "2>", "&>", "<<<", ";", "|", "&", "(", ")", "<", ">"];

pub(super) enum Token<'a> {
    Space(&'a str),
    Operator(&'a str),
    Comment,
    Word(Word<'a>),
    /// The `<<` of a heredoc, with its delimiter.
    Heredoc,
    HeredocBody(&'a str),
}

#[derive(Default)]
pub(super) struct Word<'a> {
    /// Without its quotes.
    pub(super) text: String,
    /// The length of the part of `text` before the first quote, if there is one.
    pub(super) quoted_from: Option<usize>,
    /// Whether that is a single quote.
    pub(super) is_single_quoted: bool,
    /// The command in each `$(…)`.
    pub(super) substitutions: Vec<&'a str>,
    /// How many of those it is inside.
    depth: usize,
}

pub(super) fn tokens(command: &str) -> Vec<Token<'_>> {
    tokens_at(command, 0).0
}

/// Inside `depth` substitutions, it ends at the bracket that closes the last. Also gives the rest.
fn tokens_at(mut rest: &str, depth: usize) -> (Vec<Token<'_>>, &str) {
    let (mut tokens, mut delimiters, mut brackets) = (Vec::new(), Vec::<String>::new(), 0_isize);
    while let Some(next) = rest.chars().next() {
        brackets += isize::from(next == '(') - isize::from(next == ')');
        if depth > 0 && brackets < 0 {
            break;
        }
        let operator = OPERATORS.iter().find(|it| rest.starts_with(**it));
        if next == '\n' {
            tokens.push(Token::Operator(take(&mut rest, 1)));
            for delimiter in delimiters.drain(..) {
                let lines = rest.split_inclusive('\n').take_while(|it| it.trim() != delimiter);
                let length = lines.map(str::len).sum();
                tokens.push(Token::HeredocBody(take(&mut rest, length)));
                take_until(&mut rest, "\n");
            }
        } else if next.is_whitespace() || rest.starts_with("\\\n") {
            let length = if next == '\\' { 2 } else { next.len_utf8() };
            tokens.push(Token::Space(take(&mut rest, length)));
        } else if next == '#' {
            take_until(&mut rest, "\n");
            tokens.push(Token::Comment);
        } else if rest.starts_with("<<") && !rest.starts_with("<<<") {
            rest = rest.trim_start_matches(['<', '-', ' ', '\t']);
            delimiters.push(word(&mut rest, depth).text);
            tokens.push(Token::Heredoc);
        } else if let Some(operator) = operator {
            tokens.push(Token::Operator(take(&mut rest, operator.len())));
        } else {
            tokens.push(Token::Word(word(&mut rest, depth)));
        }
    }
    (tokens, rest)
}

fn take<'a>(rest: &mut &'a str, length: usize) -> &'a str {
    let (taken, after) = rest.split_at(rest.ceil_char_boundary(length));
    *rest = after;
    taken
}

fn take_until<'a>(rest: &mut &'a str, end: &str) -> &'a str {
    take(rest, rest.find(end).unwrap_or(rest.len()))
}

fn word<'a>(rest: &mut &'a str, depth: usize) -> Word<'a> {
    let (mut word, mut just_closed, mut trusted) = (Word { depth, ..Word::default() }, None, None);
    // Then it is an argument in another language, and is whole.
    let mut ends_at_comma = false;
    while let Some(next) = rest.chars().next() {
        if next == '(' && word.text.ends_with('=') {
            take_bracketed(rest, '(', ')');
            word.text.push_str(HOLE);
            continue;
        }
        if next.is_whitespace() || ";|&()<>".contains(next) || rest.starts_with("\\\n") {
            break;
        }
        let length = word.text.len();
        let has_escapes = rest.starts_with("$'");
        if has_escapes || matches!(next, '\'' | '"') {
            let quote = if has_escapes { '\'' } else { next };
            take(rest, 1 + usize::from(has_escapes));
            word.is_single_quoted |= word.quoted_from.is_none() && quote == '\'';
            word.quoted_from.get_or_insert(length);
            word.read_quoted(rest, quote, has_escapes);
            let is_empty = word.text.len() == length;
            // `'a = ''x'''` was meant to quote `x`, which would now pass for a column.
            if just_closed == Some(quote) && !is_empty {
                trusted.get_or_insert(length);
            }
            just_closed = (!is_empty).then_some(quote);
            continue;
        }
        // And so was `'a = 'x''`.
        if word.quoted_from.is_some() && !rest.starts_with(['\\', '$']) {
            ends_at_comma |= trusted.is_none() && next == ',';
            trusted.get_or_insert(length);
        }
        if next == '\\' {
            word.read_escape(rest);
        } else {
            word.read_character(rest);
        }
        just_closed = None;
    }
    if let Some(length) = trusted {
        word.text.truncate(length);
        word.text.push_str(if ends_at_comma { "" } else { HOLE });
    }
    word
}

impl<'a> Word<'a> {
    /// Reads up to the closing quote, and passes over that.
    fn read_quoted(&mut self, rest: &mut &'a str, quote: char, has_escapes: bool) {
        while !rest.is_empty() && !rest.starts_with(quote) {
            let escaped = rest.strip_prefix('\\').and_then(|it| it.chars().next());
            match escaped {
                Some('n' | 't') if has_escapes => {
                    self.text.push(if take(rest, 2) == "\\n" { '\n' } else { ' ' });
                }
                Some('\\' | '\'' | '"') if has_escapes => self.read_escape(rest),
                // Any other may spell a quote, so it opens a string that has no end.
                Some(_) if has_escapes => {
                    take(rest, 1);
                    self.text.push_str("\\'");
                }
                Some('\\' | '"' | '$' | '`') if quote == '"' => self.read_escape(rest),
                _ if quote == '"' => self.read_character(rest),
                _ => self.text.push_str(take(rest, 1)),
            }
        }
        take(rest, 1);
    }

    fn read_escape(&mut self, rest: &mut &'a str) {
        take(rest, 1);
        self.text.push_str(take(rest, 1));
    }

    /// Reads one character, or the whole of the substitution that starts with it.
    fn read_character(&mut self, rest: &mut &'a str) {
        if rest.starts_with("$(") {
            take(rest, 2);
            let after = if self.depth < DEEPEST { tokens_at(rest, self.depth + 1).1 } else { "" };
            self.substitutions.push(take(rest, rest.len() - after.len()));
            take(rest, 1);
        } else if rest.starts_with("${") {
            take_bracketed(rest, '{', '}');
        } else if rest.starts_with('`') {
            take(rest, 1);
            take_until(rest, "`");
            take(rest, 1);
        } else {
            return self.text.push_str(take(rest, 1));
        }
        self.text.push_str(HOLE);
    }
}

/// Passes over `${…}`, or the `(…)` of a list.
fn take_bracketed(rest: &mut &str, open: char, close: char) {
    take(rest, 1 + usize::from(rest.starts_with('$')));
    // The brackets and double quotes that are open, which can hold each other.
    let (mut nesting, mut in_single, mut is_escaped, mut previous) =
        (vec![open], false, false, ' ');
    let end = rest.find(|c| {
        let in_double = nesting.last() == Some(&'"');
        match c {
            _ if in_single => in_single = c != '\'',
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '\'' if !in_double => in_single = true,
            '"' if in_double => drop(nesting.pop()),
            '"' => nesting.push(c),
            _ if c == open && (!in_double || previous == '$') => nesting.push(c),
            _ if c == close && !in_double => drop(nesting.pop()),
            _ => {}
        }
        previous = c;
        nesting.is_empty()
    });
    take(rest, end.map_or(rest.len(), |end| end + 1));
}
