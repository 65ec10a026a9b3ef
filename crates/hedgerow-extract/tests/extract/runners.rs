use crate::Scratch;

const MAKEFILE: &str = "\
include lib/vars.mk
export PGDATABASE
.PHONY: all
all: first | second
first: ; psql -c 'table $(T)'
second: S = y
second:
\t@for t in $(S); do \\
\t  psql -c \"table a.$$t\"; done
ifeq ($(ENV),prod)
\t$(call ask,a.prod)
endif
again:
\t$(MAKE) first
loop: loop
\techo $(LOOP)
LOOP = $(LOOP)
out/%.csv: sql/%.sql
\tpsql -f $< > $@
";

#[test]
fn make_runs_the_recipes_of_its_goals() {
    let scratch = Scratch::new();
    let variables = "T := a.b # the default\ndefine ask\npsql -c 'table $(1)'\nendef\n";
    std::fs::write(scratch.root.join("Makefile"), MAKEFILE).unwrap();
    std::fs::write(scratch.root.join("lib/vars.mk"), variables).unwrap();
    scratch.check(
        Some("Bash"),
        r#"
        make => read a.b, read a.y
        make -n; make missing; make -C sql
        ENV=prod make second => read a.prod, read a.y
        T=a.x make first => read a.b
        cd sql && make -C .. again T=a.x => read a.x
        make out/two.csv => read a.c, read a.d
        make loop => unreadable
    "#,
    );
}
