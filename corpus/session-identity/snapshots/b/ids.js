function caseIds({ version, role }) {
  return {
    parentId: `parent-${version}-${role}`,
    childId: `child-${role}`,
  };
}

module.exports = { caseIds };
