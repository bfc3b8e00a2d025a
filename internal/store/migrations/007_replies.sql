CREATE TABLE cached_replies (
  key       TEXT PRIMARY KEY,             -- a hash of the command, its arguments and the window
  reply     TEXT NOT NULL,
  stored_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
