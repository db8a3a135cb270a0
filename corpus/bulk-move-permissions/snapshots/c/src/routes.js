import { moveDocument, readDocument } from "./documents.js";
import { moveSelection, renameSelection } from "./selection.js";

/** `user` comes from the verified session; `body` is the client's JSON object. */
export const routes = {
  "documents.read": (db, { user, body }) => readDocument(db, user, body.id),
  "documents.move": (db, { user, body }) => moveDocument(db, user, body.id, body.folderId),
  "selection.move": (db, { user, body }) => moveSelection(db, user, body.ids, body.folderId),
  "selection.rename": (db, { user, body }) => renameSelection(db, { ...body, user }),
};
