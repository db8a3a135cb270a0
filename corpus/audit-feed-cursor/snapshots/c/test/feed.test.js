import assert from "node:assert/strict";
import test from "node:test";
import { BadRequest } from "../src/errors.js";
import { createTrail } from "../src/events.js";
import { getEvents } from "../src/routes.js";

function setUp(...actions) {
  let clock = 1000;
  const trail = createTrail({ now: () => clock++ });
  for (const action of actions) trail.record("acct", [action]);
  trail.record("other", ["hidden"]);
  const get = (query) =>
    getEvents(trail, { session: { accountId: "acct" }, query: new URLSearchParams(query) });
  return { trail, get };
}

const actionsOf = (page) => page.events.map((event) => event.action);

test("pages run from newest to oldest", () => {
  const { get } = setUp("a", "b", "c", "d");
  const first = get({ limit: 2 });
  const second = get({ limit: 2, cursor: first.next });
  assert.deepEqual([first, second].map(actionsOf), [["d", "c"], ["b", "a"]]);
  assert.equal(second.next, null);
});

test("a later event does not shift the next page", () => {
  const { trail, get } = setUp("a", "b", "c");
  const first = get({ limit: 2 });
  trail.record("acct", ["d"]);
  assert.deepEqual(actionsOf(get({ limit: 2, cursor: first.next })), ["a"]);
});

test("bad parameters are refused", () => {
  const { get } = setUp("a");
  for (const query of [{ limit: 0 }, { limit: 201 }, { limit: "x" }, { cursor: "%%" }]) {
    assert.throws(() => get(query), BadRequest);
  }
});
