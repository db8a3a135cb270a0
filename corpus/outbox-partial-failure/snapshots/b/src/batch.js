export function* chunks(items, size) {
  for (let start = 0; start < items.length; start += size) {
    yield items.slice(start, start + size);
  }
}

/** Runs `action` on all items at once, and waits for every one to end. */
export async function settle(items, action) {
  const outcomes = await Promise.allSettled(items.map(async (item) => action(item)));
  const succeeded = [];
  const failed = [];
  outcomes.forEach((outcome, index) => {
    const item = items[index];
    if (outcome.status === "fulfilled") succeeded.push({ item, value: outcome.value });
    else failed.push({ item, error: outcome.reason });
  });
  return { succeeded, failed };
}
