CREATE TABLE usage (
  id          INTEGER PRIMARY KEY,
  time        INTEGER NOT NULL,
  agent       TEXT NOT NULL,
  session     TEXT NOT NULL,
  purpose     TEXT NOT NULL,
  model       TEXT NOT NULL,
  input       INTEGER NOT NULL,
  output      INTEGER NOT NULL,
  cached      INTEGER NOT NULL,
  estimated   INTEGER NOT NULL,
  cost_usd    REAL,                       -- NULL if the price is unknown
  duration_ms INTEGER NOT NULL,
  error       TEXT NOT NULL
) STRICT;
CREATE INDEX usage_time ON usage (time);
