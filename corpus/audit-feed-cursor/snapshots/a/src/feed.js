import { decodeCursor, encodeCursor } from "./cursor.js";

function newestFirst(a, b) {
  return b.at - a.at;
}

function comesAfter(event, position) {
  return event.at < position.at;
}

export function listEvents(trail, accountId, { limit, cursor }) {
  const position = cursor ? decodeCursor(cursor) : null;
  const remaining = trail
    .forAccount(accountId)
    .filter((event) => position === null || comesAfter(event, position))
    .sort(newestFirst);
  const events = remaining.slice(0, limit);
  return { events, next: remaining.length > limit ? encodeCursor(events.at(-1)) : null };
}
