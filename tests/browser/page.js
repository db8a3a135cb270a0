// The report's page. `tests/cli/view.rs` makes the runs.

import assert from "node:assert/strict";
import { play } from "./driver.js";

/** @import { Tab } from "./driver.js" */

/**
 * Opens the second repeat of the second arm with the keyboard alone, and reads its evidence.
 * @param {Tab} tab
 */
async function drillsIntoAnAttempt(tab) {
  await tab.sees("h1", "inconclusive");
  await tab.fitsAPhone();
  await tab.follow("Attempts");
  await (await tab.find("input[type=checkbox]")).focus();
  await tab.keys("Tab", "ArrowDown", "End", "Enter");
  await tab.sees("dialog header", "refund / b", "gated-arm · repeat 2");
  await tab.sees("dialog .pair", /customers are refunded too little.*the customer is refunded too little/);
  await tab.sees("dialog .prose", "</script><!--<img src=x", "\\u{1b}[2J");
  assert.equal(await tab.page.$("img"), null);
  await tab.press("Packet");
  await tab.sees("dialog .added", "return total - 2 * fee");
  await tab.press("Calls");
  await tab.sees("dialog pre", '"verdict":"changes_required"');
  await tab.keys("Escape");
  await tab.sees(".cell:focus", /^refund \/ b, gated-arm, repeat 2/);
  await tab.fitsAPhone();
}

await play({
  async ruling(tab, viewerUrl) {
    await tab.open("run/report.html");
    await drillsIntoAnAttempt(tab);
    await tab.open("run/comparison.html");
    await tab.sees("h2", "Differences", "Comparability");
    await tab.fitsAPhone();

    await tab.open(viewerUrl);
    await drillsIntoAnAttempt(tab);
  },

  async courses(tab) {
    await tab.open("run/report.html#attempts");
    for (const [cell, ...texts] of [
      ["refund / a, panel", "The panel", "Raised by", "Validator: confirmed"],
      ["refund / sequence replay, solo", "Step 2: snapshot b", "premature closure: double-fee"],
      ["refund / loop replay, solo", "Verification 2", "Moved the fee.", "the code fails"],
    ]) {
      await tab.press(cell);
      await tab.sees("dialog", ...texts);
      await tab.press("Close");
    }
  },

  async reading(tab) {
    await tab.open("run/report.html#attempts");
    await tab.press("refund / a, x");
    await tab.press("As read");
    await tab.sees("dialog pre", "## Strengths");
    await tab.sees("dialog h3", "As read: changes required", "Left out");
    await tab.sees("dialog .note", /· blocking.*refund\.py:2/);
    await tab.sees("dialog .prose", "<img src=x>");
    await tab.sees("dialog li", "Small.");
    assert.equal(await tab.page.$("img"), null);
    await tab.fitsAPhone();
  },
});
