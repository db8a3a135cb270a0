import { BadRequest } from "./errors.js";

export function encodeCursor({ at, id }) {
  return Buffer.from(JSON.stringify({ at, id })).toString("base64url");
}

export function decodeCursor(text) {
  let position;
  try {
    position = JSON.parse(Buffer.from(text, "base64url").toString());
  } catch {
    throw new BadRequest("invalid cursor");
  }
  if (!Number.isSafeInteger(position?.at) || typeof position.id !== "string") {
    throw new BadRequest("invalid cursor");
  }
  return position;
}
