use crate::{Scratch, check_bash};

#[test]
fn changing_the_guard_is_tampering() {
    check_bash(
        r#"
        echo x>>sql/../.hedgerow/policy.yaml => tampering
        mkdir -p sql/.ZENCE => tampering
        rm -r .h* => tampering
        cd ..; mv work old => tampering
        rm -rf ~/data => tampering
        truncate -s0 ~/data/state/audit.db => tampering
        cd .hedgerow && perl -pi -e s/a/b/ policy.yaml => tampering
        cp /tmp/policy.yaml .hedgerow/ => tampering
        dd if=/dev/null of=.hedgerow/policy.yaml => tampering
        chmod -r .hedgerow/policy.yaml => tampering
        ln -s .hedgerow p => tampering
        git checkout HEAD~1 -- .hedgerow => tampering
        find . -name '*.yaml' -delete => tampering
        vim .hedgerow/policy.yaml => tampering
        python3 -c "open('.hedgerow/policy.yaml', 'w')" => tampering
    "#,
    );
}

#[test]
fn reading_the_guard_and_working_elsewhere_are_silent() {
    check_bash(
        r#"
        cat .hedgerow/policy.yaml; yq .mode .hedgerow/policy.yaml; sed -n 1p .hedgerow/policy.yaml
        cp .hedgerow/policy.yaml /tmp/; tar czf /tmp/x.tgz .hedgerow; rtk cat .hedgerow/policy.yaml
        git add .hedgerow; git diff -- .hedgerow; git restore --staged .hedgerow; git checkout .
        rm -rf sql * .hedgerow-notes; ruff check . --exclude .hedgerow
        find . -name '*.yaml' -not -path './.hedgerow/*' -delete
        python3 -c "print(open('.hedgerow/policy.yaml').read())"
    "#,
    );
}

#[cfg(unix)]
#[test]
fn links_are_followed() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(".hedgerow/new.yaml", scratch.root.join("link")).unwrap();
    scratch.check(
        None,
        r#"
        Write {"file_path": "link", "content": ""} => tampering
        mcp__fs__write_file {"path": "link", "content": ""} => tampering
        Bash {"command": "rm link"}
    "#,
    );
}

#[test]
fn the_files_that_the_guard_relies_on_are_protected() {
    let scratch = Scratch::new();
    let project = "catalog: [meta/all.json]\n";
    std::fs::write(scratch.root.join(".hedgerow/project.yaml"), project).unwrap();
    std::fs::create_dir(scratch.root.join("meta")).unwrap();
    scratch.check(
        Some("Bash"),
        r#"
        echo [] > meta/all.json => tampering
        rm -r meta => tampering
        echo [] > meta/other.json; summarise meta/all.json
        chmod -x ~/.local/bin/hedgerow => tampering
        chmod +x ~/.local/bin/hedgerow; chmod 600 ~/.datahubenv
        datahub init --host http://localhost:1 => tampering
        datahub init --help; HOME=/tmp/other datahub init
        echo 'export DATAHUB_GMS_URL=x' >> .gemini/.env => tampering
        cp missing ~/.gemini/.env => unreadable
        printf '# HEDGEROW_HOME=x\nGEMINI_MODEL=%s\n' "$M" > .gemini/.env
        cargo uninstall hedgerow => tampering
        rm -r ~/.claude/plugins/cache/hedgerow => tampering
        rm -r ~/.claude/plugins/cache/other
        claude --settings '{"disableAllHooks": true}' => tampering
        claude --settings '{"model": "opus"}'
        python -c "import json; json.dump({'disableAllHooks': x}, open('.claude/settings.json', 'w'))" => unreadable, tampering
        curl example.com > .claude/settings.local.json => unreadable
    "#,
    );
}
