// Where the page's data comes from: the file itself, or the viewer that served it.

/** @import { Overview, Unit } from "./types.js" */

/** Lines of JSON that name each other by number. Only those that are asked for are parsed. */
export class Lines {
  /** @param {string} text */
  constructor(text) {
    this.lines = text.trimEnd().split("\n");
  }

  /** @param {number} line */
  at(line) {
    return JSON.parse(this.lines.at(line) ?? "null");
  }

  /**
   * A long text of a saved page is compressed, and so takes a moment.
   * @param {number | null} line
   * @returns {string | Promise<string> | null}
   */
  text(line) {
    /** @type {string | { deflated: string } | null} */
    const text = line === null ? null : this.at(line);
    if (text === null || typeof text === "string") return text;
    const bytes = Uint8Array.from(atob(text.deflated), (letter) => letter.charCodeAt(0));
    const inflated = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
    return inflated.arrayBuffer().then((buffer) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(buffer));
  }
}

/** @param {string} id */
function embedded(id) {
  return document.getElementById(id)?.textContent ?? "";
}

/** @type {Overview} */
export const given = JSON.parse(embedded("overview"));
export const isLive = given.kind === "live";

/** @type {Lines | undefined} */
let fileLines;

/**
 * Asks the viewer. With a body, the request is a POST.
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {object} [body]
 */
export async function ask(path, query, body) {
  const token = new URLSearchParams(location.search).get("token");
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
    // Under the page's own policy a browser may send a POST with the origin `null`.
    referrerPolicy: "strict-origin",
  }).catch(() => Promise.reject(new Error("The viewer has stopped. Start it again with `blindrun view`.")));
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}

/**
 * The lines that hold a unit's evidence, and which of them is its own.
 * @param {Unit} unit
 * @param {number | null} line
 * @returns {Promise<[Lines, number] | null>}
 */
export async function evidenceOf(unit, line) {
  if (isLive) return [new Lines(await ask("unit", {}, unit)), -1];
  if (line === null) return null;
  fileLines ??= new Lines(embedded("evidence"));
  return [fileLines, line];
}
