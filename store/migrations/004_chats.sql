-- +goose Up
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
