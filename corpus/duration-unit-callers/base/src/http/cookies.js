import { parseDuration } from "../duration.js";

export function sessionCookie(settings, id) {
  const maxAge = parseDuration(settings.sessionLifetime);
  return `sid=${id}; Max-Age=${maxAge}; Path=/; HttpOnly; Secure; SameSite=Lax`;
}
