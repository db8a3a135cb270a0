const SENSITIVE = new Set(["authorization", "cookie", "set-cookie", "x-api-key"]);

export function maskHeaders(headers = {}) {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [
      name,
      SENSITIVE.has(name.toLowerCase()) ? "[masked]" : value,
    ]),
  );
}
