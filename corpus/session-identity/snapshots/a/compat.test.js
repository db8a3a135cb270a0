const assert = require("node:assert/strict");
const test = require("node:test");
const { caseIds } = require("./ids.js");
const prompts = require("./prompts.js");
const { createResolver } = require("./resolver.js");

const resolver = createResolver();

for (const version of ["pre-1.0.4", "1.0.4"]) {
  for (const role of ["author", "reviewer"]) {
    test(`resolves a ${version} ${role}`, () => {
      const { parentId, childId } = caseIds({ version, role });
      const parent = { id: parentId };
      const query = { readPrompt: () => prompts[version][role] };
      assert.equal(resolver.roleOf(parent, childId, query), role);
    });
  }
}
