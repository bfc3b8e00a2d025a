CREATE TABLE news_headlines (
  id           INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, as the export keys on it
  edition      TEXT NOT NULL,
  source       TEXT NOT NULL,
  key          TEXT NOT NULL,    -- its address, without what varies
  title        TEXT NOT NULL,
  url          TEXT NOT NULL,
  published_at INTEGER,
  fetched_at   INTEGER NOT NULL, -- the first fetch that had it
  seen_at      INTEGER NOT NULL, -- the last
  summary      TEXT NOT NULL,
  body         TEXT NOT NULL,    -- the article, once it is known
  UNIQUE (edition, source, key)
) STRICT;
CREATE INDEX news_headlines_seen ON news_headlines (seen_at);

CREATE TABLE news_sources (
  edition    TEXT NOT NULL,
  source     TEXT NOT NULL,
  routes     TEXT NOT NULL, -- the addresses that the rest is about
  state      TEXT NOT NULL,
  validators TEXT NOT NULL,
  PRIMARY KEY (edition, source)
) STRICT, WITHOUT ROWID;
