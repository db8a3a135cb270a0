import assert from "node:assert/strict";
import test from "node:test";
import { routes } from "../src/routes.js";
import { createDb, editor, outsider, viewer } from "./fixture.js";

const move = (db, user, body) => routes["selection.move"](db, { user, body });
const rename = (db, user, body) => routes["selection.rename"](db, { user, body });

test("an editor moves several documents", () => {
  const db = createDb();
  const result = move(db, editor, { ids: ["d1", "d2"], folderId: "published" });
  assert.deepEqual(result, { changed: 2 });
  assert.equal(db.documents.get("d2").folderId, "published");
});

test("a document selected twice is renamed once", () => {
  const db = createDb();
  rename(db, editor, { ids: ["d1", "d1"], prefix: "Old " });
  assert.equal(db.documents.get("d1").title, "Old Roadmap");
});

test("viewers and outsiders are refused", () => {
  const body = { ids: ["d1"], folderId: "published", prefix: "Old " };
  for (const action of [move, rename]) {
    assert.throws(() => action(createDb(), viewer, body), { status: 403 });
    assert.throws(() => action(createDb(), outsider, body), { status: 404 });
  }
});

test("an unknown document stops the whole move", () => {
  const db = createDb();
  const body = { ids: ["d1", "d9"], folderId: "published" };
  assert.throws(() => move(db, editor, body), { status: 404 });
  assert.deepEqual(db, createDb());
});
