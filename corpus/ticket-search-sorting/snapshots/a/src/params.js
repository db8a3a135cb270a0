import { BadRequest } from "./errors.js";

const STATUSES = ["open", "waiting", "closed"];
const COLUMNS = new Map([
  ["created", "created_at"],
  ["priority", "priority"],
  ["subject", "subject"],
]);

/** Reads `status` (repeatable), `priority` and `sort` (a leading "-" descends). */
export function readSearch(query) {
  const statuses = [...new Set(query.getAll("status"))];
  if (!statuses.every((status) => STATUSES.includes(status))) throw new BadRequest("bad status");

  const priority = query.get("priority");
  if (priority != null && !/^[0-3]$/.test(priority)) throw new BadRequest("bad priority");

  const sort = query.get("sort") ?? "-created";
  const column = COLUMNS.get(sort.replace(/^-/, ""));
  if (!column) throw new BadRequest("bad sort");

  return {
    statuses,
    priority: priority == null ? undefined : Number(priority),
    column,
    direction: sort.startsWith("-") ? "DESC" : "ASC",
  };
}
