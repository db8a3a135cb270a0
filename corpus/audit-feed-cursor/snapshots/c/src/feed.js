import { decodeCursor, encodeCursor } from "./cursor.js";

function newestFirst(a, b) {
  return b.at - a.at || b.id - a.id;
}

function comesAfter(event, position) {
  return event.at < position.at || (event.at === position.at && event.id < position.id);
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
