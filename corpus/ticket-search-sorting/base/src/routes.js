import { ticketQuery } from "./query.js";

export async function listTickets(db, { session }) {
  return (await db.query(ticketQuery(session.teamId))).rows;
}
