CREATE TABLE memories (
  seq           INTEGER PRIMARY KEY AUTOINCREMENT, -- its row in the index, and its name in Chroma
  id            TEXT NOT NULL UNIQUE,
  layer         TEXT NOT NULL,
  scope         TEXT NOT NULL,
  source        TEXT NOT NULL,
  time          INTEGER NOT NULL,
  speaker       TEXT NOT NULL,
  text          TEXT NOT NULL,                     -- as far as it has faded
  fidelity      TEXT NOT NULL,
  importance    REAL NOT NULL,
  confidence    REAL NOT NULL,
  uses          INTEGER NOT NULL,
  used_at       INTEGER NOT NULL,
  superseded_by TEXT NOT NULL,
  detail        TEXT,                              -- memory.Detail
  key           INTEGER NOT NULL,                  -- hashes: of what a later memory repeats or replaces,
  subject       INTEGER NOT NULL,                  -- of its entity,
  object        INTEGER NOT NULL,                  -- and of its value or method; 0 if it has none
  cue           BLOB NOT NULL,
  block         INTEGER NOT NULL                   -- of the archive; 0 if it never faded
) STRICT;
CREATE INDEX memories_key ON memories (key) WHERE key != 0;
CREATE INDEX memories_object ON memories (object) WHERE object != 0;
CREATE INDEX memories_history ON memories (superseded_by) WHERE superseded_by != '';
CREATE INDEX memories_passages ON memories (source) WHERE layer = 'vector';

CREATE TABLE sketches (seq INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE, bits BLOB NOT NULL) STRICT;
CREATE TABLE vectors (seq INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE, packed BLOB NOT NULL) STRICT;

-- The originals of faded memories, deflated together.
CREATE TABLE archive (block INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;

-- Work that waits: embed, extract or mirror.
CREATE TABLE chores (
  kind  TEXT NOT NULL,
  seq   INTEGER NOT NULL,
  tries INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (kind, seq)
) STRICT, WITHOUT ROWID;

-- Small facts about the store itself, such as the encoder that it was embedded with.
CREATE TABLE marks (
  kind  TEXT NOT NULL,
  name  TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (kind, name)
) STRICT, WITHOUT ROWID;
