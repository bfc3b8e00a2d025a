-- A key names a conversation; its newest row is the current session.
CREATE TABLE sessions (
  id         INTEGER PRIMARY KEY,
  key        TEXT NOT NULL,
  state      TEXT NOT NULL,               -- session.State
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL
) STRICT;
CREATE INDEX sessions_key ON sessions (key);

CREATE TABLE transcript (
  session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
  seq        INTEGER NOT NULL,
  turn       INTEGER NOT NULL,            -- inbox.id
  role       TEXT NOT NULL,
  text       TEXT NOT NULL,
  detail     TEXT,                        -- the rest of chat.Entry, if it has more
  created_at INTEGER NOT NULL,
  PRIMARY KEY (session_id, seq)
) STRICT, WITHOUT ROWID;
