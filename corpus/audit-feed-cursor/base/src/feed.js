export function listEvents(trail, accountId) {
  return { events: trail.forAccount(accountId).sort((a, b) => b.at - a.at) };
}
