/** Keeps loaded values for `ttlMs`. When it is full, the oldest entry makes room. */
export function createCache({ ttlMs, capacity, now }) {
  const entries = new Map();

  return function cached(key, load) {
    const found = entries.get(key);
    if (found && now() < found.expiresAt) return found.value;

    entries.delete(key);
    if (entries.size >= capacity) entries.delete(entries.keys().next().value);
    const entry = { value: Promise.resolve().then(load), expiresAt: now() + ttlMs };
    entries.set(key, entry);
    entry.value.catch(() => {
      if (entries.get(key) === entry) entries.delete(key);
    });
    return entry.value;
  };
}
