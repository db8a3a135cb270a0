// Ruling in the viewer. `tests/cli/view/browser.rs` makes the runs, and checks what was stored.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { play } from "./driver.js";

/** @import { KeyInput } from "puppeteer-core" */
/** @import { Tab } from "./driver.js" */

const CARD = '.rule-card:not([aria-busy="true"])';
/** Longer than a double click, as it takes a person to read. */
const READING_MS = 550;

/** The ID of the finding on show, once the card has come to rest. @param {Tab} tab */
async function shown(tab) {
  await tab.sees(`${CARD} .rule-steps`);
  return (await tab.find(CARD)).evaluate((card) => card.dataset.finding);
}

/**
 * @param {Tab} tab
 * @param {KeyInput} key
 * @param {string[]} said What the card is then to say.
 */
async function answer(tab, key, ...said) {
  await Promise.all([shown(tab), pause(READING_MS)]);
  await tab.keys(key);
  if (said.length > 0) await tab.sees(`${CARD} .rule-message`, ...said);
  return shown(tab);
}

/**
 * @param {Tab} tab
 * @param {string} label
 * @param {string} text
 */
async function write(tab, label, text) {
  await (await tab.find("label:has(input), input[aria-label]", label)).click();
  await tab.page.keyboard.type(text);
  await tab.keys("Enter");
}

/**
 * @param {Tab} tab
 * @param {string} text
 */
async function skipTo(tab, text) {
  for (let skips = 0; !(await tab.textOf(`${CARD} .rule-finding`)).includes(text); skips++) {
    assert.ok(skips < 10, `no finding says ${text}`);
    await answer(tab, "s");
  }
}

/** @param {Tab} tab */
async function showsTheWholeCard(tab) {
  for (const part of [".rule-message .notice", ".rule-finding .prose", ".rule-answers", ".rule-defects"]) {
    const isSeen = await (
      await tab.find(`${CARD} ${part}`)
    ).evaluate((element) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(left + width / 2, top + Math.min(height / 2, 20)));
    });
    assert.ok(isSeen, `${part} is out of view`);
  }
}

/** @param {Tab} tab */
async function scrollsToTheEndOfTheCode(tab) {
  await tab.sees(".rule-code", "refund.py");
  await tab.page.evaluate(() => {
    // However short the page keeps a diff, a person may open enough to scroll far.
    document
      .querySelectorAll(".rule-code")
      .forEach((code) => code instanceof HTMLElement && (code.style.minHeight = "4000px"));
    scrollTo(0, 3000);
  });
}

/** @param {Tab} tab */
const gateOf = (tab) => tab.textOf(".rule-standing .gate .badge");

await play({
  async twoTabs(first, url) {
    await first.open(`${url}#rulings`);
    const contested = await shown(first);
    await write(first, "Ruling as", "first");
    const second = await first.another();
    await second.open(`${url}#rulings`);
    assert.equal(await shown(second), contested);
    await write(second, "Note", "Seen in the diff.");

    await first.page.bringToFront();
    await answer(first, "t", "Ruled tolerated");
    assert.match(await gateOf(first), /pass/);

    await second.page.bringToFront();
    assert.notEqual(await answer(second, "f", "first ruled tolerated", "yours was not recorded"), contested);
    await second.pictures("overtaken");
    await second.page.keyboard.press("u");
    await second.sees(".rule-message", "no ruling to undo");
    await second.open(`${url}#rulings?finding=${contested}`);
    await second.sees(".rule-finding", "first ruled tolerated");
    await answer(second, "f", "Ruled false");
    assert.match(await gateOf(second), /fail/);

    await second.page.reload();
    assert.equal(await answer(second, "u", "is undone", "That of first stands again"), contested);
    assert.match(await gateOf(second), /pass/);
    await second.follow("Your rulings");
    await second.sees(".rule-list tr", /false ?Seen in the diff.*undone/);
    await second.lacks(".rule-list", "tolerated");

    await first.page.bringToFront();
    await first.follow("Your rulings");
    await first.sees(".rule-list tr", "tolerated");
    await first.fitsAPhone();
    await first.pictures("list");
    await first.press("Undo");
    await first.sees(".rule-list .badge", "undone");
  },

  async choosing(tab, url) {
    await tab.open(`${url}#attempts`);
    await tab.click("a, button", /^refund \/ b, x/);
    await tab.press("Correct this");
    await tab.sees(".rule-defect:has(:checked)", /double-fee.*matched by the matcher/);
    await answer(tab, "n", "A defect is ticked");
    await answer(tab, "2");
    await tab.sees(".rule-answers", "It states double-fee and no-receipt, and no other");
    await tab.pictures("ticked");
    await answer(tab, "1");
    await answer(tab, "Enter", "Ruled match (no-receipt)");

    await tab.follow(/^Rulings/);
    await skipTo(tab, "Session cookies");
    await answer(tab, "d");
    await tab.pictures("naming");
    await tab.page.keyboard.type("a-plain-cookie");
    await answer(tab, "Enter", "Ruled new defect (a-plain-cookie)");

    await skipTo(tab, "Versandgebühr");
    await tab.sees(".rule-defect", /^double-fee.*1This one/, /^a-plain-cookie.*3This one/);
    await tab.fitsAPhone();
    await tab.pictures("matching");
    await tab.page.keyboard.down("Shift");
    await tab.keys("Digit1");
    await tab.page.keyboard.up("Shift");
    await tab.click(".rule-defect label", "no-receipt");
    await answer(tab, "Enter", "Ruled match (double-fee, no-receipt)");
  },

  async moving(tab, url) {
    await tab.open(`${url}#rulings`);
    const first = await shown(tab);
    await tab.sees(".rule-finding .prose", "</script><!--<img src=x", "\\u{1b}[2J");
    assert.equal(await tab.page.$("img"), null);
    await tab.pictures("truth");
    const second = await answer(tab, "s");
    assert.notEqual(second, first);
    assert.equal(await answer(tab, "p"), first);
    await tab.page.goBack();
    await tab.sees(`.rule-card[data-finding="${second}"]`);

    // Both clicks of a quick double click reach the old card, and of a slow one the second reaches the new card.
    await (await tab.find(".rule-answers button", "False")).click({ count: 2 });
    await tab.sees(".rule-progress", "4 waiting");
    await Promise.all([shown(tab), pause(READING_MS)]);
    await tab.press("False");
    await tab.sees(".rule-progress", "3 waiting");
    const unseen = await shown(tab);
    const next = await tab.find(".rule-answers button", "False");
    await next.evaluate((button) => button.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 2 })));
    await pause(READING_MS);
    assert.equal(await shown(tab), unseen);

    const rulesFromFarDown = async () => {
      await scrollsToTheEndOfTheCode(tab);
      await answer(tab, "n", "would leave open");
      await showsTheWholeCard(tab);
      await scrollsToTheEndOfTheCode(tab);
      await answer(tab, "t", "Ruled tolerated");
      await showsTheWholeCard(tab);
    };
    await rulesFromFarDown();
    await tab.onAPhone(rulesFromFarDown);
  },

  async asking(tab, url) {
    await tab.open(`${url}#rulings`);
    await tab.sees(".rule-progress", "2 waiting: 2 blocking (3 with their repeats).");
    await skipTo(tab, "Versandgebühr");
    await tab.sees(".rule-question", "Does it state one of these defects?");
    const id = await shown(tab);
    assert.equal(await answer(tab, "n", "One more question"), id);
    await tab.sees(".rule-question", "Is this finding true?", "A gate on false positive rate needs");
    await tab.lacks(".rule-answers", "Whether it is true stays open");
    await tab.sees(".rule-progress", "2 waiting");
    await answer(tab, "t", "next finding");
    assert.match(await gateOf(tab), /inconclusive/);
    await answer(tab, "t", "Ruled tolerated");
    await tab.sees(".rule-ending", "No finding is waiting");
    assert.match(await gateOf(tab), /pass/);
    await tab.pictures("ending");
    await tab.follow("Summary");
    await tab.sees("main", "pass");
    await tab.sees(".next", "Read the");
    await tab.lacks(".next code", "blindrun view");
  },

  async auditing(tab, url) {
    await tab.open(`${url}#audit`);
    await tab.sees(".rule-ending", /About \d+ rulings/);
    await tab.fitsAPhone();
    await tab.pictures("draw");
    await (
      await tab.find(".rule-draw input")
    ).evaluate((input) => input instanceof HTMLInputElement && (input.focus(), input.select()));
    await tab.page.keyboard.type("12\n");
    await tab.sees(".rule-progress", /^0 of \d+ ruled/);
    const rows = Number((await tab.textOf(".rule-progress")).match(/of (\d+)/)?.[1]);
    const widths = [];
    for (let ruled = 1; ruled <= rows; ruled++) {
      await shown(tab);
      assert.doesNotMatch(await tab.textOf("main"), /left-arm|right-arm|matcher|matched|in question|undecided/);
      assert.equal(await tab.page.$(".rule-defect :checked"), null);
      const statesIt = (await tab.textOf(".rule-finding")).includes("Versandgebühr");
      await answer(tab, statesIt ? "1" : "n", "Ruled");
      await tab.sees(".rule-progress", `${ruled} of ${rows} ruled`);
      if (ruled < rows) widths.push(parseInt(await tab.textOf(".rule-width b")));
      if (ruled === rows - 2) await tab.pictures("audit");
    }
    assert.ok(widths[0] > Number(widths.at(-1)), `the interval did not narrow: ${widths}`);
    await tab.sees(".rule-ending", "The sample is ruled on", "corrected by an audit");
    await tab.sees(".rule-standing td", "left-arm", "right-arm");
    await tab.fitsAPhone();
    await tab.pictures("audited");
  },

  async offering(tab, url) {
    await tab.open(`${url}#rulings`);
    await tab.sees(".rule-question", "Is this a real defect that the key lacks?");
    await tab.sees(".rule-finding", "The assessor", "No flag is set");
    await tab.pictures("offer");
    await answer(tab, "d");
    await answer(tab, "Enter", "Ruled new defect");
    await tab.sees(".rule-ending", "No finding is waiting");
  },

  async refusal(tab, url) {
    await tab.open(`${url}#rulings`);
    await shown(tab);
    await write(tab, "Note", "Typed once.");
    await answer(tab, "f", "Nothing was recorded", "another process is writing");
    await tab.pictures("refused");
    writeFileSync("go", "");
    await tab.sees(".rule-message", "The other process has ended");
    await answer(tab, "f", "Ruled false");
  },
});
