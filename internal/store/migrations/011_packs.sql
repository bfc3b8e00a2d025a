CREATE TABLE pack_notes (
  key      TEXT PRIMARY KEY,
  value    TEXT NOT NULL,
  noted_at INTEGER NOT NULL
) STRICT;

CREATE TABLE weather_reports (
  place      TEXT PRIMARY KEY, -- as it was asked for, folded
  report     TEXT NOT NULL,
  fetched_at INTEGER NOT NULL
) STRICT;

CREATE TABLE pokedex (
  number     INTEGER PRIMARY KEY,
  species    TEXT NOT NULL,
  fetched_at INTEGER NOT NULL
) STRICT;

CREATE TABLE pokedex_seen (
  chat   TEXT NOT NULL,
  number INTEGER NOT NULL,
  PRIMARY KEY (chat, number)
) STRICT, WITHOUT ROWID;

-- Both sources, merged.
CREATE TABLE tcg_events (
  id       TEXT PRIMARY KEY,
  start_at INTEGER NOT NULL,
  event    TEXT NOT NULL
) STRICT;
CREATE INDEX tcg_events_start ON tcg_events (start_at);

CREATE TABLE deck_tournaments (
  id         TEXT PRIMARY KEY,
  format     TEXT NOT NULL,    -- standard or japan
  name       TEXT NOT NULL,
  held_at    INTEGER NOT NULL,
  fetched_at INTEGER,          -- NULL until its results have been asked for
  entries    INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX deck_tournaments_held ON deck_tournaments (format, held_at);

CREATE TABLE deck_entries (
  tournament TEXT NOT NULL,
  position   INTEGER NOT NULL, -- in the standings as they were sent
  deck       TEXT NOT NULL,    -- empty if unknown
  name       TEXT NOT NULL,
  place      INTEGER,
  wins       INTEGER NOT NULL,
  losses     INTEGER NOT NULL,
  ties       INTEGER NOT NULL,
  PRIMARY KEY (tournament, position)
) STRICT, WITHOUT ROWID;

-- The best list of each deck in each tournament: its cards, or its address.
CREATE TABLE deck_lists (
  deck       TEXT NOT NULL,
  tournament TEXT NOT NULL,
  place      INTEGER NOT NULL,
  list       TEXT NOT NULL,
  PRIMARY KEY (tournament, deck)
) STRICT;
CREATE INDEX deck_lists_deck ON deck_lists (deck);
