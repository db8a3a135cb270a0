// Drives the installed Chromium or Firefox. A test in `tests/cli` makes a run in the working directory and then calls
// `node FILE BROWSER SCENARIO [ARGUMENT...]`. With SCREENSHOTS set to a folder, scenarios leave pictures there.

import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

/** @import { Browser, ElementHandle, KeyInput, LaunchOptions, Page } from "puppeteer-core" */
/** @typedef {string | RegExp} Text A part of an element's text, with its white space collapsed. */
/** @typedef {(tab: Tab, ...args: string[]) => Promise<void>} Scenario */

const PATIENCE_MS = Number(process.env.BROWSER_PATIENCE_MS ?? 90_000);
const WIDE = { width: 1280, height: 800 };
const NARROW = { width: 390, height: 844 };

/** Neither browser can look a name up, so neither reaches past loopback. @type {Record<string, LaunchOptions>} */
const BROWSERS = {
  chromium: {
    browser: "chrome",
    pipe: true,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-component-update",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      // It refuses to start its sandbox as root, which is who runs CI in a container.
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  },
  "firefox-esr": {
    browser: "firefox",
    extraPrefsFirefox: { "network.dns.disabled": true, "network.proxy.type": 0 },
  },
};

/**
 * Runs in the page: the first element on show that fits `selector` and whose text or label fits `pattern`.
 * @param {string} selector
 * @param {string} pattern
 * @param {string} flags
 */
function firstShown(selector, pattern, flags) {
  const wanted = new RegExp(pattern, flags);
  // All that is behind a modal dialog is out of reach.
  const isBehind = (/** @type {Element} */ element) =>
    !(document.querySelector("dialog:modal")?.contains(element) ?? true);
  return [...document.querySelectorAll(selector)].find(
    (element) =>
      element.checkVisibility() &&
      !isBehind(element) &&
      [element.textContent, element.getAttribute("aria-label")].some(
        (text) => text !== null && wanted.test(text.replace(/\s+/g, " ").trim()),
      ),
  );
}

/** A string fits in any case. @param {Text} text */
function patternOf(text) {
  return typeof text === "string" ? new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i") : text;
}

/** One tab, used as a person uses it. Whatever looks for an element waits until it is there. */
export class Tab {
  /** What the page did that it should not have: errors, and requests to anyone but its own server. @type {string[]} */
  static complaints = [];

  /** @param {Page} page Puppeteer's own, for whatever this class lacks. */
  constructor(page) {
    this.page = page;
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => Tab.complaints.push(String(error)));
    page.on("console", (message) => {
      // Chromium logs every refusal by the viewer, and the scenarios check those themselves.
      const isRefusal = /status of 409|ERR_CONNECTION_REFUSED/.test(message.text());
      if (message.type() === "error" && !isRefusal) Tab.complaints.push(message.text());
    });
    let origin = "";
    page.on("request", (request) => {
      const url = request.url();
      if (request.isNavigationRequest()) origin = new URL(url).origin;
      const isOwn = request.isNavigationRequest() || /^(data|blob):/.test(url) || url.startsWith(`${origin}/`);
      if (!isOwn) Tab.complaints.push(`it asked for ${url}`);
    });
  }

  /** @param {Browser} browser */
  static async in(browser) {
    const tab = new Tab(await browser.newPage());
    await tab.page.setViewport(WIDE);
    return tab;
  }

  /** Opens another tab of the same browser, in front. */
  another() {
    return Tab.in(this.page.browser());
  }

  /** @param {string} address A URL, or a file's path with any `#view` after it. */
  async open(address) {
    const [path, ...view] = address.split("#");
    await this.page.goto(address.startsWith("http") ? address : [pathToFileURL(path).href, ...view].join("#"));
  }

  /**
   * @param {string} selector
   * @param {Text} text
   */
  async find(selector, text = "") {
    const { source, flags } = patternOf(text);
    const found = await this.page
      .waitForFunction(firstShown, { polling: 25 }, selector, source, flags)
      .catch(() => this.giveUp(`no \`${selector}\` shows ${text}`));
    return /** @type {ElementHandle<HTMLElement>} */ (found);
  }

  /**
   * @param {string} selector
   * @param {Text[]} texts Each may be in a different element.
   */
  async sees(selector, ...texts) {
    for (const text of texts.length > 0 ? texts : [""]) await this.find(selector, text);
  }

  /**
   * Waits until no such element is on show.
   * @param {string} selector
   * @param {Text} text
   */
  async lacks(selector, text = "") {
    const { source, flags } = patternOf(text);
    await this.page
      .waitForFunction(`!(${firstShown})(...${JSON.stringify([selector, source, flags])})`, { polling: 25 })
      .catch(() => this.giveUp(`\`${selector}\` still shows ${text}`));
  }

  /**
   * @param {string} selector
   * @param {Text} text
   */
  async textOf(selector, text = "") {
    return (await this.find(selector, text)).evaluate((element) => element.innerText);
  }

  /**
   * @param {string} selector
   * @param {Text} text
   */
  async click(selector, text = "") {
    await (await this.find(selector, text)).click();
  }

  /** @param {Text} name */
  press(name) {
    return this.click("button:enabled", name);
  }

  /** @param {Text} name */
  follow(name) {
    return this.click("a[href]", name);
  }

  /** @param {KeyInput[]} keys */
  async keys(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /**
   * Does `check` at a phone's width.
   * @param {() => Promise<void>} check
   */
  async onAPhone(check) {
    await this.page.setViewport(NARROW);
    await check();
    await this.page.setViewport(WIDE);
  }

  fitsAPhone() {
    return this.onAPhone(async () => {
      const width = await this.page.evaluate(() => document.documentElement.scrollWidth);
      assert.ok(width <= NARROW.width, `${this.page.url()} is ${width} px wide`);
    });
  }

  /**
   * Leaves four pictures, wide and narrow, light and dark, if SCREENSHOTS is set and the browser is Chromium.
   * @param {string} name
   */
  async pictures(name, fullPage = false) {
    const folder = process.env.SCREENSHOTS;
    if (!folder || process.argv[2] !== "chromium") return;
    mkdirSync(folder, { recursive: true });
    for (const [size, viewport] of Object.entries({ narrow: NARROW, wide: WIDE })) {
      await this.page.setViewport(viewport);
      for (const value of ["dark", "light"]) {
        await this.page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
        await this.page.screenshot({ path: `${join(folder, `${name}-${size}-${value}`)}.png`, fullPage });
      }
    }
  }

  /**
   * @param {string} why
   * @returns {Promise<never>}
   */
  async giveUp(why) {
    const shown = await this.page.evaluate(() => document.body.innerText.slice(0, 4000));
    throw new Error([why, ...Tab.complaints, `${this.page.url()} shows:`, shown].join("\n"));
  }
}

/**
 * Plays the scenario that the command line names.
 * @param {Record<string, Scenario>} scenarios
 */
export async function play(scenarios) {
  const [program, name, ...args] = process.argv.slice(2);
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const executablePath = folders.map((folder) => join(folder, program)).find(existsSync);
  const browser = await puppeteer.launch({ ...BROWSERS[program], executablePath, timeout: 120_000 });
  try {
    await scenarios[name](await Tab.in(browser), ...args);
  } finally {
    await browser.close();
  }
  assert.deepEqual(Tab.complaints, []);
}
