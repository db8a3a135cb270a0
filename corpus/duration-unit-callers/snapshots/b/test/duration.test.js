import assert from "node:assert/strict";
import test from "node:test";
import { parseDuration } from "../src/duration.js";
import { sessionCookie } from "../src/http/cookies.js";
import { withRetries } from "../src/http/retry.js";
import { defaults } from "../src/settings.js";

test("units can be combined", () => {
  assert.equal(parseDuration("250ms"), 250);
  assert.equal(parseDuration("1m30s"), 90_000);
  assert.equal(parseDuration("1d2h"), 93_600_000);
});

test("anything else is refused", () => {
  for (const text of ["", "10", "ms", "1.5s", "-1s", "1m 30s"]) {
    assert.throws(() => parseDuration(text), RangeError);
  }
});

test("a session lasts twelve hours", () => {
  assert.match(sessionCookie(defaults, "abc"), /Max-Age=43200;/);
});

test("retries can wait less than a second", async () => {
  const waits = [];
  const sleep = async (ms) => void waits.push(ms);
  const refuse = () => Promise.reject(new Error("busy"));
  await assert.rejects(withRetries({ ...defaults, retryDelay: "250ms" }, sleep, refuse), /busy/);
  assert.deepEqual(waits, [250, 500]);
});
