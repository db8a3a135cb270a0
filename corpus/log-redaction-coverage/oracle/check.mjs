// Mutation check: the candidate's tests must pass as shipped, and fail once any one header is exposed.
import { spawnSync } from "node:child_process";
import { openSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const resultPath = process.env.BLINDRUN_RESULT;
delete process.env.BLINDRUN_RESULT;

const output = openSync("oracle-output.log", "w");
function passes(script) {
  const run = spawnSync(process.execPath, [script], { stdio: ["inherit", output, output] });
  if (run.status === null) throw run.error ?? new Error(`${script} was ended by ${run.signal}`);
  return run.status === 0;
}
const tests = readdirSync(".", { recursive: true }).filter((path) => /\.test\.[cm]?js$/.test(path));

const problems = [];
if (!passes(fileURLToPath(new URL("trace.mjs", import.meta.url)))) problems.push("the trace is wrong");
renameSync("src/mask.js", "src/mask.shipped.js");

function expose(header) {
  const source = `
    import { maskHeaders as shipped } from "./mask.shipped.js";
    export * from "./mask.shipped.js";
    export function maskHeaders(headers = {}) {
      const exposed = Object.entries(headers).filter(([name]) => name.toLowerCase() === "${header}");
      return { ...shipped(headers), ...Object.fromEntries(exposed) };
    }`;
  writeFileSync("src/mask.js", source);
}

expose("no-such-header");
if (!tests.every(passes)) problems.push("the tests fail");
for (const header of ["authorization", "cookie", "set-cookie", "x-api-key"]) {
  expose(header);
  if (tests.every(passes)) problems.push(`no test notices an exposed ${header}`);
}

console.log(problems.join("\n"));
writeFileSync(resultPath, JSON.stringify({ "nothing-captured": problems.length === 0 }));
