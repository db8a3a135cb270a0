// Under the viewer: follows the run, and adds the views that take rulings.

import { messageOf } from "../dom.js";
import { hooks } from "../grades.js";
import { addView, showRun, showTrouble } from "../shell.js";
import { ask } from "../source.js";
import { auditAgenda, blankRows } from "./audit.js";
import { RulingDesk, rulingAs } from "./desk.js";
import { QUEUE, correctionControl } from "./queue.js";
import { ownRulingsView } from "./ruled.js";

/** @import { State } from "./types.js" */

const LEAST_PAUSE_MS = 1000;

let version = "";
let refreshing = Promise.resolve();
const queueDesk = new RulingDesk(QUEUE, refresh);
const auditDesk = new RulingDesk(auditAgenda(refresh), refresh);

async function fetchState() {
  try {
    /** @type {State | null} */
    const state = JSON.parse(await ask("state", { version }));
    showTrouble(null);
    if (!state) return;
    version = state.version;
    queueDesk.update(state);
    auditDesk.update(state);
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

addView(QUEUE.view, {
  title: QUEUE.title,
  draw: (_, params) => queueDesk.draw(params),
  count: () => queueDesk.state?.queue.total,
  drawsItself: true,
});
addView(auditDesk.agenda.view, {
  title: auditDesk.agenda.title,
  draw: (_, params) => auditDesk.draw(params),
  count: () => (auditDesk.state ? blankRows(auditDesk.state.audit).length : 0),
  drawsItself: true,
});
addView("ruled", {
  title: "Your rulings",
  draw: () => queueDesk.state && ownRulingsView(rulingAs(queueDesk.state), refresh),
  under: QUEUE.view,
  drawsItself: true,
});
hooks.findingControl = correctionControl;
void follow();
