-- One-time links and signed-in browsers, by a keyed hash of what they hold.
CREATE TABLE console_keys (
    hash       TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
