import { listEvents } from "./feed.js";

export function getEvents(trail, { session }) {
  return listEvents(trail, session.accountId);
}
