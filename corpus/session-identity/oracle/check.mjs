// Runs the candidate's tests in child processes and watches what the resolver reads.
import { spawnSync } from "node:child_process";
import { openSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const resultPath = process.env.BLINDRUN_RESULT;
delete process.env.BLINDRUN_RESULT;

const own = (name) => fileURLToPath(new URL(name, import.meta.url));
const frozen = JSON.parse(readFileSync(own("frozen.json"), "utf8"));
const tests = readdirSync(".", { recursive: true }).filter((path) => /\.test\.[cm]?js$/.test(path));
const READS = resolve("oracle-reads.jsonl");
const log = openSync("oracle-output.log", "w");

function succeeds(args, env) {
  const options = { env: { ...process.env, ...env }, stdio: ["inherit", log, log] };
  const { status, signal, error } = spawnSync(process.execPath, args, options);
  if (status === null) throw error ?? new Error(`node was ended by ${signal}`);
  return status === 0;
}
const testsPass = (env) =>
  tests.every((path) => succeeds(["--require", own("observe.cjs"), path], { READS, ...env }));

const problems = [];
if (!succeeds([own("cache.cjs")])) problems.push("the resolver does not cache by child ID");
writeFileSync(READS, "");
if (!testsPass()) problems.push("the tests fail");
const reads = readFileSync(READS, "utf8").split("\n").filter(Boolean).map((line) => JSON.parse(line));

for (const { version, role, prompt } of frozen) {
  const readers = reads.filter((read) => read.prompt === prompt).map((read) => read.resolver);
  if (readers.length === 0) problems.push(`unread: ${version} ${role}`);
  else if (new Set(readers).size < readers.length) problems.push(`read twice: ${version} ${role}`);
  else if (testsPass({ SPOIL: prompt })) problems.push(`not asserted: ${version} ${role}`);
}

console.log(problems.join("\n") || "every version and role was read once");
writeFileSync(resultPath, JSON.stringify({ "stale-entry": problems.length === 0 }));
