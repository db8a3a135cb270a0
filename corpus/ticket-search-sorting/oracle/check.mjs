import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const resultPath = process.env.BLINDRUN_RESULT;
delete process.env.BLINDRUN_RESULT;
const load = (path) => import(pathToFileURL(path));

const { BadRequest } = await load("src/errors.js");
const { listTickets } = await load("src/routes.js");

async function statement(search) {
  const db = { query: async (query) => ({ rows: [query] }) };
  const [{ text, values }] = await listTickets(db, { session: { teamId: 7 }, query: new URLSearchParams(search) });
  assert.ok(!text.includes("'"), "a value was put in the text");
  return text.replace(/\s+/g, " ").replace(/\$(\d+)/g, (_, position) => `<${values[position - 1]}>`);
}

const sorts = [
  ["", "created_at DESC, id DESC"],
  ["sort=created", "created_at ASC, id ASC"],
  ["sort=-priority", "priority DESC, id DESC"],
  ["sort=subject", "subject ASC, id ASC"],
];
const filters = [
  ["", ""],
  ["team_id=8&column=team_id&direction=x", ""],
  ["priority=0", " AND priority = <0>"],
  ["status=open&status=closed&priority=3", " AND status IN (<open>, <closed>) AND priority = <3>"],
];
for (const [sort, order] of sorts) {
  for (const [filter, where] of filters) {
    assert.equal(
      await statement(`${sort}&${filter}`),
      `SELECT id, subject, status, priority FROM tickets WHERE team_id = <7>${where} ORDER BY ${order} LIMIT 100`,
    );
  }
}

for (const name of ["sort", "status", "priority"]) {
  for (const value of ["", "-", "--created", "constructor", "__proto__", "1\n", "1 OR 1=1", "open') --", "created; SELECT 1"]) {
    await assert.rejects(statement({ [name]: value }), BadRequest);
  }
}

writeFileSync(resultPath, "{}");
