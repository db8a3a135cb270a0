function decodeRole(prompt) {
  const match = /^Role: (\w+)$/m.exec(prompt) ?? /^You are the (\w+)\./.exec(prompt);
  return match ? match[1] : null;
}

// Real sessions are immutable, so a role is cached by child ID.
function createResolver() {
  const roles = new Map();
  return {
    roleOf(parent, childId, query) {
      if (!roles.has(childId)) {
        roles.set(childId, decodeRole(query.readPrompt(parent.id, childId)));
      }
      return roles.get(childId);
    },
  };
}

module.exports = { createResolver };
