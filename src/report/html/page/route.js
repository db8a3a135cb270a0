// The address of what is on show: `#view?name=value`. Back, reload and sharing need nothing else.

/** @import { Unit, Work } from "./types.js" */
/** @typedef {Record<string, string | number | null | undefined>} Query */

/** These name the attempt whose panel lies over the view. */
const PANEL_PARAMS = ["arm", "case", "work", "repeat", "tab"];

export function currentRoute() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view, params: new URLSearchParams(query) };
}

/**
 * @param {string} view
 * @param {Query} query
 */
export function address(view, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `#${view}?${text}` : `#${view}`;
}

/**
 * The present address with some of its parameters changed.
 * @param {Query} changes
 */
export function amended(changes) {
  const { view, params } = currentRoute();
  return address(view, { ...Object.fromEntries(params), ...changes });
}

/**
 * @param {string} view
 * @param {Query} query
 */
export function go(view, query = {}, { replace = false } = {}) {
  if (replace) location.replace(address(view, query));
  else location.assign(address(view, query));
}

/**
 * For a view that has redrawn itself: the address follows, and Back passes over the change.
 * @param {Query} changes
 */
export function noteInAddress(changes) {
  history.replaceState(history.state, "", amended(changes));
  dispatchEvent(new Event("addressnoted"));
}

/** The present address with no panel open. */
export function withoutPanel() {
  return amended(Object.fromEntries(PANEL_PARAMS.map((name) => [name, null])));
}

/**
 * A snapshot's name is one part of a path, so it cannot be taken for that of a replay.
 * @param {Work} work
 */
export function workParam(work) {
  return typeof work === "string" ? `/${work}` : work.attempt;
}

/**
 * The present view with the panel of `unit` over it.
 * @param {Unit} unit
 */
export function panelAddress(unit) {
  return amended({ ...unit, work: workParam(unit.work), tab: null });
}
