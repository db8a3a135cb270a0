// Builds elements. Every string becomes a text node, so nothing that an agent wrote is ever parsed as markup.

/** @import { Cell, List, Tone } from "./types.js" */
/** @typedef {Node | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */

/** Characters that would hide or reorder the text around them. */
const UNSEEN = /[^\P{Cc}\n\t\r]|[\u202a-\u202e\u2066-\u2069]/gu;
const SIGNS = { good: "✓", bad: "✕", unsure: "?", plain: "", faint: "", strong: "" };

/** @param {string} text */
export function visible(text) {
  return text.replace(UNSEEN, (unseen) => `\\u{${unseen.charCodeAt(0).toString(16)}}`);
}

/**
 * @template {Element} E
 * @param {E} parent
 * @param {Child[]} children
 */
export function add(parent, ...children) {
  for (const child of children.flat(2)) {
    if (child instanceof Node) parent.append(child);
    else if (child || child === 0) parent.append(visible(String(child)));
  }
  return parent;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  add(parent, ...children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | number>} attributes
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string} classes
 * @param {Child[]} children
 */
export function el(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  return add(element, ...children);
}

/**
 * @param {string} classes
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(classes, action, ...children) {
  const element = el("button", classes, ...children);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} name */
export function words(name) {
  return name.replaceAll("_", " ");
}

/**
 * A word with a sign, so that it reads without its colour.
 * @param {string} text
 * @param {Tone} tone
 */
export function badge(text, tone) {
  return el(
    "span",
    `badge ${tone}`,
    SIGNS[tone] && set(el("span", "sign", SIGNS[tone]), { "aria-hidden": "true" }),
    text,
  );
}

/**
 * @param {string} title
 * @param {string} note
 * @param {Child[]} children
 */
export function section(title, note, ...children) {
  return el("section", "", title && el("h2", "", title), note && el("p", "note", note), ...children);
}

/**
 * A part that is built when it is first opened.
 * @param {Child} title
 * @param {() => Child} build
 */
export function folded(title, build, isOpen = false) {
  const details = el("details", "", el("summary", "", title));
  details.open = isOpen;
  if (isOpen) add(details, build());
  else details.addEventListener("toggle", () => add(details, build()), { once: true });
  return details;
}

/**
 * Adds `items` to `parent` some at a time, and gives the button that adds more.
 * @template T
 * @param {Element} parent
 * @param {T[]} items
 * @param {number} atOnce
 * @param {(item: T, at: number) => Child} build
 */
export function paged(parent, items, atOnce, build) {
  let shown = 0;
  const more = button("more", () => showMore(Math.max(atOnce, 100)));
  /** @param {number} count */
  function showMore(count) {
    items.slice(shown, shown + count).forEach((item, at) => add(parent, build(item, shown + at)));
    shown += count;
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${items.length - shown} left)`;
  }
  showMore(atOnce);
  return more;
}

/**
 * @template T
 * @param {string} classes
 * @param {string[]} head
 * @param {T[]} items
 * @param {(item: T) => Child[]} cells
 */
export function table(classes, head, items, cells, atOnce = 50) {
  const body = el("tbody", "");
  const more = paged(body, items, atOnce, (item) =>
    el(
      "tr",
      "",
      cells(item).map((cell, at) => set(el("td", "", cell), { "data-label": head[at] ?? "" })),
    ),
  );
  const titles = el(
    "thead",
    "",
    el(
      "tr",
      "",
      head.map((title) => el("th", "", title)),
    ),
  );
  return el("div", "card scrolls", el("table", classes, titles, body), more);
}

/** @param {List} list */
export function listSection(list) {
  /** @param {Cell} cell */
  const shown = (cell) => (cell.tone === "plain" ? cell.text : badge(cell.text, cell.tone));
  return section(
    list.title,
    "",
    table("stacks", list.head, list.rows, (row) => row.map(shown), 15),
  );
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * A place that is filled once `content` has come.
 * @param {Promise<Child>} content
 */
export function awaited(content) {
  const place = el("div", "", el("p", "note", "Loading…"));
  content.then(
    (child) => fill(place, child),
    (error) => fill(place, el("p", "notice bad", messageOf(error))),
  );
  return place;
}
