// The pages of a run and of a comparison. `tests/cli/pages.rs` makes the runs.

import assert from "node:assert/strict";
import { play } from "./driver.js";

/** @import { Tab } from "./driver.js" */

/**
 * @param {Tab} tab
 * @param {string} selector
 */
function textsOf(tab, selector) {
  return tab.page.$$eval(selector, (all) => all.map((element) => element.textContent.trim()));
}

/** @param {Tab} tab */
function goBack(tab) {
  return tab.page.evaluate(() => history.back());
}

/** @param {Tab} tab */
async function keepsFocus(tab) {
  assert.notEqual(await tab.page.evaluate(() => document.activeElement?.tagName), "BODY");
}

/**
 * From the answer to a case that moved, and back, with the keyboard.
 * @param {Tab} tab
 * @param {string} name For the pictures.
 */
async function readsAChange(tab, name) {
  await tab.sees("h1", /better.*post is better than pre in recall \(8\.3% → 100%\)/);
  await tab.sees(".changes tr.primary", /recall.*8\.3%.*100%.*\+91\.7.*better/);
  await tab.sees(".changes .plot.good .interval");
  await tab.sees(".next code", /^blindrun view \S*run$/);
  await tab.sees(".moved li", /refund-01.*Only post found: The refund handler subtracts/);
  await tab.fitsAPhone();
  await tab.pictures(name, true);

  await (await tab.find(".moved a.name", "refund-02")).focus();
  await tab.keys("Enter");
  for (const isReloaded of [false, true]) {
    if (isReloaded) await tab.page.reload();
    await tab.sees(".heads .sides > :first-child", /pre.*missed a defect/);
    await tab.sees(".heads .sides > :last-child", /post.*right/);
    await tab.sees(".band", "customers are refunded too little");
    await tab.sees(".sides > :first-child", /The nearest, by its words and file, is F2:.*confirmation email/);
    await tab.sees(".sides > :last-child", /matched.*the customer is refunded too little/);
    if (!isReloaded) await keepsFocus(tab);
  }
  const noted = await tab.find(".line.added:has(+ .line-notes .right)");
  assert.match(await noted.evaluate((line) => line.textContent), /^2\+ {4}return total - fee - fee$/);
  await tab.fitsAPhone();
  await tab.pictures(`${name}-case`, true);

  await (await tab.find(".steps a", "Next")).focus();
  await tab.keys("Enter");
  await tab.sees("h1", "refund-03");
  await tab.sees("a:focus", "Next");
  await tab.follow("snapshot c");
  await tab.sees(".sides", /Expected clean/);
  for (const title of ["refund-03", "refund-02", "post is better"]) {
    await goBack(tab);
    await tab.sees("h1", title);
    await tab.lacks(".sides", /Expected clean/);
  }
}

await play({
  async change(tab) {
    await tab.open("run/report.html");
    await tab.sees(".controls", "The controls (control) were credited with no defect");
    assert.deepEqual(await textsOf(tab, ".standings .arm b"), ["post", "pre"]);
    await tab.sees(".gate", /fail.*false_clean_rate <= 5% for pre.*is 91\.7%/);
    await tab.lacks("figure");
    await readsAChange(tab, "report");

    await tab.press("Show more");
    await keepsFocus(tab);
    await (await tab.find(".gate .chip", "refund-11")).focus();
    await tab.keys("Enter");
    await tab.sees(".sides > :first-child", "The review has no findings");
    await goBack(tab);
    await tab.sees(".chip:focus", "refund-11");

    await tab.open("run/comparison.html");
    await readsAChange(tab, "comparison");

    await tab.open("run/comparison-redacted.html");
    await tab.sees(".bar .badge", "redacted");
    await tab.sees(".caveats", "Redacted: keys, packets, replies");
    await tab.follow("refund-02");
    await tab.sees(".notice", "This page is redacted");
  },

  async ranking(tab) {
    await tab.open("run/report.html");
    await tab.sees("h1", /no clear best.*arm-11 ranks first in recall/);
    const order = Array.from({ length: 12 }, (_, at) => `arm-${11 - at}`);
    assert.deepEqual(await textsOf(tab, ".standings .arm b"), order);
    await tab.sees(".standings + footer", "Not measured: stability, latency and cost.");
    await tab.fitsAPhone();
    await tab.pictures("ranking", true);

    await tab.click(".standings a", /^arm-0$/);
    await tab.sees("h1", "arm-11 is better than arm-0");
    await tab.page.focus("select");
    await tab.page.select("select", "arm-11 against arm-10: inconclusive");
    await tab.sees("h1", "not shown to be better or worse than arm-10");
    await tab.sees("select:focus");

    await tab.follow("Attempts");
    await tab.onAPhone(async () => {
      await tab.sees(".frame.more-right.more-below");
      const offsets = await tab.page.$eval(".frame .scrolls", (box) => {
        box.scrollTo(10_000, 10_000);
        const [frame, top, left] = [box, box.querySelector("thead th:last-child"), box.querySelector("tbody th")].map(
          (part) => part?.getBoundingClientRect() ?? new DOMRect(-99, -99),
        );
        return [top.top - frame.top, left.left - frame.left].map((offset) => Math.abs(Math.round(offset)));
      });
      assert.deepEqual(offsets, [0, 0]);
      await tab.lacks(".frame:is(.more-right, .more-below)");
    });
    await tab.pictures("ranking-attempts");
    await tab.page.type("#find", "refund-07");
    await tab.page.reload();
    await tab.sees("tbody th", "refund-07 / c");
    await tab.lacks("tbody th", "refund-06");
    await tab.lacks("thead th", "control");
  },

  async priced(tab) {
    await tab.open("run/report.html");
    await tab.sees("h1", /large ranks first in recall \([\d.]+% by audit\)/);
    await tab.sees(".standings tr", /small.*audited.*\$0\.0100/);
    await tab.sees(".caveats li", "The judge (j) answered", "The assessor (s) answered", "corrected by an audit");
    await tab.sees("section", /^Post hoc gates.*fail.*cost_per_attempt <= \$0\.02.*large: cost_per_attempt is \$0\.04/);
    await tab.sees("section", /^Escalation: not justified.*false_clean_rate <= 10%/);
    await tab.sees("figure:has(.ring)", /Recall against cost/);
    const labels = await tab.page.$$eval("figure:first-child .point text", (texts) =>
      texts.map((text) => text.getBoundingClientRect().toJSON()),
    );
    const collide = (/** @type {DOMRect} */ one, /** @type {DOMRect} */ other) =>
      one !== other && one.left < other.right && other.left < one.right && Math.abs(one.top - other.top) < 10;
    assert.equal(labels.filter((one) => !labels.some((other) => collide(one, other))).length, 3);
    await tab.fitsAPhone();
    await tab.pictures("priced", true);

    await tab.open("run/report.html#case?name=refund&of=b&left=small&right=large");
    await tab.sees(".evidence", /Does it state double-fee\? The matcher said unsure, and the judge yes/);
    await tab.sees(".evidence", /It says so in German|Decided by a ruling/);
    await tab.follow("snapshot c");
    await tab.sees(".evidence", /assessor said real.*Line 2 sets no flag/);
    await tab.pictures("priced-case");
  },

  async evidence(tab) {
    await tab.open("run/report.html#attempts");
    await (await tab.find("#wrong")).focus();
    await tab.keys("Tab", "ArrowRight", "ArrowRight", "Enter");
    await tab.sees("dialog header", "refund / a", "x · repeat 2");
    await tab.sees("dialog .pair", /customers are refunded too little.*the customer is refunded too little/);
    await tab.sees("dialog .prose", "</script><!--<img src=x", "\\u{1b}[2J");
    assert.equal(await tab.page.$("img"), null);
    await tab.pictures("attempt");
    await tab.press("Packet");
    await tab.sees("dialog .added", "return total - fee - fee");
    await tab.keys("Escape");
    await tab.sees(".cell:focus", /^refund \/ a, x, repeat 2/);

    await tab.keys("ArrowDown", "Enter");
    await tab.sees("dialog .notice", "The call failed");
    await tab.sees("dialog .pair", "There is no review to look for it in");
    await tab.lacks("dialog", "No finding states it");
    await tab.press("Calls");
    await tab.page.reload();
    await tab.sees("dialog pre", /^(größe ){1000}the end$/);
    await tab.press("Close");
    await tab.sees(".cell:focus", /^refund \/ b, x, repeat 2/);
  },

  async courses(tab) {
    await tab.open("run/report.html#attempts");
    for (const [cell, ...texts] of [
      ["refund / a, panel", "Confirmed findings that only it raised", "Raised by", "Validator: confirmed"],
      ["refund / sequence replay, solo", "Step 2: snapshot b", "premature closure: double-fee"],
      ["refund / loop replay, solo", "Verification 2", "Moved the fee.", "the code fails"],
    ]) {
      await tab.follow(cell);
      await tab.sees("dialog", ...texts);
      if (cell.includes("loop")) {
        await tab.sees("dialog .moment.bad h3", /Verification 2.*said clear, but the code still fails/);
        assert.deepEqual(await textsOf(tab, "dialog .timeline .good"), []);
        await tab.pictures("loop");
      }
      await tab.press("Close");
    }
    await tab.follow(/^refund \/ loop replay$/);
    await tab.sees(".sides > :last-child .timeline", "Moved the fee.");
    await tab.fitsAPhone();
  },

  async reading(tab) {
    await tab.open("run/report.html#attempts");
    await tab.follow("refund / a, x");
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
