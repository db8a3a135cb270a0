import { parseDuration } from "../duration.js";

const ATTEMPTS = 3;

export async function withRetries(settings, sleep, action) {
  const delayMs = parseDuration(settings.retryDelay);
  for (let attempt = 1; ; attempt += 1) {
    try {
      return await action();
    } catch (error) {
      if (attempt === ATTEMPTS) throw error;
      await sleep(delayMs * attempt);
    }
  }
}
