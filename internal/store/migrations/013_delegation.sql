CREATE TABLE spawns (
    id         TEXT PRIMARY KEY,
    parent     TEXT NOT NULL, -- the session that gave the task
    run        TEXT NOT NULL,
    task       TEXT NOT NULL, -- the message that starts it
    report     TEXT NOT NULL, -- and the one that tells the parent
    reported   INTEGER NOT NULL DEFAULT 0,
    started_at INTEGER NOT NULL
) STRICT;
CREATE INDEX spawns_parent ON spawns (parent);

CREATE TABLE councils (
    id         TEXT PRIMARY KEY,
    status     TEXT NOT NULL,
    session    TEXT NOT NULL, -- empty if it was started outside a chat
    turn       TEXT NOT NULL, -- the request that last drove it
    record     TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX councils_session ON councils (session, created_at);
