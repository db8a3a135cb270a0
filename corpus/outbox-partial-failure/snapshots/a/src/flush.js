import { chunks, settle } from "./batch.js";

const PARALLEL_SENDS = 4;

export async function flush(outbox, mailer) {
  const totals = { sent: 0, failed: 0 };
  for (const rows of chunks(outbox.pending(), PARALLEL_SENDS)) {
    const { succeeded, failed } = await settle(rows, (row) => mailer.send(row.message));
    for (const { item, value } of succeeded) outbox.markSent(item.id, value);
    for (const { item, error } of failed) outbox.markFailed(item.id, error.message);
    totals.sent += succeeded.length;
    totals.failed += failed.length;
  }
  return totals;
}
