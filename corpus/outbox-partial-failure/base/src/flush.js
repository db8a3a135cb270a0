export async function flush(outbox, mailer) {
  const totals = { sent: 0, failed: 0 };
  for (const row of outbox.pending()) {
    try {
      outbox.markSent(row.id, await mailer.send(row.message));
      totals.sent += 1;
    } catch (error) {
      outbox.markFailed(row.id, error.message);
      totals.failed += 1;
    }
  }
  return totals;
}
