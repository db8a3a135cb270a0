// Starts the page: its views, and the data that the file holds.

import { comparisonView, differencesView } from "./comparison.js";
import { el, fill, listSection } from "./dom.js";
import { gridView } from "./grid.js";
import { addView, showRun } from "./shell.js";
import { given } from "./source.js";
import { summaryView } from "./summary.js";

addView("summary", { title: "Summary", draw: summaryView });
addView("differences", {
  title: "Differences",
  draw: (run) => differencesView(run.comparisons),
  applies: (run) => run.comparisons.length > 0,
});
addView("attempts", { title: "Attempts", draw: gridView });
addView("provenance", {
  title: "Provenance",
  draw: (run) => [el("h1", "title", "Provenance"), ...run.provenance.map(listSection)],
  isLast: true,
});

if (given.kind === "run") showRun(given);
if (given.kind === "comparison") fill(document.querySelector("main") ?? document.body, comparisonView(given));
