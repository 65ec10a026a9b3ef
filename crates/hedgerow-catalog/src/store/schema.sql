CREATE TABLE sources (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    named       INTEGER NOT NULL,  -- 1 if a person chose the name, which is then its identity
    files       TEXT NOT NULL,     -- a JSON list of canonical paths
    stamp       TEXT NOT NULL,     -- the files' sizes and times when they were read
    imported_at INTEGER NOT NULL,  -- seconds since 1970
    records     INTEGER NOT NULL,
    datasets    INTEGER NOT NULL
);

CREATE TABLE entities (
    id           INTEGER PRIMARY KEY,
    urn          TEXT NOT NULL,
    source       INTEGER NOT NULL,
    live_dataset INTEGER NOT NULL,
    aspects      TEXT NOT NULL,    -- JSON: each aspect but the schema, under DataHub's name for it
    UNIQUE (urn, source)
);

CREATE TABLE schemas (
    entity INTEGER PRIMARY KEY,
    paths  TEXT NOT NULL,          -- of its fields, one to a line
    json   TEXT NOT NULL
);

-- What the aspects of `holder` say, turned round so that it can be found from `origin`.
CREATE TABLE links (
    origin TEXT NOT NULL,
    kind   INTEGER NOT NULL,       -- 0: target is attached to origin. 1: target is downstream of it.
                                   -- 2: target is an assertion on it
    target TEXT NOT NULL,
    holder INTEGER NOT NULL,       -- 0: origin. 1: target
    source INTEGER NOT NULL,
    PRIMARY KEY (origin, kind, target, holder, source)
) WITHOUT ROWID;
CREATE INDEX links_outputs ON links (target) WHERE holder = 0;

-- The steward's overlay. Each column but the first is JSON.
CREATE TABLE repairs (
    urn    TEXT NOT NULL,
    slot   TEXT NOT NULL,
    found  TEXT NOT NULL,          -- what the sources said when it was repaired
    wanted TEXT NOT NULL,
    PRIMARY KEY (urn, slot)
) WITHOUT ROWID;

-- The rest is derived from all sources together, and rebuilt whenever one changes.

CREATE TABLE names (
    id        INTEGER PRIMARY KEY,
    urn       TEXT NOT NULL,
    space     INTEGER NOT NULL,    -- 0: a table. 1: an object path
    name      TEXT NOT NULL,
    reversed  TEXT NOT NULL,       -- "table.schema.db.", so that an ending is a prefix
    instance  INTEGER NOT NULL,    -- how many bytes at the start of the name are a platform instance
    placement INTEGER NOT NULL     -- a digest of its domains, its environment and `instance`
);
CREATE INDEX names_forward ON names (space, name);
CREATE INDEX names_reversed ON names (space, reversed, instance);

-- For each namespace, one dataset for each distinct placement inside it.
CREATE TABLE samples (
    space     INTEGER NOT NULL,
    reversed  TEXT NOT NULL,
    namespace TEXT NOT NULL,
    urn       TEXT NOT NULL,
    placement INTEGER NOT NULL,
    PRIMARY KEY (space, reversed, urn)
) WITHOUT ROWID;

-- The ids in `names` that have a name word, a column or a domain.
CREATE TABLE postings (
    feature TEXT NOT NULL UNIQUE,
    ids     BLOB NOT NULL
);
