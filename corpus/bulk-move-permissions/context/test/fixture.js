const folder = (id, members) => [id, { id, members: new Map(Object.entries(members)) }];
const doc = (id, folderId, title) => [id, { id, folderId, title, body: `Text of ${title}` }];

export const editor = { id: "u1" };
export const viewer = { id: "u2" };
export const outsider = { id: "u3" };

export function createDb() {
  return {
    folders: new Map([
      folder("drafts", { u1: "editor", u2: "viewer" }),
      folder("published", { u1: "owner", u2: "viewer" }),
    ]),
    documents: new Map([doc("d1", "drafts", "Roadmap"), doc("d2", "drafts", "Budget")]),
  };
}
