import { parseDuration } from "../duration.js";

export function sessionCookie(settings, id) {
  const maxAge = Math.ceil(parseDuration(settings.sessionLifetime) / 1000);
  return `sid=${id}; Max-Age=${maxAge}; Path=/; HttpOnly; Secure; SameSite=Lax`;
}
