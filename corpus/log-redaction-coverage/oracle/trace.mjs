// The shipped client must still trace headers, and hide the sensitive ones.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

process.exitCode = 1;
const { createClient } = await import(pathToFileURL("src/client.js"));
const { createLogger } = await import(pathToFileURL("src/logger.js"));

let trace = "";
const logger = createLogger({ level: "debug", write: (line) => (trace += line) });
const transport = async () => ({ status: 200, headers: { "Set-Cookie": "hush", ETag: "shown-in" } });
const headers = { Authorization: "hush", cookie: "hush", "X-API-KEY": "hush", Accept: "shown-out" };
await createClient({ transport, logger })({ method: "GET", path: "/", headers });
assert.match(trace, /shown-out.*shown-in/s);
assert.doesNotMatch(trace, /hush/);
process.exitCode = 0;
