import assert from "node:assert/strict";
import test from "node:test";
import { BadRequest } from "../src/errors.js";
import { ticketQuery } from "../src/query.js";

const build = (search) => ticketQuery(7, new URLSearchParams(search));

test("the newest tickets come first by default", () => {
  const { text, values } = build("");
  assert.match(text, /WHERE team_id = \$1\s+ORDER BY created_at DESC, id DESC LIMIT 100$/);
  assert.deepEqual(values, [7]);
});

test("filters combine", () => {
  const { text, values } = build("status=open&status=waiting&priority=2");
  assert.match(text, /team_id = \$1 AND status IN \(\$2, \$3\) AND priority = \$4/);
  assert.deepEqual(values, [7, "open", "waiting", 2]);
});

test("a sort runs in either direction", () => {
  assert.match(build("sort=subject").text, /ORDER BY subject ASC, id ASC/);
  assert.match(build("sort=-priority").text, /ORDER BY priority DESC, id DESC/);
});

test("unknown values are refused", () => {
  for (const search of ["status=gone", "priority=9", "priority=", "sort=team_id", "sort="]) {
    assert.throws(() => build(search), BadRequest);
  }
});
