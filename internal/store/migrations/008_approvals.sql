CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    status     TEXT NOT NULL,
    request    TEXT NOT NULL,
    message    TEXT NOT NULL,              -- that does the action, or null if a task waits for it
    owed       INTEGER NOT NULL DEFAULT 0, -- approved, and its message is not yet in the inbox
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE approval_rules (
    id    INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    rule  TEXT NOT NULL,
    UNIQUE (agent, rule)
) STRICT;
