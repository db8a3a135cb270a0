export function* chunks(items, size) {
  for (let start = 0; start < items.length; start += size) {
    yield items.slice(start, start + size);
  }
}

/** Runs `action` on all items at once, and waits for every one to end. */
export async function settle(items, action) {
  const outcomes = await Promise.allSettled(items.map(async (item) => action(item)));
  const succeeded = outcomes
    .filter((outcome) => outcome.status === "fulfilled")
    .map((outcome, index) => ({ item: items[index], value: outcome.value }));
  const failed = outcomes
    .map((outcome, index) => ({ item: items[index], outcome }))
    .filter(({ outcome }) => outcome.status === "rejected")
    .map(({ item, outcome }) => ({ item, error: outcome.reason }));
  return { succeeded, failed };
}
