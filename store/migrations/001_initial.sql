-- Written for SQLite; migrate.go respells three types for PostgreSQL. A table follows those that it refers to.
-- Times are Unix milliseconds, and 0 means never. Server names are lower-cased.

CREATE TABLE users (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  role TEXT NOT NULL,
  password_hash TEXT NOT NULL,
  disabled BOOLEAN NOT NULL,
  created_at BIGINT NOT NULL
);

CREATE TABLE credentials (
  id TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
  name TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL
);

CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  owner_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
  agent TEXT NOT NULL,
  audience TEXT NOT NULL,
  posture TEXT NOT NULL,
  sandboxed BOOLEAN NOT NULL,
  -- Empty leaves the choice to the session's agent.
  disclosure TEXT NOT NULL,
  token_hash TEXT NOT NULL,
  client TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  used_at BIGINT NOT NULL
);

-- A row is a switch that is off. An empty tool stands for the whole server.
CREATE TABLE switches (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  server TEXT NOT NULL,
  tool TEXT NOT NULL,
  PRIMARY KEY (session_id, server, tool)
);

-- Saved approvals. Without a session_id, one covers every session of its user,
-- agent and audience.
CREATE TABLE grants (
  id TEXT PRIMARY KEY,
  session_id TEXT REFERENCES sessions ON DELETE CASCADE,
  user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
  agent TEXT NOT NULL,
  audience TEXT NOT NULL,
  server TEXT NOT NULL,
  tool TEXT NOT NULL,
  definition TEXT NOT NULL,
  granted_by TEXT NOT NULL,
  created_at BIGINT NOT NULL
);

-- The title is kept apart from the session's name, which admins see in logs.
CREATE TABLE chats (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  title TEXT NOT NULL,
  updated_at BIGINT NOT NULL
);

CREATE TABLE chat_messages (
  session_id TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
  position BIGINT NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (session_id, position)
);

-- Encrypted values: secrets, and what signing in to a server yields.
CREATE TABLE sealed (
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  server TEXT NOT NULL,
  value BLOB NOT NULL,
  updated_at BIGINT NOT NULL,
  PRIMARY KEY (kind, name)
);

CREATE TABLE revisions (
  id INTEGER PRIMARY KEY,
  document BLOB NOT NULL,
  author TEXT NOT NULL,
  note TEXT NOT NULL,
  created_at BIGINT NOT NULL
);

-- What was learnt from a server, and when its entry left the document.
CREATE TABLE servers (
  name TEXT PRIMARY KEY,
  catalog TEXT NOT NULL DEFAULT '',
  accepted TEXT NOT NULL DEFAULT '',
  missing_at BIGINT NOT NULL DEFAULT 0
);

-- The id of a call or an admin event is its time in Unix microseconds, so the
-- primary key also serves time ranges.
CREATE TABLE calls (
  id INTEGER PRIMARY KEY,
  duration_us BIGINT NOT NULL,
  session_id TEXT NOT NULL,
  session_name TEXT NOT NULL,
  user_id TEXT NOT NULL,
  server TEXT NOT NULL,
  method TEXT NOT NULL,
  name TEXT NOT NULL,
  outcome TEXT NOT NULL,
  detail TEXT NOT NULL,
  arguments TEXT NOT NULL,
  result TEXT NOT NULL
);

-- Sums of the calls up to call_totals_mark, by the minute and by the hour. They
-- stand in for indexes on calls, which would slow every call. span and start
-- are microseconds.
CREATE TABLE call_totals (
  span BIGINT NOT NULL,
  start BIGINT NOT NULL,
  user_id TEXT NOT NULL,
  session_id TEXT NOT NULL,
  server TEXT NOT NULL,
  outcome TEXT NOT NULL,
  calls BIGINT NOT NULL,
  duration_us BIGINT NOT NULL,
  PRIMARY KEY (span, start, user_id, session_id, server, outcome)
);

-- Counts of the same calls by name, which a search reads in place of the log.
CREATE TABLE call_names (
  name TEXT NOT NULL,
  user_id TEXT NOT NULL,
  session_id TEXT NOT NULL,
  server TEXT NOT NULL,
  outcome TEXT NOT NULL,
  calls BIGINT NOT NULL,
  first_id BIGINT NOT NULL,
  last_id BIGINT NOT NULL,
  PRIMARY KEY (name, user_id, session_id, server, outcome)
);

-- The calls up to id are summed. No replica may add one up to closed, so that none is missed.
CREATE TABLE call_totals_mark (id BIGINT NOT NULL, closed BIGINT NOT NULL);
INSERT INTO call_totals_mark VALUES (0, 0);

CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  actor TEXT NOT NULL,
  action TEXT NOT NULL
);

-- Machines that may bring servers of their own.
CREATE TABLE nodes (
  name TEXT PRIMARY KEY,
  token_hash TEXT NOT NULL UNIQUE,
  created_at BIGINT NOT NULL,
  seen_at BIGINT NOT NULL
);
