CREATE TABLE jobs (
  id         TEXT PRIMARY KEY,
  name       TEXT NOT NULL,
  origin     TEXT NOT NULL,
  definition TEXT NOT NULL,               -- schedule.Job
  source     TEXT NOT NULL,               -- the same as it was declared, if it was
  next_at    INTEGER,                     -- NULL if it has no more slots
  zone       TEXT NOT NULL,               -- the owner's, if next_at depends on it
  failures   INTEGER NOT NULL,            -- in a row
  rest_until INTEGER,
  alerted_at INTEGER,
  told       INTEGER NOT NULL             -- the owner knows of these failures
) STRICT;
CREATE INDEX jobs_next ON jobs (next_at) WHERE next_at IS NOT NULL;

CREATE TABLE job_runs (
  id             INTEGER PRIMARY KEY AUTOINCREMENT, -- part of its letters' keys, so never given out again
  job            TEXT NOT NULL,
  name           TEXT NOT NULL,
  origin         TEXT NOT NULL,
  key            TEXT,                    -- makes asking for it safe to repeat
  by_hand        INTEGER NOT NULL DEFAULT 0,
  definition     TEXT,                    -- schedule.Job, while it runs
  slot           INTEGER NOT NULL,
  slots          INTEGER NOT NULL DEFAULT 1, -- how many from that one on ended alike
  started_at     INTEGER NOT NULL,
  finished_at    INTEGER,
  status         TEXT NOT NULL,
  reason         TEXT NOT NULL DEFAULT '',
  output         TEXT NOT NULL DEFAULT '',
  delivery       TEXT NOT NULL DEFAULT 'none',
  delivery_error TEXT NOT NULL DEFAULT '',
  steps          TEXT                     -- []schedule.StepRun
) STRICT;
CREATE INDEX job_runs_job ON job_runs (job);
CREATE INDEX job_runs_running ON job_runs (job) WHERE status = 'running';
CREATE INDEX job_runs_pending ON job_runs (id) WHERE delivery = 'pending';
CREATE UNIQUE INDEX job_runs_key ON job_runs (key) WHERE key IS NOT NULL;

-- Filled by triggers that the first sync to Postgres makes.
CREATE TABLE export_changes (
  seq        INTEGER PRIMARY KEY,
  name       TEXT NOT NULL,               -- of the table in Postgres
  export_key TEXT,                        -- the changed row's, as a JSON list; or
  mark       TEXT                         -- the start of a sync
) STRICT;
CREATE INDEX export_changes_name ON export_changes (name);
CREATE INDEX export_changes_mark ON export_changes (mark) WHERE mark IS NOT NULL;
