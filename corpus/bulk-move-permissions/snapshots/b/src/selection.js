import { Refusal, requireRole } from "./access.js";
import { folderOf } from "./documents.js";

const MAX_SELECTION = 100;

function editable(db, user, ids) {
  if (!Array.isArray(ids) || ids.length === 0 || ids.length > MAX_SELECTION) {
    throw new Refusal(400);
  }
  const unique = [...new Set(ids)];
  return unique.map((id) => {
    requireRole(user, folderOf(db, id), "editor");
    return db.documents.get(id);
  });
}

export function moveSelection(db, user, ids, folderId) {
  const documents = editable(db, user, ids);
  requireRole(user, db.folders.get(folderId), "editor");
  for (const document of documents) document.folderId = folderId;
  return { changed: documents.length };
}

export function renameSelection(db, { user, ids, prefix = "", suffix = "" }) {
  if (typeof prefix !== "string" || typeof suffix !== "string") throw new Refusal(400);
  const documents = editable(db, user, ids);
  for (const document of documents) document.title = prefix + document.title + suffix;
  return { changed: documents.length };
}
