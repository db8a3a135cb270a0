// Starts the page: the bar, the view that the address names and, under the viewer, the following of the run.

import { comparisonView, differencesView } from "./comparison.js";
import { add, badge, el, fill, listSection, messageOf, set } from "./dom.js";
import { findInGrid, gridView } from "./grid.js";
import { QueueView } from "./queue.js";
import { ask, given, isLive } from "./source.js";
import { summaryView } from "./summary.js";

/** @import { Child } from "./dom.js" */
/** @import { RunOverview, State } from "./types.js" */

const LEAST_PAUSE_MS = 1000;

const nav = el("nav", "tabs");
const status = el("span", "note status");
const trouble = set(el("div", "trouble"), { role: "alert" });
const main = el("main", "");
add(document.body, el("header", "bar", el("div", "", el("span", "brand", "blindrun"), nav, status)), trouble, main);

const queueView = isLive ? new QueueView(refresh) : null;
/** @type {RunOverview | null} */
let run = given.kind === "run" ? given : null;
let version = "";
/** The run has moved on since the view was drawn. */
let isStale = false;
let refreshing = Promise.resolve();

/** @type {Record<string, [title: string, view: (run: RunOverview) => Child]>} */
const VIEWS = {
  summary: ["Summary", summaryView],
  differences: ["Differences", (shown) => differencesView(shown.comparisons)],
  attempts: ["Attempts", gridView],
  ...(queueView && { rulings: ["Rulings", () => queueView.element] }),
  provenance: ["Provenance", (shown) => [el("h1", "title", "Provenance"), ...shown.provenance.map(listSection)]],
};

function currentView() {
  const [name] = location.hash.slice(1).split("?");
  return Object.hasOwn(VIEWS, name) ? name : "summary";
}

/** @param {RunOverview} shown */
function drawBar(shown) {
  const open = queueView?.state?.queue.total;
  const links = Object.entries(VIEWS)
    .filter(([name]) => name !== "differences" || shown.comparisons.length > 0)
    .map(([name, [title]]) =>
      set(el("a", "tab", title, name === "rulings" && Boolean(open) && el("span", "count", open)), {
        href: `#${name}`,
        "aria-current": String(name === currentView()),
      }),
    );
  fill(nav, links);
  fill(
    status,
    shown.is_redacted && badge("redacted", "plain"),
    isLive && badge("live", "plain"),
    ` ${shown.started.slice(0, 16).replace("T", " ")} UTC`,
  );
  document.title = `${shown.outline.verdict.text} · blindrun`;
}

function draw() {
  if (!run) return;
  isStale = false;
  drawBar(run);
  fill(main, VIEWS[currentView()][1](run));
}

function navigate() {
  const find = new URLSearchParams(location.hash.split("?")[1]).get("find");
  findInGrid(find ?? "");
  draw();
  scrollTo(0, 0);
}

/** Redraws without taking the reader's place: an open panel waits, and the focus and the scroll are put back. */
function redraw() {
  if (!run) return;
  drawBar(run);
  const focused = document.activeElement;
  if (
    queueView?.element.isConnected ||
    document.querySelector("dialog") ||
    (focused instanceof HTMLInputElement && focused.type === "search")
  )
    return;
  const [top, label] = [scrollY, focused?.getAttribute("aria-label")?.replace(/:[^:]*$/, ":")];
  draw();
  const again = label && main.querySelector(`[aria-label^="${CSS.escape(label)}"]`);
  if (again instanceof HTMLElement) again.focus();
  scrollTo(0, top);
}

async function fetchState() {
  try {
    /** @type {State | null} */
    const state = JSON.parse(await ask("state", { version }));
    fill(trouble);
    if (state) {
      [version, run, isStale] = [state.version, state.overview, true];
      queueView?.update(state);
    }
    if (isStale) redraw();
  } catch (error) {
    fill(trouble, el("p", "notice bad", messageOf(error)));
  }
}

/** One at a time, so that an older state never replaces a newer one. */
function refresh() {
  refreshing = refreshing.then(fetchState);
  return refreshing;
}

/** Grading a large run takes a while, and the viewer should not take the processor from the run itself. */
async function follow() {
  const began = performance.now();
  if (!document.hidden || !run) await refresh();
  setTimeout(follow, Math.max(LEAST_PAUSE_MS, 4 * (performance.now() - began)));
}

if (given.kind === "comparison") {
  document.title = `${given.verdict.text} · blindrun`;
  fill(status, "Comparison");
  fill(main, comparisonView(given));
} else {
  addEventListener("hashchange", navigate);
  fill(main, el("p", "note", "Loading…"));
  navigate();
  if (isLive) void follow();
}
