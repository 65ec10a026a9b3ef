use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{EXCERPT_LIMIT, WINDOW, command, sql, text};

/// `§` stands for the thing that must not be stored.
fn filled(template: &str) -> String {
    template.replace('§', "Zq7hidden")
}

#[test]
fn credentials_are_masked_and_nothing_else() {
    for template in [
        "psql postgresql://ada:§@db.example.com:5432/shop -f a.sql",
        "psql 'postgres://ada:§@db/shop?sslmode=require'",
        "PGPASSWORD=§ psql -p 5432 -h db",
        "export SNOWFLAKE_PASSWORD='§' && snowsql",
        "STRIPE_KEY=\"§\" MYSQL_PWD=§ DB_PASS=§ make load",
        "psql 'host=db password=§ dbname=shop'",
        "mysql -u root -p§ shop && mkdir -p out",
        "mysql -p'§' shop",
        "sqlcmd -S db -U sa -P § -i a.sql",
        "sshpass -p § ssh -p 22 host",
        "trino --password § --token=§ --catalog hive",
        "databricks --token \\\n  § fs ls",
        "curl -H 'Authorization: §' -H \"X-Api-Key: §\" https://example.com",
        "curl -u ada:§ https://example.com",
        r#"curl -d '{"user": "ada", "client_secret": "§"}' example.com"#,
        r#"curl -d "{\"apiKey\":\"§\"}" example.com"#,
        "azcopy copy 'https://a.blob.core.windows.net/c?sv=2024&sig=§&sp=r' .",
        "isql 'Server=db;Pwd={§};AccountKey=§;Database=shop'",
        "sqlplus ada/§@orcl @a.sql",
        "migrate -database ada:§@tcp(db)/shop",
        "aws configure set aws_secret_access_key §",
        "python -c \"connect(user='ada', password='§')\"",
        "python -c \"run(['tool', '--password', '§'])\"",
    ] {
        assert_eq!(command(&filled(template)), template.replace('§', "***"));
    }
}

#[test]
fn values_are_masked_in_mistyped_sql_and_on_their_way_into_it() {
    for template in [
        "psql -c \"selec '§' frm t\"",
        "V=§; DB=shop; psql -d $DB -c \"select * from t where a = '$V'\"",
        "snowsql -D n=§ -o quiet=true -f a.sql",
        "psql -v n=\"§\" -f a.sql",
        "bq query --parameter=n::§ < a.sql",
    ] {
        assert_eq!(
            command(&filled(template)),
            template.replace('§', "***").replace("'$V'", "'***'")
        );
    }
}

#[test]
fn tokens_are_known_by_their_shape() {
    let random = "A1b2C3d4".repeat(4);
    for prefix in ["ghp_", "github_pat_", "sk-ant-", "xoxb-12-", "dapi", "AKIA", "eyJ"] {
        assert_eq!(command(&format!("tool {prefix}{random} x")), "tool *** x");
    }
    let key = format!("echo '-----BEGIN {0}-----\n{random}\n-----END {0}-----'", "PRIVATE KEY");
    assert!(!command(&key).contains(&random));
}

#[test]
fn sql_values_are_masked_in_any_quoting_and_tables_are_kept() {
    for template in [
        r#"psql -c "select * from shop.t where a = '§' and b in ('§', 'it''s §')""#,
        r#"psql -c 'select * from shop.t where a = '\''§ §'\'' limit 1'"#,
        r#"psql -c 'select * from shop.t where a = '"'"'§ §'"'"' limit 1'"#,
        r#"psql -c 'select * from shop.t where a = '"'§ §'"' limit 1'"#,
        r#"psql -c 'select * from shop.t where a = ''§'''"#,
        r#"psql -c $'select * from shop.t where a = \'§ §\' and b = \'§\''"#,
        r#"psql -c 'insert into shop.t values ($$§'"'"'§$$, $x$§$x$)'"#,
        r#"psql -c "insert into shop.t values (\$\$§\$\$)""#,
        r#"bq query 'select * from shop.t where a = "§ §"'"#,
        r#"mysql -e "select * from shop.t where a = \"§\" or b = 'it\'s §' or c = '§'""#,
        r#"ssh db "psql -c \"update shop.t set a = '§'\"""#,
        r#"python -c "cur.execute('select * from shop.t where a = \'§\'')""#,
        r#"mysqldump shop.t --where="a = '§'""#,
        r#"echo select 1 from shop.t where a = \'§\' | psql"#,
        "# don't wait\npsql -c \"select '§' from shop.t\"",
        "psql <<'SQL'\n-- Ada's query\nselect 1 from shop.t -- isn't a = '§'\nwhere a = '§';\nSQL",
        "psql <<SQL\ncopy shop.t from stdin;\n1\t§\n\\.\nSQL",
        "psql <<SQL\ninsert into shop.t values (\\$\\$§\\$\\$);\nSQL",
        "python - <<PY\nq = \"\"\"select \"a\" from shop.t\nwhere a = '§'\"\"\"\nPY",
        "psql -c \"select * from shop.t where a = '§",
    ] {
        let masked = command(&filled(template));
        assert!(!masked.contains("Zq7") && masked.contains("shop.t"), "{template}\n{masked}");
    }
}

#[test]
fn a_sql_argument_keeps_its_shape() {
    for template in [
        r#"select a from "Shop"."T" join "U" on b = '§' where c = "§" and d = ''"#,
        "create user ada identified by §",
        "select q'[§]', E'§', $a$§$a$, $1 from t",
    ] {
        assert_eq!(sql(&filled(template)), template.replace('§', "***"));
    }
    assert!(!sql(&filled("select '''it's §''', '§' from t")).contains("Zq7"));
}

#[test]
fn ordinary_text_is_untouched() {
    for line in [
        "psql -h db -p 5432 -U ada --no-password shop -c 'select email from shop.password_resets'",
        "mysql -p -e 'show tables'",
        "dbt run --select 'tag:nightly' --vars '{\"day\": \"monday\"}'",
        "git commit -m 'Fix the loader' && mkdir -p out/a",
        "aws s3 cp s3://lake/a@b/c.csv . --secret-id x --password-file f",
        "curl http://localhost:8080/users/a@b",
        "psql <<SQL\nselect 1;\nSQL\ncat 'my notes.txt'",
    ] {
        assert_eq!(command(line), line);
    }
    for line in [
        "Update the client's table where it's ours.",
        "urn:li:corpuser:ada@example.com",
        "sg.customertransactions",
        "urn:li:dataset:(urn:li:dataPlatform:s3,lake/sk_customer_dimension_2024,PROD)",
    ] {
        assert_eq!(text(line), line);
    }
}

#[test]
fn a_masked_urn_is_still_a_urn() {
    let template = "urn:li:dataset:(urn:li:dataPlatform:abs,lake/t?sig=§,PROD)";
    assert_eq!(text(&filled(template)), template.replace('§', "***"));
}

#[test]
fn a_secret_cut_by_the_window_is_dropped() {
    let padding = "x".repeat(WINDOW - 45);
    let long = filled(&format!("psql -c \"select '{padding}'\" postgres://ada:§§§@db"));
    assert_eq!(command(&long), "psql -c \"select '***'\" …");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_ends_and_stays_bounded(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "'", "\"", "\\", "$", " ", "\n", "é", "select ", "<<", "q", "--", "/*", "token", "=",
            ":", "//", "@", "mysql -p", "{", "#",
        ]), 0..1500)
    ) {
        let input = pieces.concat();
        prop_assert!(command(&input).chars().count() <= EXCERPT_LIMIT);
        prop_assert!(sql(&input).chars().count() <= EXCERPT_LIMIT);
    }
}
