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

/**
 * @param {string} classes
 * @param {string} href
 * @param {Child[]} children
 */
export function link(classes, href, ...children) {
  return set(el("a", classes, ...children), { href });
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {number} chosen
 * @param {(chosen: number) => void} onChange
 */
export function picker(label, options, chosen, onChange) {
  const choices = options.map((option) => el("option", "", option));
  const select = set(el("select", "", choices), { "aria-label": label });
  select.selectedIndex = chosen;
  select.addEventListener("change", () => onChange(select.selectedIndex));
  return select;
}

/**
 * About `most` characters of `text`, cut between two words if there is a space in the second half.
 * @param {string} text
 * @param {number} most
 */
export function abridged(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  const space = letters.slice(0, most + 1).findLastIndex((letter) => /\s/.test(letter));
  return `${letters.slice(0, space > most / 2 ? space : most).join("")}…`;
}

/**
 * Sets what stands between backticks as code. They stay in the text, unseen, so that a copy of it is exact.
 * @param {string} text
 */
export function withCode(text) {
  const tick = () => el("span", "tick", "`");
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? el("code", "inline", tick(), part, tick()) : part));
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

/** By key, the folds that the reader has opened and how far they have lengthened lists. A redraw keeps both. */
const openFolds = new Set();
/** @type {Map<string, number>} */
const listLengths = new Map();

/**
 * A part that is built when it is first opened.
 * @param {Child} title
 * @param {() => Child} build
 * @param {string} [key]
 */
export function folded(title, build, isOpen = false, key) {
  const details = el("details", "", el("summary", "", title));
  details.open = isOpen || openFolds.has(key);
  if (details.open) add(details, build());
  else details.addEventListener("toggle", () => add(details, build()), { once: true });
  if (key) details.addEventListener("toggle", () => (details.open ? openFolds.add(key) : openFolds.delete(key)));
  return details;
}

/**
 * Adds `items` to `parent` some at a time, and gives the button that adds more.
 * @template T
 * @param {Element} parent
 * @param {T[]} items
 * @param {number} atOnce
 * @param {(item: T, at: number) => Child} build
 * @param {string} [key]
 */
export function paged(parent, items, atOnce, build, key) {
  let shown = 0;
  const more = button("more", () => {
    const before = parent.childElementCount;
    showMore(Math.max(atOnce, 100));
    if (key) listLengths.set(key, shown);
    // The button may have gone, and the reader goes on where the list does.
    const first = parent.children[before] ?? parent;
    if (first instanceof HTMLElement) set(first, { tabindex: first.tabIndex }).focus({ preventScroll: true });
  });
  /** @param {number} count */
  function showMore(count) {
    items.slice(shown, shown + count).forEach((item, at) => add(parent, build(item, shown + at)));
    shown += count;
    more.hidden = shown >= items.length;
    more.textContent = more.hidden ? "" : `Show more (${items.length - shown} left)`;
  }
  showMore(listLengths.get(key ?? "") ?? atOnce);
  return more;
}

/**
 * A box that scrolls, and says so on each side at which there is more.
 * @param {string} label
 * @param {Child[]} children
 */
export function scroller(label, ...children) {
  const box = set(el("div", "scrolls", ...children), { role: "region", "aria-label": label });
  const frame = el("div", "card frame", box);
  const update = () => {
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = box;
    frame.classList.toggle("more-left", scrollLeft > 1);
    frame.classList.toggle("more-right", scrollLeft + clientWidth < scrollWidth - 1);
    frame.classList.toggle("more-below", scrollTop + clientHeight < scrollHeight - 1);
    // The keyboard needs a stop in it to scroll it.
    const overflows = scrollWidth > clientWidth || scrollHeight > clientHeight;
    if (overflows && !box.querySelector("a")) box.tabIndex = 0;
  };
  box.addEventListener("scroll", update, { passive: true });
  const observer = new ResizeObserver(update);
  [box, ...box.children].forEach((part) => observer.observe(part));
  return frame;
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
  /** @param {T} item */
  const labelled = (item) => cells(item).map((cell, at) => set(el("td", "", cell), { "data-label": head[at] ?? "" }));
  const more = paged(body, items, atOnce, (item) => el("tr", "", labelled(item)), head.join());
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
export function listTable(list) {
  /** @param {Cell} cell */
  const shown = (cell) => (cell.tone === "plain" ? cell.text : badge(cell.text, cell.tone));
  return table("stacks", list.head, list.rows, (row) => row.map(shown), 15);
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
