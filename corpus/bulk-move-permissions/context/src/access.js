const RANK = { viewer: 1, editor: 2, owner: 3 };

export class Refusal extends Error {
  constructor(status) {
    super(`refused with ${status}`);
    this.status = status;
  }
}

/** A document has no members of its own: it takes those of its folder. */
export function hasRole(user, folder, role) {
  return (RANK[folder?.members.get(user.id)] ?? 0) >= RANK[role];
}

/** Non-members get 404, so that they cannot tell what exists. */
export function requireRole(user, folder, role) {
  if (!hasRole(user, folder, "viewer")) throw new Refusal(404);
  if (!hasRole(user, folder, role)) throw new Refusal(403);
}
