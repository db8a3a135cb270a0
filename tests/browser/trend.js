// The trend's page. `tests/cli/history.rs` makes the runs.

import assert from "node:assert/strict";
import { play } from "./driver.js";

await play({
  async fiveRuns(tab) {
    await tab.open("trend.html");
    await tab.sees(".breaks", "2 and 3 are not comparable: the timeout", "4 and 5 are not comparable: the cases");
    await tab.sees("tbody tr", "<img>3", "100%", "interval");
    assert.equal(await tab.page.$("img"), null);
    const drawn = await tab.page.$eval("figure", (recall) => {
      const boxes = (/** @type {string} */ selector) =>
        [...recall.querySelectorAll(selector)].map((shape) => shape.getBoundingClientRect().toJSON());
      const rule = getComputedStyle(recall.querySelector(".break") ?? recall).strokeDasharray;
      return { bands: boxes(".band"), breaks: boxes(".break"), points: boxes(".shown"), bars: boxes(".chance"), rule };
    });
    assert.deepEqual(
      [drawn.bands, drawn.breaks, drawn.points, drawn.bars].map((shapes) => shapes.length),
      [2, 2, 5, 5],
    );
    assert.notEqual(drawn.rule, "none", "the style is in force");
    assert.ok(drawn.bands[0].right < drawn.breaks[0].left && drawn.breaks[0].right < drawn.bands[1].left);
    assert.ok(drawn.points[1].top < drawn.points[0].top, "the better run is drawn higher");
    await tab.fitsAPhone();
    await tab.pictures("trend", true);
  },
});
