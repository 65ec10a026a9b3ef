//! Masks credentials, known by the name beside them or by their own shape.

use super::cursor::{Cursor, among, is_name, is_quote, span};

/// A name that holds one of these is a secret's, unless it ends in one of `HARMLESS_ENDINGS`.
const SECRET_WORDS: [&str; 6] =
    ["password", "passwd", "passphrase", "secret", "credential", "authorization"];
const HARMLESS_ENDINGS: &str = "file path dir name id arn stdin prompt";
/// So is a name that ends in one of these, once its separators are gone.
const SECRET_ENDINGS: &str = "token pwd apikey accesskey accountkey privatekey licensekey \
    encryptionkey signingkey masterkey subscriptionkey signature cookie";
/// And one whose last part is among these, which are too short to look for inside a word.
const SECRET_PARTS: &str = "pass pw sig auth pat sas jwt";

/// Programs that take a password after a short flag.
const PASSWORD_FLAGS: [(&str, &str); 4] = [
    (
        "mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb mariadb-dump mycli beeline \
         sshpass mongo mongosh mongodump mongoexport mongoimport mongorestore cqlsh login \
         cypher-shell exaplus",
        "-p",
    ),
    ("sqlcmd bcp osql isql tsql mssql-cli", "-P"),
    ("redis-cli", "-a"),
    ("vsql ldapsearch", "-w"),
];
/// Programs that take `user/password@database`.
const ORACLE_CLIENTS: &str = "sqlplus sql sqlcl sqlldr expdp impdp rman connect";

/// How issuers begin their tokens. A long run of letters and digits must follow.
const TOKEN_PREFIXES: &str = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xoxa- xoxs- \
    xapp- sk- sk_live_ sk_test_ rk_live_ whsec_ hf_ npm_ pypi- dapi dbtc_ dbtu_ ya29. aiza akia \
    eyj sg. hvs. shpat_";

/// How the shell and SQL put a single quote inside single quotes. In the shell, a backslash before
/// it escapes nothing.
const INNER_QUOTES: [&str; 5] = [r"'\''", r"\'\''", r#"'"'"'"#, r#"\'"'"'"#, "''"];

/// No user name and password in an address is longer than this.
const ADDRESS_LIMIT: usize = 512;

pub(super) fn mask(text: &str) -> String {
    let mut cursor = Cursor::new(text);
    let (mut previous, mut password_flag, mut oracle) = ("", None, false);
    // Looking each word up among the programs is the dearest step, and most texts can skip it.
    let has_flag = PASSWORD_FLAGS.iter().any(|(_, flag)| text.contains(flag));
    let has_slash = text.contains('/');
    loop {
        cursor.keep_while(|c| !is_word(c));
        let length = span(cursor.rest, is_word);
        let Some(word) = cursor.rest.get(..length).filter(|word| !word.is_empty()) else {
            return cursor.out;
        };
        if let Some(flag) = password_flag.take_if(|flag| word.starts_with(*flag)) {
            cursor.keep(str::len(flag));
            mask_flag_value(&mut cursor);
        } else if is_token(word) {
            cursor.mask(span(cursor.rest, |c| is_word(c) || "/+=~".contains(c)));
        } else if word.ends_with("-----BEGIN") {
            cursor.keep(length);
            cursor.mask_through("-----END");
        } else {
            // `urn:li:corpuser:ada@example.com` only looks like a login.
            let in_urn = word == "urn" || cursor.out.ends_with(':') && among(previous, "li urn");
            cursor.keep(length);
            if !in_urn {
                mask_after_word(&mut cursor, previous, word, oracle);
            }
            let program = PASSWORD_FLAGS.iter().find(|(names, _)| has_flag && among(word, names));
            password_flag = program.map(|(_, flag)| *flag).or(password_flag);
            oracle |= has_slash && among(word, ORACLE_CLIENTS);
        }
        previous = word;
    }
}

/// Whether `text`, whose last word is `word`, ends where a secret begins.
pub(super) fn value_follows(text: &str, word: &str) -> bool {
    const NEARBY_WORDS: usize = 64;
    let takes_password = |(programs, flag): &(&str, &str)| {
        let mut earlier = text.rsplit(|c| !is_word(c)).take(NEARBY_WORDS);
        word == *flag && text.ends_with(flag) && earlier.any(|it| among(it, programs))
    };
    match text.strip_suffix('=') {
        Some(name) => name.ends_with(word) && is_secret_name(word),
        None if PASSWORD_FLAGS.iter().any(takes_password) => true,
        None => text.trim_end_matches(' ').ends_with(word) && is_secret_flag(word),
    }
}

fn is_secret_flag(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--no-") && is_secret_name(word)
}

fn is_word(c: char) -> bool {
    is_name(c) || matches!(c, '-' | '.')
}

/// Masks what follows `word`, if the word announces a secret.
fn mask_after_word(cursor: &mut Cursor, previous: &str, word: &str, oracle: bool) {
    if cursor.rest.starts_with("://") {
        cursor.keep(3);
        mask_password_in_address(cursor, ':');
    } else if let Some(length) = assignment(cursor.rest).filter(|_| is_secret_name(word)) {
        let is_header = cursor.keep(length).starts_with(':');
        if is_header && !cursor.rest.starts_with(['\'', '"', '\\']) {
            cursor.mask(span(cursor.rest, |c| !is_quote(c) && !matches!(c, '\n' | '\\')));
        } else {
            mask_value(cursor);
        }
    } else if is_secret_flag(word)
        || previous == "set" && cursor.rest.starts_with(' ') && is_secret_name(word)
        || word == "Bearer"
        || among(word, "by") && among(previous, "identified")
    {
        mask_flag_value(cursor);
    } else if among(word, "-u --user --proxy-user") {
        cursor.keep_while(|c| c == ' ' || c == '=' || is_quote(c));
        let user = span(cursor.rest, |c| is_word(c) || c == '@');
        if cursor.rest.get(user..).is_some_and(|after| after.starts_with(':')) {
            cursor.keep(user + 1);
            mask_value(cursor);
        }
    } else if oracle && cursor.rest.starts_with('/') {
        mask_password_in_address(cursor, '/');
    } else if cursor.rest.starts_with(':') {
        mask_password_in_address(cursor, ':');
    }
}

/// Masks the password in `user:password@host`, which may itself hold `@` or `/`.
fn mask_password_in_address(cursor: &mut Cursor, separator: char) {
    let window = cursor.rest.get(..cursor.rest.floor_char_boundary(ADDRESS_LIMIT)).unwrap_or("");
    let address = window.split(char::is_whitespace).next().unwrap_or_default();
    let Some((login, _)) = address.rsplit_once('@') else { return };
    let Some((user, password)) = login.split_once(separator) else { return };
    let is_port = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_path = password.split_once('/').is_some_and(|(port, _)| is_port(port));
    if !user.contains('/') && !is_path && !password.contains("://") {
        cursor.keep(user.len() + 1);
        cursor.mask(password.len());
    }
}

/// The length of the `=`, `": ` or `'] = ` that joins a name to its value.
fn assignment(text: &str) -> Option<usize> {
    let sign = text.trim_start_matches(['\\', '\'', '"', ']']).trim_start_matches(' ');
    let value = sign.strip_prefix(['=', ':'])?.trim_start_matches(['=', '>']);
    // In a shell, `NAME= command` sets an empty value.
    let value = if text.starts_with("= ") { value } else { value.trim_start_matches(' ') };
    Some(text.len() - value.len())
}

fn is_secret_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let last_part = lower.rsplit(['_', '-', '.']).next().unwrap_or_default();
    let joined = lower.replace(['_', '-', '.'], "");
    SECRET_WORDS.iter().any(|word| joined.contains(word)) && !among(last_part, HARMLESS_ENDINGS)
        || SECRET_ENDINGS.split(' ').any(|ending| joined.ends_with(ending))
        || among(last_part, SECRET_PARTS)
        || name.ends_with("_KEY")
        || name.ends_with("PASS")
}

fn is_token(word: &str) -> bool {
    const RANDOM_RUN: usize = 16;
    // `hf_customertransactions` is a table: one letter case, no digit, and not long enough.
    let is_random = |text: &str| {
        let longest_run = text.split(['_', '-', '.']).map(str::len).max().unwrap_or(0);
        let (upper, digit) = (text.contains(char::is_uppercase), text.contains(char::is_numeric));
        longest_run >= 2 * RANDOM_RUN
            || longest_run >= RANDOM_RUN && (upper || digit)
            || text.len() >= RANDOM_RUN && upper && digit
    };
    let follows = |prefix: &str| {
        let split = word.split_at_checked(prefix.len());
        split.is_some_and(|(start, rest)| start.eq_ignore_ascii_case(prefix) && is_random(rest))
    };
    let is_aws_session_key = word.len() == 20 && word.starts_with("ASIA") && !word.contains('_');
    is_aws_session_key
        || word.len() > RANDOM_RUN && is_random(word) && TOKEN_PREFIXES.split(' ').any(follows)
}

/// Masks a flag's value, whether attached or the next word, unless that is another flag.
fn mask_flag_value(cursor: &mut Cursor) {
    // In a list of arguments, the flag's own closing quote comes first.
    if cursor.rest.starts_with("\",") || cursor.rest.starts_with("',") {
        cursor.keep(2);
    }
    loop {
        cursor.keep_while(|c| c == ' ' || c == '\t');
        if !cursor.rest.starts_with("\\\n") {
            break;
        }
        cursor.keep(2);
    }
    if !(cursor.out.ends_with(' ') && cursor.rest.starts_with('-')) {
        mask_value(cursor);
    }
}

pub(super) fn mask_value(cursor: &mut Cursor) {
    if cursor.rest.starts_with("$'") {
        cursor.keep(1);
    }
    if cursor.rest.starts_with("\\\"") || cursor.rest.starts_with("\\'") {
        let quote = cursor.keep(2);
        return cursor.mask_through(quote);
    }
    let closing = match cursor.peek() {
        Some('{') => Some('}'),
        next => next.filter(|c| is_quote(*c)),
    };
    cursor.keep(usize::from(closing.is_some()));
    let mut value = Cursor { rest: cursor.rest, out: String::new() };
    while let Some(next) = value.peek() {
        let inner_quote = INNER_QUOTES.iter().find(|it| value.rest.starts_with(**it));
        let length = match (closing, inner_quote) {
            (Some('\''), Some(inner_quote)) => inner_quote.len(),
            (Some(closing), _) if next == closing => break,
            (None, _) if ends_bare_value(value.rest) => break,
            _ if next == '\\' => 2,
            _ => 1,
        };
        value.take(length);
    }
    cursor.mask(cursor.rest.len() - value.rest.len());
    cursor.keep(usize::from(closing.is_some()));
}

fn ends_bare_value(rest: &str) -> bool {
    match rest.strip_prefix("\\\"") {
        // This closes an enclosing string, unless the value goes on after it.
        Some(after) => !after.starts_with(|c| is_name(c) || c == '\\'),
        None => rest.starts_with(|c: char| c.is_whitespace() || is_quote(c) || "&;".contains(c)),
    }
}
