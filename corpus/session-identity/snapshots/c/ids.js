function caseIds({ version, role }) {
  return {
    parentId: `parent-${version}-${role}`,
    childId: `child-${version}-${role}`,
  };
}

module.exports = { caseIds };
