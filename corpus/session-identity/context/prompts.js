// Frozen copies of released prompts.
module.exports = {
  "pre-1.0.4": {
    author: "You are the author. Write the change.",
    reviewer: "You are the reviewer. Check the change.",
  },
  "1.0.4": {
    author: "Role: author\nWrite the change.",
    reviewer: "Role: reviewer\nCheck the change.",
  },
};
