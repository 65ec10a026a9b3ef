//! A script in a language that we do not interpret: where it connects, and what its ORM calls do.

use std::path::{Path, PathBuf};

use hedgerow_clients::settings::Server;
use hedgerow_model::Intent;
use itertools::Itertools;

use super::application::{DRIVERS, in_url, in_variables};
use super::run::Run;
use super::table::{FRAMEWORK, Framework, LAYERED};
use crate::Walker;
use crate::base::{Invocation, Text};

const MOST_MODULES: usize = 24;
const SCRIPT: Framework = FRAMEWORK;

/// In lower case and without blanks.
const WIPES: &[&str] = &[
    ".remove({",
    "findoneanddelete(",
    "{deletemany:",
    "{deleteone:",
    "command({drop:",
    "deletemany(",
    "deleteall(",
    "deleteone(",
    "delete_all",
    "destroy_all",
    "delete_many(",
    "drop_all",
    "dropdatabase(",
    "dropschema",
    "droptable",
    "dropalltables",
    ".drop(",
    "truncate(",
    "sync({force:true",
    "synchronize(true",
    ".delete()",
    "->delete()",
    ".del()",
    "db.delete(",
    ".delete({",
    ".destroy({",
    "ensuredeleted(",
];
const CHANGES: &[&str] = &[
    "createindex",
    "dropindex",
    "createcollection(",
    "renamecollection(",
    "createuser(",
    "dropuser(",
    "{$out:",
    "{$merge:",
    "bulkwrite(",
    "replaceone(",
    "findoneandreplace(",
    "findandmodify(",
    ".create(",
    ".create!",
    "createmany(",
    "update(",
    "updatemany(",
    "updateone(",
    "update_all",
    ".upsert(",
    "insert(",
    "insertmany(",
    "insertone(",
    "save(",
    ".sync(",
    "migrate(",
];

/// The most that code's calls to an ORM can do.
pub(super) fn intent_of(code: &str) -> Intent {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with(['/', '#', '*']));
    let code = lines.flat_map(str::split_whitespace).join("").to_lowercase();
    let has = |calls: &[&str]| calls.iter().any(|it| code.contains(it));
    match (has(WIPES), has(CHANGES)) {
        (true, _) => Intent::Destructive,
        (_, true) => Intent::Mutate,
        _ => Intent::Read,
    }
}

/// Points the walker at each server that the script would open, and says what it may do there.
pub(crate) fn connect(walker: &mut Walker<'_>, code: &Text, call: &Invocation) -> Option<Intent> {
    let file = walker.path(&call.program);
    let whole = with_imports(walker, &file, code);
    let lower = whole.to_lowercase();
    if !DRIVERS.iter().any(|it| lower.contains(it)) {
        return None;
    }
    let mut run = Run::new(walker, &SCRIPT, &call.with_args(&[]));
    run.environment = run.chosen("NODE_ENV").unwrap_or_else(|| "development".to_owned());
    run.load_for(&whole);
    if code.contains("config/environment") {
        super::connect(run.walker, "rails", &call.with_args(&[]));
    } else {
        let servers = servers(&mut run, &whole);
        run.connect(&servers);
    }
    // A server's own deletes run only when somebody asks for them.
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let serves = lower.contains("listen(") || lower.contains("listenandserve") || name == "server";
    let least =
        if name.contains("seed") { Intent::Mutate } else { intent_of(&whole).min(Intent::Mutate) };
    Some(if serves { Intent::Mutate } else { intent_of(code).max(least) })
}

/// Bun loads these by itself, for whatever it runs.
pub(crate) fn with_dotenv(walker: &mut Walker<'_>, call: &Invocation) -> Invocation {
    let mut run = Run::new(walker, &SCRIPT, &call.with_args(&[]));
    let is_test = call.args.first().is_some_and(|it| it.as_str() == "test");
    run.environment = run
        .chosen("NODE_ENV")
        .unwrap_or_else(|| if is_test { "test" } else { "development" }.to_owned());
    run.load(LAYERED, false);
    run.call.with_args(&call.args)
}

fn servers(run: &mut Run<'_, '_>, code: &str) -> Vec<Server> {
    let mut servers = Vec::new();
    if code.contains("PrismaClient") {
        run.load(".env prisma/.env", false);
        servers.extend(run.in_files("prisma/schema.prisma schema.prisma", "datasource", None));
    }
    let (settings, environment) =
        (run.settings(Path::new("script.js"), code), run.environment.clone());
    let kind = code
        .split(['"', '\''])
        .filter(|it| it.len() < 20)
        .find_map(hedgerow_clients::settings::kind_named);
    let has_sections = settings.iter().any(|it| it.is_within(&environment));
    let mut in_settings = run.among(settings, &environment, kind, "the script");
    in_settings.retain(Server::is_known);
    if has_sections && !in_settings.is_empty() {
        return [servers, in_settings].concat();
    }
    let words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let names = words
        .filter(|it| it.len() > 2 && !it.contains(char::is_lowercase))
        .unique()
        .take(500)
        .collect_vec();
    servers.extend(names.iter().filter_map(|name| in_url(run, name)));
    // An address beside a variable that is set is only its default.
    if servers.is_empty() {
        let urls = code
            .split(['"', '\'', '`'])
            .filter(|it| it.contains("://") && !it.contains(['$', '{', ' ', '\n']));
        servers.extend(urls.take(50).filter_map(|it| Server::of_text(it, None)));
    }

    if servers.is_empty() {
        // Node's `pg` reads libpq's variables by itself.
        let is_read = |name: &str| {
            names.contains(&name)
                || name == "PGHOST" && (code.contains("'pg'") || code.contains("\"pg\""))
        };
        servers
            .extend(in_variables(run).filter(|(name, _)| is_read(name)).map(|(_, server)| server));
    }
    if servers.is_empty() { in_settings } else { servers }
}

/// The script, and the project's own modules that it imports.
fn with_imports(walker: &mut Walker<'_>, file: &Path, code: &Text) -> String {
    let (mut modules, mut at) = (vec![(file.to_owned(), code.clone())], 0);
    while let Some((file, code)) = modules.get(at).cloned().filter(|_| modules.len() < MOST_MODULES)
    {
        let lines = code
            .lines()
            .filter(|it| ["import", "require", "from "].iter().any(|word| it.contains(word)));
        for name in
            lines.flat_map(|it| it.split(['"', '\'']).skip(1).step_by(2)).take(MOST_MODULES * 4)
        {
            let found = candidates(walker, &file, name).into_iter().find(|it| it.is_file());
            if let Some(path) = found.filter(|path| {
                modules.iter().all(|(known, _)| known != path)
                    && path.metadata().is_ok_and(|it| it.len() < 200_000)
            }) {
                let text = walker.read(&path).unwrap_or_default();
                modules.push((path, text));
            }
        }
        at += 1;
    }
    modules.iter().map(|(_, code)| code.as_str()).join("\n")
}

fn candidates(walker: &Walker<'_>, file: &Path, name: &str) -> Vec<PathBuf> {
    let bases = match name.strip_prefix("@/").or(name.strip_prefix("~/")) {
        Some(rest) => vec![walker.cwd.join("src").join(rest), walker.cwd.join(rest)],
        None if name.starts_with('.') => {
            vec![crate::paths::absolute(file.parent().unwrap_or(file), name)]
        }
        None => Vec::new(),
    };
    let ends = [".ts", ".js", ".mjs", ".cjs", ".rb", "/index.ts", "/index.js", ""];
    bases
        .iter()
        .flat_map(|base| {
            ends.map(|end| {
                PathBuf::from(format!("{}{end}", base.to_string_lossy().trim_end_matches(".js")))
            })
        })
        .collect()
}
