-- PostgreSQL
CREATE TABLE tickets (
  id          bigint PRIMARY KEY,
  team_id     bigint NOT NULL,
  subject     text NOT NULL,
  status      text NOT NULL CHECK (status IN ('open', 'waiting', 'closed')),
  priority    integer NOT NULL CHECK (priority BETWEEN 0 AND 3),
  created_at  timestamptz NOT NULL
);
CREATE INDEX tickets_by_team ON tickets (team_id, created_at);
