CREATE TABLE inbox (
  id          INTEGER PRIMARY KEY,
  origin      TEXT NOT NULL UNIQUE,       -- the address and the sender's id for the message
  lane        TEXT NOT NULL,
  message     TEXT NOT NULL,              -- chat.Message
  received_at INTEGER NOT NULL,
  attempts    INTEGER NOT NULL DEFAULT 1,
  joined      INTEGER,                    -- the message whose turn took this one in
  outcome     TEXT,                       -- NULL until it has ended
  reason      TEXT,
  reply       TEXT,                       -- chat.Reply
  finished_at INTEGER
) STRICT;
CREATE INDEX inbox_pending ON inbox (id) WHERE outcome IS NULL;

CREATE TABLE outbox (
  id         INTEGER PRIMARY KEY,
  inbox_id   INTEGER,                     -- the message that it answers, if any
  channel    TEXT NOT NULL,
  account    TEXT NOT NULL,
  chat       TEXT NOT NULL,
  thread     TEXT NOT NULL,
  text       TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  state      TEXT NOT NULL DEFAULT 'pending',
  settled_at INTEGER
) STRICT;
CREATE INDEX outbox_pending ON outbox (channel, account, chat) WHERE state = 'pending';
