CREATE TABLE vectors (
  collection TEXT NOT NULL,
  key        TEXT NOT NULL,
  model      TEXT NOT NULL DEFAULT '',    -- whose space `windows` is in; '' until embedded
  dimensions INTEGER NOT NULL DEFAULT 0,
  text       TEXT NOT NULL,
  windows    BLOB NOT NULL DEFAULT x'',   -- a little-endian float32 vector for each
  PRIMARY KEY (collection, key)
) STRICT;
CREATE INDEX vectors_model ON vectors (model);
