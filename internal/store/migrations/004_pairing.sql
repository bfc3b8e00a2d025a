CREATE TABLE pairings (
  channel    TEXT NOT NULL,
  account    TEXT NOT NULL,
  sender     TEXT NOT NULL,
  request    TEXT NOT NULL,               -- access.Request
  PRIMARY KEY (channel, account, sender)
) STRICT, WITHOUT ROWID;
