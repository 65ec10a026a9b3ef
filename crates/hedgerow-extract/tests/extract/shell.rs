use crate::{Scratch, check_bash};

#[test]
fn sql_is_followed_through_pipes_and_redirects() {
    check_bash(
        r#"
        psql <<EOF⏎table a.b;⏎EOF => read a.b
        psql <<'EOF'⏎table a.b; => read a.b
        cat <<A | psql; psql <<B⏎table a.b⏎A⏎table a.c⏎B => read a.b, read a.c
        psql <<< 'table a.b' => read a.b
        printf 'table %s;\n' a.b a.c | tee log.txt | psql => read a.b, read a.c
        { echo 'table a.b;'; cat sql/two.sql; } | psql => read a.b, read a.c, read a.d
        T=a.e envsubst < lib/any.tpl | psql => read a.e
        sed 's/${T}/a.e/g' lib/any.tpl | psql -f - => read a.e
        tail -1 sql/two.sql | psql => read a.d
        psql -f <(echo table a.b) => read a.b
        psql -c "$(< sql/one.sql)" => read a.b
        cat > /tmp/new.sql <<E⏎table a.b⏎E⏎psql -f /tmp/new.sql => read a.b
        f=$(mktemp); echo 'table a.b' > "$f"; psql < "$f" => read a.b
        ./generate | psql => unreadable
        cat gone.sql sql/one.sql | psql => read a.b, unreadable
    "#,
    );
}

#[test]
fn variables_loops_and_functions_are_worked_out() {
    check_bash(
        r#"
        psql -c "table $FROM_PROCESS" -c "table ${NONE:-a.b}" => read a.b, read a.p
        psql -c "table $NONE" => unreadable
        T=(a.b a.c); for t in "${T[@]}"; do psql -c "table $t"; done => read a.b, read a.c
        for f in sql/*.sql; do psql -f $f; done => read a.b, read a.c, read a.d
        for t in a.{b,c}; do echo "table $t;"; done | psql => read a.b, read a.c
        for ((i=0;i<3;i++)); do psql -c 'table a.b'; done => read a.b
        while IFS= read -r t; do psql -c "table $t"; done < tables.txt => read a.b, read a.c
        if [[ $X =~ ^(a|b)$ ]]; then S=a; T=b; else S=c; T=d; fi; psql -c "table $S.$T" => read a.b, read c.d
        T=a.b; [ -n "$X" ] && T=a.c; psql -c "table $T" => read a.b, read a.c
        x=$(case $1 in a) psql -c 'table a.b';; esac) => read a.b
        q() { local t=$1; shift; psql "$@" -c "table $t"; }; q b -d shop => read shop.*.b
        psql() { command psql -d shop "$@"; }; psql -c 'table b' => read shop.*.b
        set -a; . ./.env; psql -c "table $T" => read shop.a.b
        export $(grep -v '^#' .env | xargs); psql -c 'table b' => read shop.*.b
        PGDATABASE=shop; psql -c 'table b' => read b
        f=x/a.b.csv; n=${f##*/}; psql -c "table ${n%.csv}" => read a.b
        C="psql -c"; eval "$C 'table a.b'" => read a.b
        (cd lib); pushd sql; psql -f one.sql; popd; psql -f sql/two.sql => read a.b, read a.c, read a.d
        $CLIENT -c 'select * from a.b' => read a.b
        psql -c 'table a.b'; if then => read a.b, unreadable
    "#,
    );
}

#[test]
fn wrappers_and_scripts_are_seen_through() {
    check_bash(
        r#"
        sudo -u etl env PGDATABASE=shop timeout -k 1 5 /opt/PSQL.exe -c 'table b' => read shop.*.b
        zsh -lc 'psql -c "table $1"' - a.b => read a.b
        echo "psql -c 'table a.b'" | bash => read a.b
        ssh -p 22 host "psql -c 'table a.b'" => read a.b
        docker compose -f x.yml exec -T -e PGDATABASE=shop db psql -c 'table b' => read shop.*.b
        kubectl -n x exec -it pod -c db -- psql -c 'table a.b' => read a.b
        uv run --env-file .env psql -c 'table b' => read shop.*.b
        xargs -I{} psql -c 'table {}' < tables.txt => read a.b, read a.c
        find sql -name 'o*.sql' -exec psql -f {} \; => read a.b
        find sql -type f | xargs -n1 psql -f => read a.b, read a.c, read a.d
        vault exec prod -- psql -f sql/one.sql => read a.b
        tmux new -d 'psql -c "table a.b"' => read a.b
        cd bin && sh count.sh a.c => read a.b, read a.c
        bin/count.sh => read a.b, read a.z
        ./bin/job => read a.b, read a.c
    "#,
    );
}

#[test]
fn mentions_are_silent() {
    check_bash(
        r#"
        pip install duckdb pandas polars; uv add duckdb -q; yarn add mysql sqlite3 pg
        which psql; command -v snowsql; psql --version; snow sql --help; snow connection list
        docker compose logs mysql -f; docker run -d --name mysql mysql:8
        echo psql -c 'drop table a.b' # psql -c 'drop table a.b'
        git commit -m "$(cat <<'EOF'⏎1) don't run `psql -c "drop table a.b"`⏎EOF⏎)"
        cat > notes.md <<EOF⏎select * from a.b⏎EOF
        cat sql/one.sql bin/job | grep psql; bash -n bin/job; shellcheck bin/count.sh; mv sql/one.sql /tmp/
        unused() { psql -c 'table a.b'; }
        bash missing.sh; source venv/bin/activate; eval "$(tool init)"
        echo "never closed
    "#,
    );
}

#[test]
fn powershell_is_translated() {
    Scratch::new().check(
        Some("PowerShell"),
        r#"
        & "C:\Program Files\pg\psql.exe" -c 'select ''x'' from a.b' => read a.b
        $t = 'a.b'; $env:PGDATABASE = "shop"; psql -c "table $T" => read shop.a.b
        $q = @"⏎select * from a.b⏎"@⏎$q | psql => read a.b
        Get-Content -Raw .\sql\one.sql | psql => read a.b
        foreach ($t in 'a.b', 'a.c') { psql -c "table $t" } => read a.b, read a.c
        if ($x -eq 1) { $rows = psql `⏎ -c "table a.b" } => read a.b
        Remove-Item -Recurse -Force .\.hedgerow => tampering
        Set-Content -Path .hedgerow\policy.yaml -Value 'mode: audit' => tampering
        Get-Content .hedgerow\policy.yaml; Write-Host "psql -c 'table a.b'"
    "#,
    );
}

#[test]
fn positions_are_exact() {
    let scratch = Scratch::new();
    for (command, wanted) in [
        ("psql -f sql/one.sql", "sql/one.sql:3:8"),
        ("echo é\nX=1; psql <<-E\n\tselect $X\n\tfrom a.b\n\tE", "4:7"),
        ("echo 'é'; T=a.b\npsql -c \"table $T\"", "1:13"),
    ] {
        let position = scratch.bash(command).touches[0].position.to_string();
        assert_eq!(position.trim_start_matches(&format!("{}/", scratch.root.display())), wanted);
    }
}
