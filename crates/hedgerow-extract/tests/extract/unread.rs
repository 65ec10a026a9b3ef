//! Whatever may run against data is followed or reported, and harmless work stays silent.

use serde_json::json;

use crate::{Scratch, summary};

const QUERY: &str = "select * from a.b";
const SCRIPT: &str = "psql -c 'table a.b'";

impl Scratch {
    fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// `deep` holds a query and a script three folders down, among files that are neither.
    fn with_tree() -> Self {
        let scratch = Self::new();
        scratch.write("deep/a/b/z.sql", QUERY);
        scratch.write("deep/a/b/z.sh", SCRIPT);
        scratch.write("deep/a/README.md", "Queries");
        scratch.write("deep/a/notes.txt", "select * from a.notes");
        scratch
    }

    fn python(&self, code: &str) -> hedgerow_model::Action {
        let start = "import fnmatch, glob, os, psycopg2, subprocess\nfrom pathlib import Path\n\
                     c = psycopg2.connect().cursor()\n";
        self.write("main.py", &format!("{start}{}\n", code.replace('⏎', "\n")));
        self.bash("python main.py")
    }
}

fn lines(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim).filter(|line| !line.is_empty())
}

fn each(count: usize, text: &str) -> String {
    (0..count).map(|n| text.replace('#', &n.to_string())).collect()
}

#[test]
fn the_shells_listings_are_followed_to_any_depth() {
    let scratch = Scratch::with_tree();
    scratch.check(
        Some("Bash"),
        r#"
        shopt -s globstar; for f in deep/**/*.sql; do psql -f "$f"; done => read a.b
        mkdir up; cp deep/a/b/z.sh up/10-load; run-parts up => read a.b
        cat **/z.sql | psql => read a.b
        for f in deep/**/b/**/*.sh; do . "$f"; done => read a.b
        git ls-files -z 'deep/*.sh' | xargs -0 -n1 bash => read a.b
        fd -e sql . deep -x psql -f => read a.b
        fd '\.sh$' deep | while read f; do sh "$f"; done => read a.b
        rg --files -g '*.sh' deep | xargs -n1 sh => read a.b
        cd deep/a/b; for f in $(ls | grep sh); do sh $f; done => read a.b
        find deep ! -newer x -name '*.sh' -exec sh {} \; => read a.b
        w() { for f in "$1"/*/; do sh "$f"z.sh; w "${f%/}"; done; }; w deep => read a.b
        ls -R deep | grep sh | xargs -n1 sh => unreadable
        grep -rl psql deep | xargs -n1 sh => unreadable
        find deep -name '*.sh' | cut -c1- | while read f; do sh "$f"; done => unreadable
        sh "deep/a/b/$(date +%a).sh" => unreadable
        sh "sql/$(date +%a).sh"
        ls -R deep; git ls-files | xargs wc -l; grep -rl x . | xargs sed -n 1p
        npm run lint -- $(git diff --name-only); make fmt FILES="$(ls -t)"
        ls -R; git ls-files; "$EDITOR" x
        fd -e sh -x shellcheck; for f in **/*.sh; do bash -n "$f"; done
        "#,
    );
    scratch.check(
        Some("PowerShell"),
        r#"
        Get-ChildItem deep -Recurse -Filter *.sql | ForEach-Object { psql -f $_.FullName } => read a.b
        foreach ($f in Get-ChildItem -Path deep -Recurse -Include *.sh) { bash $f.FullName } => read a.b
        foreach ($f in (gci deep/*.sql -Recurse)) { psql -f $f } => read a.b
        $all = Get-ChildItem deep -Recurse -Filter *.sql; foreach ($f in $all) { psql -f $f } => read a.b
        gci deep -Recurse | Where-Object { $_.Length -gt 1 } | % { bash $_.FullName } => unreadable
        Get-ChildItem -Recurse | ForEach-Object { Write-Host $_.Name }
        "#,
    );
}

#[test]
fn pythons_listings_are_followed_to_any_depth() {
    let scratch = Scratch::with_tree();
    for code in lines(
        r#"
        for p in sorted(Path("deep").rglob("*.sql")): c.execute(p.read_text())
        for p in Path("deep").rglob("*.SQL", case_sensitive=False): c.execute(p.read_text())
        for p in Path("deep").glob("**/*.sql"): c.execute(p.read_text())
        for p in Path("deep").rglob("*"):⏎  if p.is_file() and p.suffix.lower() in (".sql", ".ddl"): c.execute(p.read_text())
        for p in Path("deep/a/b").iterdir():⏎  if p.suffix != ".sql": continue⏎  c.execute(p.read_text())
        [c.execute(open(f).read()) for f in glob.iglob("deep/**/*.sql", recursive=True)]
        for f in glob.glob("**/*.sql", root_dir="deep", recursive=True): c.execute(open("deep/" + f).read())
        for r, _, fs in os.walk("deep"):⏎  for f in fs:⏎    if f.endswith(".sql"): c.execute(open(os.path.join(r, f)).read())
        for r, _, fs in os.walk("deep"):⏎  for f in fnmatch.filter(fs, "*.sh"): subprocess.run(["sh", f"{r}/{f}"])
        for f in filter(lambda f: os.path.splitext(f)[1] == ".sql", os.listdir("deep/a/b")): c.execute(Path("deep/a/b", f).read_text())
        with os.scandir("deep/a/b") as it:⏎  for e in it:⏎    if e.name.endswith(".sql"): c.execute(open(e.path).read())
        def g():⏎  for r, _, fs in os.walk("deep"):⏎    yield from (f"{r}/{f}" for f in fs if ".sql" in f)⏎for p in map(Path, g()): c.execute(p.read_text())
        def go(d):⏎  for p in d.iterdir():⏎    if p.is_dir(): go(p)⏎    elif p.match("*.sql"): c.execute(p.read_text())⏎go(Path("deep"))
        "#,
    ) {
        assert_eq!(summary(&scratch.python(code)), "read a.b", "{code}");
    }
}

#[test]
fn what_runs_past_a_limit_names_it_and_what_cannot_reach_data_is_silent() {
    let scratch = Scratch::new();
    for n in 0..2_600 {
        scratch.write(&format!("jobs/{n}/run.sh"), "true");
    }
    for n in 0..70 {
        scratch.write(&format!("m{n}.py"), "import json");
    }
    scratch.write("last.py", "import hidden");
    scratch.write("hidden.py", "import os\nos.system('sh job.sh')");
    scratch.write("Makefile", "all:\n\tfor f in $(wildcard jobs/*/*.sh); do sh $$f; done\n");
    scratch.write("slow/dbt_project.yml", "name: p\nprofile: p\n");
    let output = "{type: postgres, dbname: d, schema: s}";
    scratch.write("slow/profiles.yml", &format!("p: {{target: t, outputs: {{t: {output}}}}}"));
    let spin = "{% for i in range(999) %}{% for j in range(999) %}{% endfor %}{% endfor %}";
    scratch.write("slow/models/m.sql", &format!("{spin} select * from {{{{ 'a.' ~ 'b' }}}}"));
    let (names, imports) = (each(2_100, "'n#',"), each(70, "import m#⏎"));
    let nested = |inner: &str| format!("{}{inner}{}", "echo $(".repeat(30), ")".repeat(30));
    let branches = each(12, "if x; then s=job#.sh; fi; ");
    let grant = format!("psql -c 'grant {} select on a.b to x'", each(40, "p#, "));
    let python = |code: &str| scratch.python(code);
    let wrong: Vec<_> = [
        (scratch.bash("for f in jobs/*/*.sh; do sh $f; done"), "limit of"),
        (scratch.bash("cat jobs/**/*.sql | psql"), "2000 folders"),
        (scratch.bash("make"), "limit of"),
        (scratch.bash("for n in {1..500}; do aws s3 ls s3://$n; done"), "256 words"),
        (scratch.bash(&format!("for n in {}; do $n; done", each(1_100, "c# "))), "1000 rounds"),
        (scratch.bash(&format!("echo {} | xargs -n1 sh", each(501, "s# "))), "500 commands"),
        (scratch.bash("find jobs -name z.sh -exec sh {} \\;"), "5000 entries"),
        (scratch.bash("git ls-files '*/z.sh' | xargs sh"), "5000 entries"),
        (scratch.bash(&format!("echo x {}| sh", "| head ".repeat(40))), "32 filters"),
        (scratch.bash(&format!("{branches}sh $s")), "8 paths"),
        (scratch.bash(&format!("a='{}'; eval \"${{a%x}}\"", "y".repeat(1_100))), "1000 bytes"),
        (scratch.bash(&nested("python job.py")), "24 levels"),
        (scratch.bash(&format!("cat <<E\n{}\nE", nested("bin/job"))), "24 levels"),
        (scratch.bash(&grant), "64 words"),
        (scratch.bash("dbt run --project-dir slow"), "500000 instructions"),
        (python("for f in glob.glob('jobs/*/*.sql'): c.execute(open(f).read())"), "2000 folders"),
        (python("for r, _, fs in os.walk('jobs'):⏎  for f in fs: os.system(f'{r}/{f}')"), "2000"),
        (python("for d in os.listdir('jobs'): subprocess.run(['make', '-C', d])"), "2000 files"),
        (python(&format!("for n in [{names}]: os.system(n)")), "2000 items"),
        (python(&format!("for n in [{names}]: s3.list_objects(Bucket=n)")), "2000 items"),
        (python(&format!("for n in [{names}]: pd.read_csv(n)")), "2000 items"),
        (python(&format!("{imports}import last")), "64 modules"),
    ]
    .into_iter()
    .enumerate()
    .filter(|(_, (action, limit))| {
        !action.unreadable.first().is_some_and(|it| it.executes && it.cause.contains(limit))
    })
    .map(|(index, (action, limit))| format!("{index}, {limit}: {:?}", action.unreadable))
    .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");

    for (index, action) in [
        scratch.bash("mkdir d{1..500}"),
        scratch.bash("for i in $(seq 5000); do echo $i; done"),
        scratch.bash("for i in {1..5000}; do psql -c \"select $i\"; python -c \"print($i)\"; done"),
        scratch.bash("wc -l jobs/**/*; for f in jobs/*/*; do wc -l < $f; done"),
        scratch.bash("find jobs -type f | xargs -n1 chmod +x"),
        scratch.bash(&format!("{}\"$JAVA\" -version", each(12, "if x; then v=#; fi; "))),
        python("print(sum(len(p.read_text().splitlines()) for p in Path('jobs').rglob('*')))"),
        python("for f in glob.glob('jobs/*/*.csv'): pd.read_csv(f)"),
        python(&format!("for n in [{names}]: print(n)")),
        python(&imports),
    ]
    .iter()
    .enumerate()
    {
        assert_eq!(summary(action), "", "{index}: {:?}", action.unreadable);
    }
}

#[test]
fn what_once_lay_past_a_limit_is_read() {
    let scratch = Scratch::with_tree();
    let busy = format!("for n in [{}]: print(n, n)⏎", each(1_900, "#,"));
    let twice = "def run(): os.system(line)⏎line = 'ls'⏎run()⏎line = 'sh deep/a/b/z.sh'⏎run()";
    let arguments = each(40, "' ',");
    let nested = (0..8).fold(json!({ "table": "a.b" }), |inner, _| json!({ "request": inner }));
    let commented = format!("/* {} */ {QUERY}", "x ".repeat(9_000));
    for action in [
        scratch.python(&format!("{busy}{twice}")),
        scratch.bash(&format!("wrap {} {SCRIPT}", each(70, "--o# "))),
        scratch.bash(&format!("mysql -e \"prepare s from concat({arguments} '{QUERY}')\"")),
        scratch.call("mcp__db__get_table", nested),
        scratch.call("mcp__db__run", json!({ "query": commented })),
    ] {
        assert_eq!(summary(&action), "read a.b");
    }
}

#[test]
fn a_call_that_is_not_read_in_full_visits_the_paths_that_it_names() {
    let mut scratch = Scratch::new();
    let work = scratch.root.clone();
    scratch.root = work.with_file_name("outside");
    let nested = |inner: &str| format!("{}{inner}{}", "echo $(".repeat(30), ")".repeat(30));
    scratch.write("job.sh", &format!("cd ../work && {SCRIPT}"));
    let enters = |scratch: &Scratch, command: &str| {
        let action = scratch.bash(command);
        action.touches_data() && action.visited_paths.iter().any(|path| path.starts_with(&work))
    };
    for inner in [
        &format!("cd {} && {SCRIPT}", work.display()),
        "cd ~/work; dbt run",
        "cd ..; cd work; dbt run",
        "psql -f \"$HOME\"/work/new.sql",
        "sh job.sh",
    ] {
        assert!(enters(&scratch, &nested(inner)), "{inner}");
    }
    assert!(!enters(&scratch, &nested(SCRIPT)));
    assert!(!enters(&scratch, "psql -f missing.sql; ls ../work"));
    scratch.context.deadline =
        Some(hedgerow_model::time::Clock::start().deadline(Default::default()));
    assert!(enters(&scratch, "sh job.sh"));
}

#[test]
fn an_unknown_tool_is_judged_by_its_arguments() {
    Scratch::with_tree().check(
        None,
        r#"
        run_terminal_cmd {"command": "psql -c 'table a.b'", "explanation": "x"} => read a.b
        BASH {"command": "psql -c 'table a.b'"} => read a.b
        shell {"command": ["bash", "-lc", "psql -f z.sql"], "workdir": "deep/a/b"} => read a.b
        exec_command {"cmd": "sh z.sh", "cwd": "deep/a/b"} => read a.b
        frob {"program": "psql", "args": ["-c", "table a.b"]} => read a.b
        frob {"steps": [{"commands": ["cd deep/a/b", "sh z.sh"]}]} => read a.b
        frob {"arguments": "{\"command\": \"psql -c 'table a.b'\"}"} => read a.b
        frob {"script": "psql -c 'table a.b'"} => read a.b
        frob {"script": "set -e\nsh deep/a/b/z.sh"} => read a.b
        frob {"code": "spark.table('a.b')"} => read a.b
        frob {"code": "const r = await db.query('select * from a.b');"} => read a.b
        frob {"code": "select * from a.b", "language": "sql"} => read a.b
        frob {"sql": "table a.b"} => read a.b
        frob {"query": "select * from a.b"} => read a.b
        terminal "psql -c 'table a.b'" => read a.b
        mcp__tmux__send_keys {"keys": "psql -c 'table a.b'"} => read a.b
        terminal {"what": "psql -c 'table a.b'"} => read a.b
        write_stdin {"chars": "select * from a.b;\n"} => read a.b
        run_script {"path": "deep/a/b/z.sh"} => read a.b
        mcp__x__frob {"command": "psql -c 'table a.b'"} => read a.b
        frob {"path": "q.sql", "content": "select * from a.b"} => (read a.b)
        str_replace_editor {"command": "create", "path": "q.sql", "file_text": "table a.b"} => (read a.b)
        frob {"filePath": "deep/a/b/z.sql", "oldString": "a.b", "newString": "a.c"} => (read a.c)
        frob {"path": ".hedgerow/policy.yaml", "content": ""} => tampering
        shell {"command": 7} => unreadable
        shell {"command": "psql"} => unreadable
        run_terminal_cmd {"command": "ls", "explanation": "psql -c 'table a.b' comes next"}
        str_replace_editor {"command": "view", "path": ".hedgerow/policy.yaml"}
        sql {"query": "select * from todos"}
        frob {"code": "import duckdb\nprint(1)"}
        WebSearch {"query": "select * from a.b"}
        Agent {"prompt": "psql -c 'table a.b'"}
        Workflow {"script": "agent('select * from a.b')"}
        docs_search {"query": "select * from a.b"}
        github-create_issue {"title": "x", "body": "psql -c 'table a.b'"}
        "#,
    );
}

#[test]
fn a_python_read_that_is_known_only_at_run_time_is_reported() {
    let scratch = Scratch::new();
    scratch.write("jobs.yml", &format!("jobs:\n- text: {QUERY}\n"));
    scratch.write("jobs.toml", &format!("text = '{QUERY}'\n"));
    for (code, wanted) in [
        ("c.execute(input())", "unreadable"),
        ("c.execute(f'select * from {input()}')", "unreadable"),
        ("import yaml⏎c.execute(yaml.safe_load(open('jobs.yml'))['jobs'][0]['text'])", "read a.b"),
        ("import tomllib⏎c.execute(tomllib.load(open('jobs.toml', 'rb'))['text'])", "read a.b"),
        ("import sqlite3⏎sqlite3.connect('x').execute(input())", ""),
        ("df.query(input()); pool.execute(job)", ""),
        ("from sqlalchemy import select⏎conn.execute(select(User).where(x))", ""),
    ] {
        assert_eq!(summary(&scratch.python(code)), wanted, "{code}");
    }
}

#[test]
fn runners_requests_and_unlisted_subcommands_are_read() {
    let scratch = Scratch::with_tree();
    scratch.write(
        "Makefile",
        "define rule\n$(1):\n\tpsql -c 'table a.$(1)'\nendef\n$(foreach t,b c,$(eval $(call rule,$(t))))\n\
         z.done: %.done: deep/a/b/%.sh\n\tsh $<\nvague: $(notdir x/y.ran)\n%.ran:\n\tpsql -f $*\n",
    );
    scratch.write("justfile", "import 'more.just'\nmod more\n");
    scratch.write("more.just", &format!("load:\n  {SCRIPT}\n"));
    scratch.write("Taskfile.yml", "includes:\n  db: ./db\n");
    scratch.write("db/Taskfile.yml", &format!("tasks:\n  load: {SCRIPT}\n"));
    scratch.write("package.json", r#"{"workspaces": ["apps/*"]}"#);
    for (name, script) in [("db", SCRIPT), ("web", "ls")] {
        let package = json!({ "name": name, "scripts": { "load": script } });
        scratch.write(&format!("apps/{name}/package.json"), &package.to_string());
    }
    scratch.check(
        Some("Bash"),
        r#"
        make b => read a.b
        make z.done => read a.b
        make vague => unreadable
        just load => read a.b
        just more::load => read a.b
        task db:load => read a.b
        npm run load -w db => read a.b
        npm run load --workspaces => read a.b
        pnpm -r run load => read a.b
        yarn workspace db load => read a.b
        pnpm --filter web load
        curl localhost:8123 -d 'select * from a.b' => read a.b
        curl 'localhost:8123/?query=select+*+from+a.b' => read a.b
        curl localhost/v2/statements --json '{"statement": "drop table a.b"}' => destructive a.b
        curl localhost/issues -d '{"body": "select * from a.b"}'
        aws glue update-table --database-name a --table-name b => mutate a.b
        aws athena create-prepared-statement --query-statement 'select * from a.b' => read a.b
        aws sts get-caller-identity
        "#,
    );
}
