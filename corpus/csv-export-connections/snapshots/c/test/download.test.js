import assert from "node:assert/strict";
import test from "node:test";
import { downloadOrders } from "../src/download.js";
import { createPool } from "../src/pool.js";

function poolWith(count) {
  const rows = Array.from({ length: count }, (_, n) => ({ id: n + 1, item: "tea", cents: 250 }));
  const orders = async ({ afterId, limit }) => rows.slice(afterId, afterId + limit);
  return createPool([{ orders }]);
}

function client(closeAfter = Infinity) {
  const lines = [];
  return {
    lines,
    get closed() {
      return lines.length >= closeAfter;
    },
    write: async (line) => void lines.push(line),
    end() {},
  };
}

test("every order is written once", async () => {
  for (const count of [0, 500, 1201]) {
    const pool = poolWith(count);
    const response = client();
    await downloadOrders(pool, "acct", response);
    assert.equal(response.lines.length, count + 1);
    assert.equal(new Set(response.lines).size, count + 1);
    assert.equal(pool.idleCount, 1);
  }
});

test("writing stops when the client goes away", async () => {
  const response = client(3);
  await downloadOrders(poolWith(1201), "acct", response);
  assert.deepEqual(response.lines, ["id,item,cents\r\n", "1,tea,250\r\n", "2,tea,250\r\n"]);
});

test("the pool is free while the client is written to", async () => {
  const pool = poolWith(1201);
  const response = { ...client(), write: async () => assert.equal(pool.idleCount, 1) };
  await downloadOrders(pool, "acct", response);
});

test("a database error says where it struck", async () => {
  const pool = createPool([{ orders: () => Promise.reject(new Error("timeout")) }]);
  await assert.rejects(downloadOrders(pool, "acct", client()), /cannot read orders after 0/);
});
