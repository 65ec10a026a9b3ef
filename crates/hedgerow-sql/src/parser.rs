//! A second opinion from `sqlparser`, on statements that are small enough to parse safely.

use std::ops::ControlFlow;

use sqlparser::ast::{TableFactor, Visit, Visitor};
use sqlparser::dialect as grammar;
use sqlparser::parser::Parser;

use crate::Dialect;
use crate::tokens::Tokens;

/// The parser's tree is dropped recursively, and a chain of operators is as deep as it is long.
pub(crate) const MAX_TOKENS: usize = 600;
/// The parser backtracks at each bracket.
pub(crate) const MAX_DEPTH: usize = 8;

/// The names in the statement's `FROM` and `JOIN` clauses, with CTEs among them. `None` if the
/// statement is too large, the budget is spent, or the parser does not know the syntax.
pub(crate) fn relations(tokens: &Tokens<'_>, budget: &mut usize) -> Option<Vec<String>> {
    if tokens.list.len() > MAX_TOKENS || tokens.depth > MAX_DEPTH {
        return None;
    }
    let sql = tokens.source.get(tokens.span())?;
    *budget = budget.checked_sub(sql.len())?;
    let grammar: &dyn grammar::Dialect = match tokens.dialect {
        Dialect::Generic | Dialect::Trino => &grammar::GenericDialect,
        Dialect::Snowflake => &grammar::SnowflakeDialect,
        Dialect::BigQuery => &grammar::BigQueryDialect,
        Dialect::Postgres => &grammar::PostgreSqlDialect {},
        Dialect::Redshift => &grammar::RedshiftSqlDialect {},
        Dialect::Databricks => &grammar::DatabricksDialect,
        Dialect::Spark => &grammar::SparkSqlDialect,
        Dialect::Hive => &grammar::HiveDialect {},
        Dialect::Tsql => &grammar::MsSqlDialect {},
        Dialect::DuckDb => &grammar::DuckDbDialect,
        Dialect::MySql => &grammar::MySqlDialect {},
        Dialect::ClickHouse => &grammar::ClickHouseDialect {},
        Dialect::Sqlite => &grammar::SQLiteDialect {},
        Dialect::Oracle => &grammar::OracleDialect,
    };
    let mut relations = Relations(Vec::new());
    let ControlFlow::Continue(()) = Parser::parse_sql(grammar, sql).ok()?.visit(&mut relations);
    Some(relations.0)
}

struct Relations(Vec<String>);

impl Visitor for Relations {
    type Break = std::convert::Infallible;

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<Self::Break> {
        if let TableFactor::Table { name, args: None, .. } = factor {
            let parts: Option<Vec<&str>> =
                name.0.iter().map(|part| Some(part.as_ident()?.value.as_str())).collect();
            self.0.extend(parts.map(|parts| parts.join(".").to_lowercase()));
        }
        ControlFlow::Continue(())
    }
}
