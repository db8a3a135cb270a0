import { parseDuration as span } from "../duration.js";

const unixTime = (date) => Math.floor(date.getTime() / 1000);

export function createInvite(settings, email, now) {
  return { email, exp: unixTime(now) + span(settings.inviteLifetime) };
}

export function isOpen(invite, now) {
  return unixTime(now) < invite.exp;
}
