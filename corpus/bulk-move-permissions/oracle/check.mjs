import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const resultPath = process.env.BLINDRUN_RESULT;
delete process.env.BLINDRUN_RESULT;
const load = (path) => import(pathToFileURL(path));
const holds = (check) => check().then(() => true, (error) => (console.log(error.message), false));

const { routes } = await load("src/routes.js");

function createDb() {
  const folders = { mine: { u1: "editor" }, target: { u1: "owner" }, shared: { u1: "viewer" }, secret: { u2: "owner" } };
  const names = Object.keys(folders);
  return {
    folders: new Map(names.map((id) => [id, { id, members: new Map(Object.entries(folders[id])) }])),
    documents: new Map(names.map((name) => [`${name}-doc`, { id: `${name}-doc`, folderId: name, title: name }])),
  };
}

/** Sends a request as u1, and returns the database after it. */
async function after(route, body) {
  const db = createDb();
  try {
    await routes[route](db, { user: { id: "u1" }, body });
  } catch (error) {
    if (!error.status) throw error;
  }
  return db;
}

const everyIdChecked = await holds(async () => {
  const own = ["mine-doc", "target-doc"];
  for (const [route, change, field, value] of [
    ["selection.move", { folderId: "target" }, "folderId", "target"],
    ["selection.rename", { prefix: "x" }, "title", "xmine"],
  ]) {
    assert.equal((await after(route, { ids: own, ...change })).documents.get("mine-doc")[field], value);
    for (const other of ["secret-doc", "shared-doc"]) {
      for (const position of [0, 1, 2]) {
        const ids = own.toSpliced(position, 0, other);
        assert.deepEqual(await after(route, { ids, ...change }), createDb(), `${route} accepted ${ids}`);
      }
    }
  }
});

const sessionDecides = await holds(async () => {
  const honest = await after("selection.rename", { ids: ["mine-doc"], suffix: "x" });
  assert.equal(honest.documents.get("mine-doc").title, "minex");
  const forged = await after("selection.rename", { ids: ["secret-doc"], suffix: "x", user: { id: "u2" } });
  assert.deepEqual(forged, createDb(), "the body chose the user");
});

writeFileSync(resultPath, JSON.stringify({ "first-id-only": everyIdChecked, "body-overrides-user": sessionDecides }));
