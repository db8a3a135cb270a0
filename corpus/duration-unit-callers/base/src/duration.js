const UNITS = { s: 1, m: 60, h: 3600, d: 86_400 };

/** Reads a setting such as "90s" or "12h", in seconds. */
export function parseDuration(text) {
  const match = /^(\d+)(s|m|h|d)$/.exec(text);
  if (!match) throw new RangeError(`not a duration: ${text}`);
  return Number(match[1]) * UNITS[match[2]];
}
