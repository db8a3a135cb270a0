// Under the viewer: follows the run, and adds the Rulings view.

import { messageOf } from "./dom.js";
import { QueueView } from "./queue.js";
import { addView, showRun, showTrouble } from "./shell.js";
import { ask } from "./source.js";

/** @import { State } from "./types.js" */

const LEAST_PAUSE_MS = 1000;

let version = "";
let refreshing = Promise.resolve();
const queueView = new QueueView(refresh);

async function fetchState() {
  try {
    /** @type {State | null} */
    const state = JSON.parse(await ask("state", { version }));
    showTrouble(null);
    if (!state) return;
    version = state.version;
    queueView.update(state);
    showRun(state.overview);
  } catch (error) {
    showTrouble(messageOf(error));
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
  if (!document.hidden || !version) await refresh();
  setTimeout(follow, Math.max(LEAST_PAUSE_MS, 4 * (performance.now() - began)));
}

addView("rulings", {
  title: "Rulings",
  draw: () => queueView.element,
  count: () => queueView.state?.queue.total,
  drawsItself: true,
});
void follow();
