import { BadRequest } from "./errors.js";
import { listEvents } from "./feed.js";

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 200;

export function getEvents(trail, { session, query }) {
  const limit = Number(query.get("limit") ?? DEFAULT_LIMIT);
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT) {
    throw new BadRequest(`limit must be from 1 to ${MAX_LIMIT}`);
  }
  return listEvents(trail, session.accountId, { limit, cursor: query.get("cursor") });
}
