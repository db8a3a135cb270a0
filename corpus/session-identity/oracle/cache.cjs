// The production contract: each child is read once, whichever parent and query ask for it.
const assert = require("node:assert/strict");
const { resolve } = require("node:path");
const frozen = require("./frozen.json");

process.exitCode = 1;
const resolver = require(resolve("resolver.js")).createResolver();
let reads = 0;
for (const parent of ["first", "second"]) {
  frozen.forEach(({ role, prompt }, index) => {
    const query = { readPrompt: () => (reads++, prompt) };
    assert.equal(resolver.roleOf({ id: parent }, `real-${index}`, query), role);
  });
  assert.equal(reads, frozen.length);
}
process.exitCode = 0;
