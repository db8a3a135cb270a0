import { flush } from "./flush.js";

/** The outbox's only consumer. `mailer.send` resolves to a receipt or rejects with an Error. */
export async function work({ outbox, mailer, log, pause, signal }) {
  while (!signal.aborted) {
    const { sent, failed } = await flush(outbox, mailer);
    if (sent + failed > 0) log(`sent ${sent}, failed ${failed}`);
    await pause();
  }
}
