// What an agent was shown and what it wrote, exactly.

import { codeBlock, diffBlock } from "./code.js";
import { awaited, el, folded, paged, set, withCode } from "./dom.js";
import { ask, isLive } from "./source.js";

/** @import { LineNote } from "./code.js" */
/** @import { Child } from "./dom.js" */
/** @import { Lines } from "./source.js" */
/** @import { CallEvidence, Excerpt, Finding, PacketEvidence, ReadingEvidence } from "./types.js" */

const CHARACTERS_AT_ONCE = 100_000;

export function leftOut() {
  const remedy = isLive ? "`blindrun report RUN --format jsonl` has it." : "`blindrun view RUN` shows everything.";
  return el("p", "notice", "This was left out to keep the page small. ", withCode(remedy));
}

/** @param {string} text */
export function textBlock(text) {
  if (text === "") return el("p", "note", "Empty.");
  const pieces = Array.from({ length: Math.ceil(text.length / CHARACTERS_AT_ONCE) }, (_, at) =>
    text.slice(at * CHARACTERS_AT_ONCE, (at + 1) * CHARACTERS_AT_ONCE),
  );
  const block = set(el("pre", ""), { tabindex: 0 });
  return el(
    "div",
    "",
    block,
    paged(block, pieces, 1, (piece) => piece),
  );
}

/**
 * @param {Lines} lines
 * @param {number | null} line
 * @param {(text: string) => Child} build
 */
export function withText(lines, line, build = textBlock) {
  const text = lines.text(line);
  if (text === null) return leftOut();
  return typeof text === "string" ? el("div", "", build(text)) : awaited(text.then(build));
}

/** @param {PacketEvidence["task"]} task */
export function taskView({ goal, criteria = [], notes }) {
  const items = criteria.map(({ id, text }) => el("li", "", el("code", "note", `${id}: `), text));
  const written = () => textBlock(typeof notes === "string" ? notes : JSON.stringify(notes, null, 2));
  const [title, ...body] = goal.split(/\n\s*\n/);
  const rest = body.length > 0 && folded("The rest of the task", () => el("p", "prose", body.join("\n\n")));
  return el(
    "div",
    "task",
    el("p", "prose", title),
    rest,
    el("ul", "criteria", items),
    notes !== undefined && folded("Notes", written),
  );
}

/**
 * @param {Lines} lines
 * @param {number} line
 * @param {LineNote[]} notes
 * @param {Excerpt[]} excerpts
 */
export function packetView(lines, line, notes = [], excerpts = []) {
  /** @type {PacketEvidence} */
  const { task, diff, files, other_files: others } = lines.at(line);
  /** @param {string} text */
  const code = (text) => codeBlock({ from: 1, lines: text.replace(/\n$/, "").split("\n") });
  /** @param {PacketEvidence["files"][number]} file */
  const contentOf = ({ content, digest }) =>
    content === null && isLive ? awaited(ask("file", { digest }).then(code)) : withText(lines, content, code);
  const list = el("div", "");
  const more = paged(list, files, 30, (it) =>
    el(
      "div",
      "file",
      folded(el("code", "", it.path), () => contentOf(it)),
    ),
  );
  return [
    el("h3", "", "Task"),
    taskView(task),
    el("h3", "", "Diff"),
    withText(lines, diff, (text) => (text ? diffBlock(text, { notes, excerpts }) : textBlock(text))),
    el("h3", "", `Files (${files.length + others})`),
    list,
    more,
    others > 0 && el("p", "note", withCode(`This page leaves out ${others} of them. \`blindrun view RUN\` has all.`)),
  ];
}

/**
 * @param {Lines} lines
 * @param {CallEvidence} call
 * @param {boolean} isOpen
 */
export function callView(lines, call, isOpen) {
  const facts = [call.agent, call.model, `step ${call.step}`, call.time, call.cost && `cost ${call.cost}`]
    .filter(Boolean)
    .join(" · ");
  const parts = () => [
    call.failure && el("p", "notice bad", `${call.failure.kind}: ${call.failure.message}`),
    call.answer !== null && folded("Reply", () => withText(lines, call.answer), true),
    folded("Standard output", () => withText(lines, call.stdout), call.answer === null),
    folded("Standard error", () => withText(lines, call.stderr), call.failure !== null),
    folded("Request", () => withText(lines, call.request)),
  ];
  return el(
    "div",
    "card call",
    folded([el("b", "", call.role), call.failure && " (failed)", el("span", "note", ` ${facts}`)], parts, isOpen),
  );
}

/** @param {Finding} finding */
function findingAsRead({ id, blocking, severity, file, line, text }) {
  const place = [file, line].filter(Boolean).join(":");
  const facts = [id, blocking ? "blocking" : "not blocking", severity, place].filter(Boolean).join(" · ");
  return el("div", "", el("p", "note", facts), el("p", "prose", text));
}

/**
 * A review that was written for a person, beside what was read from it.
 * @param {Lines} lines
 * @param {ReadingEvidence} reading
 */
export function readingView(lines, { raw, review, unread, by_splitter, left_out }) {
  /** @type {{ verdict: string, findings: Finding[] } | null} */
  const read = review === null ? null : lines.at(review);
  /** @type {{ reason: string, text: string }[]} */
  const passages = by_splitter ? [] : lines.at(left_out);
  const [findings, omitted] = [el("div", ""), el("ul", "criteria")];
  return el(
    "div",
    "halves",
    el("div", "", el("h3", "", "As written"), withText(lines, raw)),
    el(
      "div",
      "",
      el("h3", "", read ? `As read: ${read.verdict.replaceAll("_", " ")}` : "Not read"),
      unread !== null && el("p", "notice bad", unread),
      by_splitter && el("p", "note", "The rules could not read it, so the splitter chose these passages."),
      findings,
      paged(findings, read?.findings ?? [], 50, findingAsRead),
      passages.length > 0 && el("h3", "", `Left out (${passages.length})`),
      omitted,
      paged(omitted, passages, 50, ({ reason, text }) =>
        el("li", "", el("code", "note", `${reason.replaceAll("_", " ")}: `), text),
      ),
    ),
  );
}
