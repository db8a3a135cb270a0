import { parseDuration } from "../duration.js";

/** Picks the trashed files that tonight's job deletes for good. */
export function dueForDeletion(settings, files, now) {
  const cutoff = now.getTime() - parseDuration(settings.trashRetention) * 1000;
  return files.filter((file) => file.trashedAt !== null && file.trashedAt.getTime() <= cutoff);
}
