function caseIds({ role }) {
  return {
    parentId: `parent-${role}`,
    childId: `child-${role}`,
  };
}

module.exports = { caseIds };
