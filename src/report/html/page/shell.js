// The bar, and the view that the address names. Whatever is redrawn, the reader keeps their place and their focus.

import { syncPanel } from "./detail.js";
import { add, badge, el, fill, set } from "./dom.js";
import { address, currentRoute, withoutPanel } from "./route.js";
import { isLive } from "./source.js";

/** @import { Child } from "./dom.js" */
/** @import { Page, RunOverview } from "./types.js" */
/**
 * @typedef {object} View
 * @property {string} title
 * @property {(page: Page, params: URLSearchParams) => Child} draw
 * @property {(page: Page) => boolean} [applies] Whether this page has anything for it to show.
 * @property {() => number | undefined} [count] Shown on its tab.
 * @property {string} [under] It has no tab of its own, and marks this view's.
 * @property {boolean} [isLast] Its tab follows those that are added later.
 * @property {boolean} [drawsItself] New data does not redraw it.
 */
/** @typedef {{ top: number, focus: string | null, inner: number[][] }} Place */

const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex]";

/** @type {Map<string, View>} */
const views = new Map();
/** Where the reader was at each address that they left. @type {Map<string, Place>} */
const places = new Map();
/** @type {{ page: Page | null, name: string, address: string, isStale: boolean }} */
const drawn = { page: null, name: "", address: "", isStale: false };

const nav = set(el("nav", "tabs"), { "aria-label": "Views" });
const status = el("span", "note status");
const trouble = set(el("div", "trouble"), { role: "alert" });
const main = set(el("main", "", el("p", "note", "Loading…")), { tabindex: -1 });
add(document.body, el("header", "bar", el("div", "", el("span", "brand", "blindrun"), nav, status)), trouble, main);

/**
 * @param {string} name
 * @param {View} view
 */
export function addView(name, view) {
  views.set(name, view);
}

/** @param {string | null} text */
export function showTrouble(text) {
  fill(trouble, text && el("p", "notice bad", text));
}

/**
 * What tells a control from the others, also once it has been built again.
 * @param {Element} element
 */
function focusKey(element) {
  const own = element.getAttribute("data-key") ?? element.getAttribute("href") ?? element.getAttribute("aria-label");
  return `${element.tagName} ${element.id || own || element.textContent}`;
}

/** @returns {Place} */
function placeNow() {
  const focused = document.activeElement;
  return {
    top: scrollY,
    focus: focused && focused !== main && main.contains(focused) ? focusKey(focused) : null,
    inner: [...main.querySelectorAll(".scrolls")].map((box) => [box.scrollLeft, box.scrollTop]),
  };
}

/** @param {Place} place */
function returnTo({ top, focus, inner }) {
  main.querySelectorAll(".scrolls").forEach((box, at) => inner[at] && box.scrollTo(inner[at][0], inner[at][1]));
  const again = focus && [...main.querySelectorAll(FOCUSABLE)].find((element) => focusKey(element) === focus);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
  else if (focus) main.focus({ preventScroll: true });
  scrollTo(0, top);
}

/**
 * @param {Page} page
 * @param {string} current
 */
function drawBar(page, current) {
  const tabs = [...views].filter(([, view]) => !view.under && (view.applies?.(page) ?? true));
  tabs.sort(([, one], [, other]) => Number(one.isLast ?? false) - Number(other.isLast ?? false));
  const focused = nav.contains(document.activeElement) && document.activeElement?.getAttribute("href");
  const links = tabs.map(([name, view]) => {
    const count = view.count?.();
    return set(el("a", "tab", view.title, Boolean(count) && el("span", "count", count)), {
      href: address(name),
      "aria-current": String(name === (views.get(current)?.under ?? current)),
    });
  });
  fill(nav, links);
  links.find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
  fill(
    status,
    page.is_redacted && badge("redacted", "strong"),
    isLive && badge("live", "plain"),
    ` ${page.started.slice(0, 16).replace("T", " ")} UTC`,
  );
  const { verdict } = page.kind === "run" ? (page.headline ?? page.outline) : page.comparisons[0];
  document.title = `${verdict.text} · blindrun${page.is_redacted ? " (redacted)" : ""}`;
}

function draw() {
  const { page } = drawn;
  if (!page) return;
  const route = currentRoute();
  const name = views.has(route.view) && (views.get(route.view)?.applies?.(page) ?? true) ? route.view : "summary";
  const [view, now, place] = [views.get(name), withoutPanel(), placeNow()];
  const [isFirst, hasMoved] = [drawn.name === "", now !== drawn.address];
  drawBar(page, name);
  if (view && (isFirst || hasMoved || (drawn.isStale && !view.drawsItself))) {
    places.set(drawn.address, place);
    // Part of a view may come later, and until then the page must not be too short to keep its place.
    main.style.minHeight = name === drawn.name ? `${place.top + innerHeight - main.offsetTop}px` : "";
    fill(main, view.draw(page, route.params));
    returnTo(name === drawn.name ? place : (places.get(now) ?? { top: 0, focus: null, inner: [] }));
    if (!isFirst && hasMoved && document.activeElement === document.body) main.focus({ preventScroll: true });
  }
  syncPanel(page, route.params, { hasNewData: drawn.isStale, isOverView: !hasMoved });
  Object.assign(drawn, { name, address: now, isStale: false });
}

/** Whether a redraw would take away what the reader is writing. */
function isWriting() {
  return Boolean(document.activeElement?.matches('textarea, input:not([type="checkbox"], [type="radio"])'));
}

/**
 * Gives the page its data, or newer data.
 * @param {Page} page
 */
export function showPage(page) {
  Object.assign(drawn, { page, isStale: true });
  if (isWriting()) drawBar(page, drawn.name);
  else draw();
}

/** @param {RunOverview} run */
export function showRun(run) {
  showPage({ ...run, kind: "run" });
}

addEventListener("hashchange", draw);
addEventListener("addressnoted", () => (drawn.address = withoutPanel()));
// After the click that took the focus has been handled, since its target may be redrawn.
addEventListener("click", () => setTimeout(() => drawn.isStale && !isWriting() && draw()));
