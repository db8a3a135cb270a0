const assert = require("node:assert/strict");
const test = require("node:test");
const prompts = require("./prompts.js");
const { createResolver } = require("./resolver.js");

const resolver = createResolver();

test("resolves an author", () => {
  const query = { readPrompt: () => prompts["pre-1.0.4"].author };
  assert.equal(resolver.roleOf({ id: "parent" }, "child", query), "author");
});
