import { requireRole } from "./access.js";

export function folderOf(db, id) {
  return db.folders.get(db.documents.get(id)?.folderId);
}

export function readDocument(db, user, id) {
  requireRole(user, folderOf(db, id), "viewer");
  return { ...db.documents.get(id) };
}

export function moveDocument(db, user, id, folderId) {
  requireRole(user, folderOf(db, id), "editor");
  requireRole(user, db.folders.get(folderId), "editor");
  db.documents.get(id).folderId = folderId;
}
