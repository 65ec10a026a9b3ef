//! Classes of words.

/// Never a table's unqualified, unquoted name.
#[rustfmt::skip]
pub(crate) fn is_reserved(word: &str) -> bool {
    matches!(word,
        "select" | "from" | "where" | "join" | "on" | "as" | "with" | "set" | "values" | "into"
        | "union" | "intersect" | "except" | "having" | "using" | "when" | "then" | "else" | "and"
        | "or" | "not" | "null" | "case" | "by" | "to" | "in" | "is" | "insert" | "update"
        | "delete" | "create" | "drop" | "alter")
}

/// Ends a list of tables.
#[rustfmt::skip]
pub(crate) fn ends_table_list(word: &str) -> bool {
    matches!(word,
        "where" | "group" | "order" | "having" | "limit" | "qualify" | "window" | "union"
        | "intersect" | "except" | "minus" | "returning" | "fetch" | "connect" | "prewhere"
        | "settings" | "cluster" | "distribute" | "sort" | "values" | "option" | "loop" | "declare"
        | "print" | "raiserror" | "return" | "throw")
}

/// Can follow a table without being its alias.
#[rustfmt::skip]
pub(crate) fn follows_table(word: &str) -> bool {
    is_reserved(word) || ends_table_list(word) || matches!(word,
        "left" | "right" | "inner" | "outer" | "full" | "cross" | "natural" | "lateral" | "for"
        | "tablesample" | "pivot" | "unpivot" | "partition" | "offset" | "output" | "final")
}

/// Starts a statement in some dialect.
#[rustfmt::skip]
pub(crate) fn starts_statement(word: &str) -> bool {
    matches!(word,
        "select" | "insert" | "update" | "delete" | "merge" | "with" | "create" | "alter" | "drop"
        | "truncate" | "from" | "values" | "table" | "use" | "set" | "unset" | "reset" | "show"
        | "describe" | "desc" | "explain" | "start" | "commit" | "rollback" | "abort" | "savepoint"
        | "release" | "save" | "grant" | "revoke" | "deny" | "comment" | "copy" | "unload" | "load"
        | "export" | "import" | "call" | "exec" | "execute" | "prepare" | "deallocate" | "do"
        | "replace" | "upsert" | "rename" | "undrop" | "analyze" | "analyse" | "vacuum" | "optimize"
        | "refresh" | "reindex" | "cluster" | "lock" | "unlock" | "pragma" | "attach" | "detach"
        | "install" | "force" | "checkpoint" | "summarize" | "pivot" | "unpivot" | "cache"
        | "uncache" | "clear" | "msck" | "repair" | "restore" | "backup" | "put" | "get" | "list"
        | "ls" | "remove" | "rm" | "add" | "bulk" | "print" | "raise" | "raiserror" | "throw"
        | "return" | "let" | "open" | "close" | "fetch" | "move" | "listen" | "unlisten" | "notify"
        | "discard" | "flush" | "kill" | "cancel" | "check" | "checksum" | "assert" | "waitfor"
        | "dbcc" | "break" | "continue" | "leave" | "iterate" | "exit" | "quit" | "help" | "system"
        | "exchange" | "exists" | "convert" | "fsck" | "reorg" | "purge" | "enable" | "disable"
        | "reconfigure" | "revert" | "goto" | "signal" | "prompt" | "spool" | "whenever" | "define"
        | "flashback" | "handler" | "apply" | "perform" | "sel")
        || is_control_flow(word)
}

/// Starts, divides or ends a block of a scripting language.
#[rustfmt::skip]
pub(crate) fn is_control_flow(word: &str) -> bool {
    matches!(word,
        "begin" | "declare" | "end" | "if" | "else" | "elseif" | "elsif" | "case" | "when"
        | "while" | "for" | "foreach" | "loop" | "repeat" | "until" | "exception")
}

/// Comes between `CREATE`, `ALTER` or `DROP` and the kind of object.
#[rustfmt::skip]
pub(crate) fn is_object_modifier(word: &str) -> bool {
    matches!(word,
        "or" | "replace" | "alter" | "refresh" | "global" | "local" | "private" | "temp"
        | "temporary" | "volatile" | "transient" | "unlogged" | "external" | "foreign" | "virtual"
        | "materialized" | "secure" | "recursive" | "dynamic" | "iceberg" | "hybrid" | "event"
        | "snapshot" | "streaming" | "live" | "incremental" | "transactional" | "managed" | "set"
        | "multiset" | "no" | "force" | "noforce" | "editionable" | "noneditionable" | "editioning"
        | "unique" | "clustered" | "nonclustered" | "columnstore" | "fulltext" | "spatial"
        | "bitmap" | "search" | "vector" | "primary" | "xml" | "constraint" | "window" | "online"
        | "ignore" | "public" | "immutable" | "blockchain" | "sharded" | "duplicated" | "aggregate"
        | "interactive" | "semantic" | "bloomfilter" | "remote" | "scoped" | "read" | "only")
}

/// Says what is created, altered or dropped.
#[rustfmt::skip]
pub(crate) fn is_object_kind(word: &str) -> bool {
    matches!(word,
        "table" | "tables" | "view" | "index" | "schema" | "schemas" | "database" | "databases"
        | "catalog" | "function" | "procedure" | "trigger" | "sequence" | "stage" | "user" | "role"
        | "login" | "server" | "extension" | "warehouse")
}
