// Code with line numbers: a diff, a file or an excerpt, with notes at the lines that they are about.

import { el, folded, paged } from "./dom.js";

/** @import { Excerpt } from "./types.js" */
/** @typedef {{ file?: string | null, line?: number | null, node: Node }} LineNote */
/** @typedef {{ kind: string, old: number | null, now: number | null, text: string }} CodeLine */
/** @typedef {{ path: string, lines: CodeLine[] }} FileDiff */

const LINES_AT_ONCE = 1000;
/** Of a longer diff, only the files that something is said about are open. */
const SHORT_DIFF_LINES = 120;

/**
 * Within a hunk only its counts say where it ends, since a removed line may itself begin with `--`.
 * @param {string} diff
 */
function filesOf(diff) {
  /** @type {FileDiff[]} */
  const files = [];
  let [old, now, oldLeft, nowLeft] = [0, 0, 0, 0];
  const begin = (path = "") => files[files.push({ path, lines: [] }) - 1];
  for (const text of diff.replace(/\n$/, "").split("\n")) {
    const file = files.at(-1) ?? begin();
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(text);
    const header = /^(?:diff --git .* "?b\/|--- "?(?:a\/)?|\+\+\+ "?(?:b\/)?)([^\t]*?)"?(?:\t.*|\r)?$/.exec(text);
    const kind = { "+": "added", "-": "removed", " ": "same", "": "same" }[text.charAt(0)];
    if (kind && oldLeft + nowLeft > 0) {
      const [isOld, isNew] = [kind !== "added", kind !== "removed"];
      file.lines.push({ kind, old: isOld ? old++ : null, now: isNew ? now++ : null, text });
      [oldLeft, nowLeft] = [oldLeft - Number(isOld), nowLeft - Number(isNew)];
    } else if (header) {
      const named = file.lines.some((line) => text.startsWith("diff") || line.kind === "hunk") ? begin() : file;
      if (header[1] !== "/dev/null") named.path = header[1];
    } else {
      if (hunk) [old, oldLeft, now, nowLeft] = hunk.slice(1).map((number) => Number(number ?? 1));
      if (!text.startsWith("index "))
        file.lines.push({ kind: hunk ? "hunk" : (kind ?? "meta"), old: null, now: null, text });
    }
  }
  return files;
}

/**
 * @param {CodeLine[]} lines
 * @param {LineNote[]} notes Those with no line stand first.
 * @param {boolean} isDiff
 */
function numbered(lines, notes, isDiff) {
  /** @param {number | null} line */
  const notesAt = (line) => {
    const nodes = notes.filter((note) => (note.line || null) === line).map((note) => note.node);
    return nodes.length > 0 && el("div", "line-notes", nodes);
  };
  const block = el("div", isDiff ? "code diff" : "code", notesAt(null));
  const lastNoted = lines.findLastIndex(({ now }) => now !== null && notes.some((note) => note.line === now));
  const more = paged(block, lines, Math.max(LINES_AT_ONCE, lastNoted + 20), ({ kind, old, now, text }) => [
    el("div", `line ${kind}`, isDiff && el("span", "number", old), el("span", "number", now), el("span", "text", text)),
    now !== null && notesAt(now),
  ]);
  return [block, more];
}

/**
 * @param {Pick<Excerpt, "from" | "lines">} excerpt
 * @param {LineNote[]} notes
 * @param {number} [marked] The line to stand out.
 */
export function codeBlock({ from, lines }, notes = [], marked) {
  const rows = lines.map((text, at) => ({
    kind: from + at === marked ? "marked" : "same",
    old: null,
    now: from + at,
    text,
  }));
  return numbered(rows, notes, false);
}

/**
 * Reviewers name a file by its path, by the end of it, or with a prefix such as `./`.
 * @param {string} path
 * @param {string | null | undefined} named
 */
function isNamed(path, named) {
  return Boolean(named) && (`/${path}`.endsWith(`/${named}`) || `/${named}`.endsWith(`/${path}`));
}

/**
 * @param {string} diff
 * @param {{ notes?: LineNote[], excerpts?: Excerpt[], paths?: string[] }} marks `paths` are opened too.
 */
export function diffBlock(diff, { notes = [], excerpts = [], paths = [] } = {}) {
  const files = filesOf(diff);
  const isShort = files.reduce((sum, file) => sum + file.lines.length, 0) <= SHORT_DIFF_LINES;
  /** @param {LineNote} note */
  const fileOf = (note) => files.find((it) => it.path === note.file) ?? files.find((it) => isNamed(it.path, note.file));
  /** @param {LineNote} note */
  const isInDiff = (note) => fileOf(note)?.lines.some(({ now }) => !note.line || now === note.line);
  const outside = new Set(notes.filter((note) => !isInDiff(note)));
  const beyond = excerpts.flatMap((excerpt) => {
    const { path, from, lines } = excerpt;
    const own = [...outside].filter(
      ({ file, line }) => file === path && line && line >= from && line < from + lines.length,
    );
    own.forEach((note) => outside.delete(note));
    const title = [el("code", "", path), el("span", "note", " outside the diff")];
    return own.length > 0
      ? el(
          "div",
          "file",
          folded(title, () => codeBlock(excerpt, own), true),
        )
      : [];
  });
  /** @param {FileDiff} file */
  const isWanted = (file) =>
    notes.some((note) => fileOf(note) === file) || paths.some((path) => isNamed(file.path, path));
  const list = el("div", "");
  const more = paged(list, files, 100, (file, at) => {
    const own = notes.filter((note) => fileOf(note) === file && (isInDiff(note) || outside.has(note)));
    const placed = own.map((note) => (outside.has(note) ? { ...note, line: null } : note));
    const count = (/** @type {string} */ kind) => file.lines.filter((line) => line.kind === kind).length;
    const title = [el("code", "", file.path || "diff"), el("span", "note", ` +${count("added")} −${count("removed")}`)];
    const isOpen = isShort || isWanted(file) || (at === 0 && !files.some(isWanted));
    return el(
      "div",
      "file",
      folded(title, () => numbered(file.lines, placed, true), isOpen),
    );
  });
  return el("div", "", list, more, beyond);
}
