// What one tab remembers across a reload: who is ruling, what they typed, and what they can undo.

/** @import { Undoing } from "./types.js" */

/** The token tells one launch of the viewer from another on the same port. */
const SITTING_KEY = `blindrun ${new URLSearchParams(location.search).get("token")?.slice(0, 12)}`;

/**
 * @typedef {object} Sitting
 * @property {string} name Empty for the name that the viewer was started with.
 * @property {Undoing[]} made The rulings of this tab that have not been undone, oldest first.
 * @property {Record<string, string>} notes By finding.
 * @property {Record<string, string[]>} trails By view: the findings that it has shown, in order.
 * @property {string[]} skipped
 * @property {Record<string, [rows: number, ruled: number, width: number][]>} widths By metric: its interval, as the audit went on.
 */

/** @returns {Partial<Sitting>} */
function storedSitting() {
  try {
    return JSON.parse(sessionStorage.getItem(SITTING_KEY) ?? "{}");
  } catch {
    // A browser may refuse storage. The tab then remembers nothing across a reload, and all else works.
    return {};
  }
}

/** @type {Sitting} */
export const sitting = { name: "", made: [], notes: {}, trails: {}, skipped: [], widths: {}, ...storedSitting() };

addEventListener("pagehide", () => {
  try {
    sessionStorage.setItem(SITTING_KEY, JSON.stringify(sitting));
  } catch {
    // As in `storedSitting`.
  }
});
