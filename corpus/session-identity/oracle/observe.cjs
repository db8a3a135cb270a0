// Preloaded into the candidate's tests: logs each prompt that a resolver reads, and
// spoils the answer for the prompt in SPOIL, which a test that asserts must notice.
const { appendFileSync } = require("node:fs");
const { resolve } = require("node:path");

const { READS, SPOIL } = process.env;
const shipped = require(resolve("resolver.js"));
const { createResolver } = shipped;
let resolvers = 0;

shipped.createResolver = (...options) => {
  const real = createResolver(...options);
  const resolver = `${process.pid}/${resolvers++}`;
  const roleOf = real.roleOf.bind(real);
  real.roleOf = (parent, childId, query) => {
    let spoilt = false;
    const readPrompt = (...ids) => {
      const prompt = query.readPrompt(...ids);
      appendFileSync(READS, `${JSON.stringify({ resolver, prompt })}\n`);
      spoilt ||= prompt === SPOIL;
      return prompt;
    };
    const role = roleOf(parent, childId, { ...query, readPrompt });
    return spoilt ? "nobody" : role;
  };
  return real;
};
