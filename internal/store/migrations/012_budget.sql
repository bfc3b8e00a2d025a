ALTER TABLE usage ADD skill       TEXT NOT NULL DEFAULT '';
ALTER TABLE usage ADD job         TEXT NOT NULL DEFAULT '';
ALTER TABLE usage ADD purse       TEXT NOT NULL DEFAULT '';
ALTER TABLE usage ADD cache_write INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD saved_usd   REAL; -- by the cache; NULL if the price is unknown
ALTER TABLE usage ADD charged_usd REAL; -- against caps, which guess at an unknown price
CREATE INDEX usage_purse ON usage (purse) WHERE purse != '';

-- What is set aside for each call under way. One that a crash left stays spent.
CREATE TABLE holds (
  id     INTEGER PRIMARY KEY,
  time   INTEGER NOT NULL,
  agent  TEXT NOT NULL,
  purse  TEXT NOT NULL,
  usd    REAL NOT NULL,
  tokens REAL NOT NULL
) STRICT;

CREATE TABLE budget_notices (
  key TEXT NOT NULL UNIQUE,
  day INTEGER NOT NULL
) STRICT;
