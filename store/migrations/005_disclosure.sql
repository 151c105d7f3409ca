-- +goose Up
-- Empty leaves the choice to the session's agent.
ALTER TABLE sessions ADD COLUMN disclosure TEXT NOT NULL DEFAULT '';
