// Starts the page: its views, and the data that the file holds.

import { caseView } from "./case.js";
import { comparisonView, differencesView } from "./comparison.js";
import { el, listTable, section } from "./dom.js";
import { gridView } from "./grid.js";
import { addView, showPage } from "./shell.js";
import { given } from "./source.js";
import { summaryView } from "./summary.js";

addView("summary", {
  title: given.kind === "comparison" ? "Comparison" : "Summary",
  draw: (page) => (page.kind === "run" ? summaryView(page) : comparisonView(page, page.comparisons[0])),
});
addView("differences", { title: "Differences", draw: differencesView, applies: (page) => page.comparisons.length > 1 });
addView("attempts", { title: "Attempts", draw: gridView, applies: (page) => page.grid.length > 0 });
addView("case", { title: "Case", draw: caseView, under: "attempts" });
addView("provenance", {
  title: "Provenance",
  draw: (page) => [
    el("h1", "title", "Provenance"),
    page.kind === "run" && page.provenance.map((list) => section(list.title, "", listTable(list))),
  ],
  applies: (page) => page.kind === "run",
  isLast: true,
});

if (given.kind !== "live") showPage(given);
