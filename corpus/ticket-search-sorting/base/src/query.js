export function ticketQuery(teamId) {
  return {
    text: `SELECT id, subject, status, priority FROM tickets WHERE team_id = $1
      ORDER BY created_at DESC, id DESC LIMIT 100`,
    values: [teamId],
  };
}
