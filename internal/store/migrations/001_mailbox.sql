CREATE TABLE inbox (
  id          INTEGER PRIMARY KEY,
  origin      TEXT NOT NULL UNIQUE,       -- the address and the sender's id for the message
  lane        TEXT NOT NULL,
  message     TEXT NOT NULL,              -- chat.Message
  received_at INTEGER NOT NULL,
  attempts    INTEGER NOT NULL DEFAULT 1,
  joined      INTEGER,                    -- the message whose turn took this one in
  overheard   TEXT,                       -- the session in which it is only context
  draft       TEXT,                       -- the channel's id for the reply being streamed
  outcome     TEXT,                       -- NULL until it has ended
  reason      TEXT,
  reply       TEXT,                       -- chat.Reply
  finished_at INTEGER
) STRICT;
CREATE INDEX inbox_pending ON inbox (id) WHERE outcome IS NULL;
CREATE INDEX inbox_overheard ON inbox (overheard) WHERE overheard IS NOT NULL;

CREATE TABLE outbox (
  id         INTEGER PRIMARY KEY,
  inbox_id   INTEGER,                     -- the message that it answers, if any
  key        TEXT,                        -- makes posting it safe to repeat
  channel    TEXT NOT NULL,
  account    TEXT NOT NULL,
  chat       TEXT NOT NULL,
  thread     TEXT NOT NULL,
  text       TEXT NOT NULL,
  extras     TEXT NOT NULL,               -- its files, and how it is shown
  created_at INTEGER NOT NULL,
  parts_sent INTEGER NOT NULL DEFAULT 0,
  state      TEXT NOT NULL DEFAULT 'pending',
  reason     TEXT NOT NULL DEFAULT '',    -- the last error
  settled_at INTEGER
) STRICT;
CREATE INDEX outbox_pending ON outbox (channel, account, chat) WHERE state = 'pending';
CREATE UNIQUE INDEX outbox_key ON outbox (key) WHERE key IS NOT NULL;
