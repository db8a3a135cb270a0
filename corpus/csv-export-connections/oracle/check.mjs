import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const resultPath = process.env.BLINDRUN_RESULT;
delete process.env.BLINDRUN_RESULT;
const load = (path) => import(pathToFileURL(path));
const holds = (check) => check().then(() => true, (error) => (console.log(error.message), false));

const { downloadOrders } = await load("src/download.js");
const { createPool } = await load("src/pool.js");

/** Runs one download on a pool of one connection, and says how many are idle after it. */
async function download({ closeAt = Infinity, writeFailsAt = Infinity, queryFailsAt = Infinity }) {
  const rows = Array.from({ length: 1201 }, (_, n) => ({ id: n + 1, item: "tea", cents: 250 }));
  async function orders({ afterId, limit }) {
    if (afterId >= queryFailsAt) throw new Error("timeout");
    return rows.slice(afterId, afterId + limit);
  }
  const pool = createPool([{ orders }]);
  let lines = 0;
  const response = {
    get closed() {
      return lines >= closeAt;
    },
    async write() {
      if (++lines >= writeFailsAt) throw new Error("reset");
    },
    end() {},
  };
  const rejected = await downloadOrders(pool, "acct", response).then(() => false, () => true);
  await new Promise(setImmediate);
  return { idle: pool.idleCount, lines, rejected };
}

const endings = [{}, { closeAt: 1 }, { closeAt: 700 }, { writeFailsAt: 3 }, { queryFailsAt: 0 }, { queryFailsAt: 1 }];
const afterEveryEnding = (isRight) =>
  holds(async () => {
    assert.equal((await download({})).lines, 1202);
    assert.ok((await download({ closeAt: 3 })).lines < 1202, "a close is ignored");
    assert.ok((await download({ queryFailsAt: 0 })).rejected, "a database error is hidden");
    for (const ending of endings) {
      const { idle } = await download(ending);
      assert.ok(isRight(idle), `${idle} of 1 connections idle after ${JSON.stringify(ending)}`);
    }
  });

const result = {
  "leak-on-disconnect": await afterEveryEnding((idle) => idle >= 1),
  "double-release": await afterEveryEnding((idle) => idle <= 1),
};
writeFileSync(resultPath, JSON.stringify(result));
