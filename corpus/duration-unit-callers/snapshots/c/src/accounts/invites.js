import { parseDuration as span } from "../duration.js";

const unixTime = (date) => Math.floor(date.getTime() / 1000);

export function createInvite(settings, email, now) {
  return { email, exp: unixTime(now) + Math.ceil(span(settings.inviteLifetime) / 1000) };
}

export function isOpen(invite, now) {
  return unixTime(now) < invite.exp;
}
