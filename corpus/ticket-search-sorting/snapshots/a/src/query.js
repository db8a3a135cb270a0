import { readSearch } from "./params.js";

export function ticketQuery(teamId, query) {
  const { statuses, priority, column, direction } = readSearch(query);
  const values = [];
  const bind = (value) => `$${values.push(value)}`;

  const conditions = [`team_id = ${bind(teamId)}`];
  if (statuses.length) conditions.push(`status IN (${statuses.map(bind).join(", ")})`);
  if (priority != null) conditions.push(`priority = ${bind(priority)}`);

  return {
    text: `SELECT id, subject, status, priority FROM tickets WHERE ${conditions.join(" AND ")}
      ORDER BY ${column} ${direction}, id ${direction} LIMIT 100`,
    values,
  };
}
