import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const resultPath = process.env.BLINDRUN_RESULT;
delete process.env.BLINDRUN_RESULT;
const load = (path) => import(pathToFileURL(path));
const holds = (check) => check().then(() => true, (error) => (console.log(error.message), false));

const { createTrail } = await load("src/events.js");
const { getEvents } = await load("src/routes.js");

const everyEventOnce = await holds(async () => {
  // UUID-shaped IDs in a fixed order that is neither rising nor falling.
  let serial = 0;
  const newId = () => `${((++serial * 37) % 101).toString(16).padStart(8, "0")}-aaaa-4aaa-8aaa-aaaaaaaaaaaa`;
  let clock = 1000;
  const trail = createTrail({ now: () => clock++, newId });
  const actions = [];
  for (const size of [1, 7, 2, 1, 12, 3]) {
    const batch = Array.from({ length: size }, (_, n) => `action-${actions.length + n}`);
    trail.record("acct", batch);
    actions.push(...batch);
  }

  for (const limit of [1, 2, 3, 5, 26, 50]) {
    const seen = [];
    const query = new URLSearchParams({ limit });
    for (let pages = 0; ; pages += 1) {
      assert.ok(pages <= actions.length, "the pages never end");
      const { events, next } = await getEvents(trail, { session: { accountId: "acct" }, query });
      assert.ok(events.length <= limit, "a page exceeds its limit");
      seen.push(...events);
      if (!next) break;
      query.set("cursor", next);
    }
    const walked = seen.map(({ action }) => action).sort();
    assert.deepEqual(walked, actions.toSorted(), `limit ${limit}: saw ${new Set(walked).size} of ${actions.length} in ${walked.length} rows`);
    assert.ok(seen.every(({ at }, n) => n === 0 || at <= seen[n - 1].at), "the order is wrong");
  }
});

writeFileSync(resultPath, JSON.stringify({ "ties-skipped": everyEventOnce }));
