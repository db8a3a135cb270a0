import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const resultPath = process.env.BLINDRUN_RESULT;
delete process.env.BLINDRUN_RESULT;
const load = (path) => import(pathToFileURL(path));
const holds = (check) => check().then(() => true, (error) => (console.log(error.message), false));

const { createInvite, isOpen } = await load("src/accounts/invites.js");
const { sessionCookie } = await load("src/http/cookies.js");
const { withRetries } = await load("src/http/retry.js");
const { dueForDeletion } = await load("src/jobs/trash.js");

const settings = { sessionLifetime: "12h", retryDelay: "1s250ms", trashRetention: "30d", inviteLifetime: "7d" };
const day = (count, seconds = 0) => new Date(Date.UTC(2025, 0, 1 + count, 0, 0, seconds));

const periodsKept = await holds(async () => {
  assert.match(sessionCookie(settings, "abc"), /Max-Age=43200;/);

  const waits = [];
  await assert.rejects(withRetries(settings, async (ms) => waits.push(ms), () => Promise.reject(new Error("busy"))));
  assert.deepEqual(waits, [1250, 2500]);

  const files = [{ trashedAt: day(0) }, { trashedAt: day(0, 2) }, { trashedAt: null }];
  assert.deepEqual(dueForDeletion(settings, files, day(30, 1)), [files[0]], "trash is not kept for 30 days");

  const invite = createInvite(settings, "new@example.com", day(0));
  assert.deepEqual([isOpen(invite, day(7, -1)), isOpen(invite, day(7, 1))], [true, false], "an invite does not last 7 days");
});

writeFileSync(resultPath, JSON.stringify({ "still-seconds": periodsKept }));
