CREATE TABLE responder_answers (
  agent       TEXT NOT NULL,
  message     TEXT NOT NULL,              -- the channel, the chat and the message's id there
  thread      TEXT NOT NULL,              -- the channel, the chat and the thread
  asked       TEXT NOT NULL,              -- a hash of the message's text, to know a forward of it
  said        TEXT NOT NULL,              -- the same of the reply
  answered_at INTEGER NOT NULL,
  PRIMARY KEY (agent, message)
) STRICT;
CREATE INDEX responder_answers_time ON responder_answers (agent, answered_at);
CREATE INDEX responder_answers_asked ON responder_answers (agent, asked);
CREATE INDEX responder_answers_said ON responder_answers (agent, said);

-- Kept only while a message is young enough to be answered.
CREATE TABLE responder_judged (
  agent     TEXT NOT NULL,
  message   TEXT NOT NULL,
  judged_at INTEGER NOT NULL,
  PRIMARY KEY (agent, message)
) STRICT, WITHOUT ROWID;
CREATE INDEX responder_judged_time ON responder_judged (judged_at);

CREATE TABLE responder_threads (
  agent       TEXT NOT NULL,
  thread      TEXT NOT NULL,
  address     TEXT NOT NULL,              -- chat.Address
  quiet_since INTEGER NOT NULL,           -- when a person last wrote
  opened      INTEGER NOT NULL DEFAULT 0, -- the scout has posted since
  openers     INTEGER NOT NULL DEFAULT 0, -- how many it has ever posted
  PRIMARY KEY (agent, thread)
) STRICT, WITHOUT ROWID;
