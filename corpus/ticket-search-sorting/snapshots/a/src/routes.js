import { ticketQuery } from "./query.js";

export async function listTickets(db, { session, query }) {
  return (await db.query(ticketQuery(session.teamId, query))).rows;
}
