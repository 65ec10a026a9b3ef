use serde_json::json;

use crate::{Scratch, check_bash, summary};

/// Each case is a script that is run.
fn check_python(table: &str) {
    let cases = table.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| {
        let (code, wanted) = line.rsplit_once(" => ").unwrap_or((line, ""));
        let wanted = if wanted.is_empty() { String::new() } else { format!(" => {wanted}") };
        format!("python3 - <<'EOF'⏎{code}⏎EOF{wanted}\n")
    });
    check_bash(&cases.collect::<String>());
}

#[test]
fn values_are_followed_to_the_call_that_runs_them() {
    check_python(
        r#"
        c.execute("select * from {}.{t}".format("a", t="b")) => read a.b
        c.execute(" ".join(["select *", "from", "a.b"])) => read a.b
        [c.execute("select * from a.%s" % t) for t in ("b", "c")] => read a.b, read a.c
        for k, v in {"a": "b"}.items(): c.execute(f"select * from {k}.{v}") => read a.b
        t = "a.b"⏎if x: t = "a.c"⏎c.execute(f"select * from {t}") => read a.b, read a.c
        dry = True⏎if not dry: c.execute("drop table a.b")
        def f(t="a.b"): c.execute("select * from " + t)⏎f()⏎f("a.c") => read a.b, read a.c
        def f(): c.execute("select * from a.b")
        @app.command()⏎def f(): c.execute("select * from a.b") => read a.b
        import os⏎if os.getenv("NONE", "dev") == "prod": c.execute("drop table a.b") => destructive a.b
        def f(): f()⏎f()
        import os⏎c.execute("select * from " + os.getenv("NONE", "a.b")) => read a.b
        import os⏎c.execute("select * from " + os.environ["FROM_PROCESS"]) => read a.p
        c.execute(open("sql/one.sql").read()) => read a.b
        c.execute(open("sql/none.sql").read()) => unreadable
        c.execute(f"select * from {t}") => unreadable
        print("select * from a.b")
        "#,
    );
}

#[test]
fn libraries_name_tables_and_objects() {
    check_python(
        r#"
        df.to_sql("b", e, schema="a", if_exists="replace") => mutate a.b
        import pymysql⏎pymysql.connect(db="a").cursor().execute("select * from b") => read a.b
        spark.read.format("jdbc").option("dbtable", "a.b").load() => read a.b
        df.write.format("jdbc").options(dbtable="a.b").save() => write a.b
        session.table("a.b").delete() => destructive a.b, read a.b
        spark.table("a.b").drop("column") => read a.b
        from google.cloud import bigquery⏎bigquery.Client(project="p").copy_table("a.b", "a.c") => read p.a.b, write p.a.c
        s3.delete_object(Bucket="b", Key="k/x") => destructive b/k/x
        pd.read_csv("s3://b/k").to_csv("out.csv") => read b/k
        import sqlite3⏎sqlite3.connect("x").execute("drop table a")
        df.query("amount > 0")
        "#,
    );
}

#[test]
fn scripts_get_their_modules_and_arguments() {
    check_bash(
        r#"
        echo 'T = "a.b"; c.execute("drop table a.c")' > m.py; python -c 'from m import T; spark.table(T)' => destructive a.c, read a.b
        echo 'spark.table("a.b")' > m.py; echo 'import m' > n.py => (read a.b)
        echo 'spark.table("a.b")' > p/__init__.py; echo > p/m.py; python -c 'from p.m import x' => read a.b
        echo 'if __name__ == "__main__": spark.table("a.b")' > m.py; python -c 'import m' => (read a.b)
        echo 'spark.table("a.b")' > m.py; python -c 'import typing⏎if typing.TYPE_CHECKING: import m' => (read a.b)
        python -c 'import argparse; p = argparse.ArgumentParser(); p.add_argument("--t", default="a.b"); spark.table(p.parse_args().t)' --t a.c => read a.c
        python -c 'import os; os.system("psql -f sql/one.sql")' => read a.b
        ruby -e 'db.exec("select * from a.b") # select * from a.c' => read a.b
        "#,
    );
}

#[test]
fn a_finding_is_placed_where_its_name_was_written() {
    let content = "T = 'a.b'\n\nc.execute(f'select *\\n from {T}')\n";
    let action = Scratch::new().call("Write", json!({ "file_path": "x.py", "content": content }));
    let position = &action.touches[0].position;
    assert_eq!((position.line, position.column), (1, 6));
}

#[test]
fn a_notebook_edit_sees_other_cells_and_is_judged_on_its_own() {
    let scratch = Scratch::new();
    let cell = |id, source| json!({ "id": id, "cell_type": "code", "source": [source] });
    let cells = [cell("one", "T = \"a.b\"\nspark.table('a.c')"), cell("two", "1")];
    std::fs::write(scratch.root.join("n.ipynb"), json!({ "cells": cells }).to_string()).unwrap();
    for (mode, wanted) in [("replace", "(read a.b)"), ("insert", "(read a.b)"), ("delete", "")] {
        let edit = json!({
            "notebook_path": "n.ipynb", "cell_id": "two", "edit_mode": mode,
            "new_source": "%sql select * from {T}",
        });
        assert_eq!(summary(&scratch.call("NotebookEdit", edit)), wanted, "{mode}");
    }
}

#[test]
fn values_beyond_the_limits_are_unreadable_where_they_decide_the_sql() {
    let scratch = Scratch::new();
    let each = |count, line: &str| -> String {
        (0..count).map(|n| line.replace('#', &n.to_string())).collect()
    };
    for n in 0..65 {
        std::fs::write(scratch.root.join(format!("m{n}.py")), "T = 'a.b'").unwrap();
    }
    std::fs::write(scratch.root.join("job.py"), "c.execute('drop table a.b')").unwrap();
    let (choice, imports) = (each(70, "if x: t = 'a.t#'\n"), each(65, "import m#\n"));
    let list = format!("for t in [{}]:", each(2_001, "'a.t#',"));
    let dict = format!("for t in {{{}}}.values():", each(2_001, "'k#': 'a.b',"));
    let clauses = format!("q = 'select * from a.b'\n{}", each(12, "if x: q += ' and c# = 1'\n"));
    for (start, end, is_unreadable) in [
        (&choice, "c.execute(f'select * from {t}')", true),
        (&choice, "spark.table(t)", true),
        (&choice, "print(t); c.execute('select * from a.b')", false),
        (&list, "c.execute('select * from {}'.format(t.strip()))", true),
        (&list, "c.execute(f\"select * from a.b where c = '{t}'\")", false),
        (&dict, "c.execute('select * from ' + t)", true),
        (&clauses, "c.execute(q)", false),
        (&imports, "c.execute('select * from ' + m64.T)", true),
        (&imports, "import job", true),
        (&imports, "c.execute('select * from ' + m0.T)", false),
    ] {
        std::fs::write(scratch.root.join("x.py"), format!("{start}{end}\n")).unwrap();
        assert_eq!(!scratch.bash("python x.py").unreadable.is_empty(), is_unreadable, "{end}");
    }
}

#[test]
fn code_that_is_too_deep_or_too_large_is_unreadable() {
    let scratch = Scratch::new();
    let deep = ["(", "1+", "-", "lambda a, b: ", "a.", "1 if x else "].map(|it| it.repeat(20_000));
    let others =
        [format!("x{}", ".a()".repeat(290)), format!("s = 'ab'\n{}", "s += s\n".repeat(60))];
    for code in deep.into_iter().chain(others) {
        std::fs::write(scratch.root.join("x.py"), format!("{code}\n")).unwrap();
        assert_eq!(summary(&scratch.bash("python x.py")), "unreadable", "{}", code.len());
    }
}

#[test]
fn written_code_follows_a_call_into_an_imported_function() {
    let scratch = Scratch::new();
    let module = "\
def unused():
    db.execute('select * from a.unused')
class Store:
    def load(self, name):
        def prefix():
            return 'a' + SUFFIX
        db.execute(f\"\"\"
select * from {prefix()}.{name}\"\"\")
SUFFIX = ''
";
    std::fs::write(scratch.root.join("store.py"), module).unwrap();
    let content = "from store import Store\nStore().load('b')\nStore().load('c')";
    let action = scratch.call("Write", json!({ "file_path": "x.py", "content": content }));
    assert_eq!(summary(&action), "(read a.b), (read a.c)");
    assert_eq!(action.touches[0].position.line, 6);
}
