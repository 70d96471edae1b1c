// A reader in front of a browser: what the tests do to a page, and what they see of it.

import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { folder } from "./pages.js";

export const downloads = join(folder, "downloads");

const onPath = (program) => execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();

export const LAUNCHERS = {
  Chromium: () =>
    puppeteer.launch({
      executablePath: process.env.CHROMIUM ?? onPath("chromium"),
      // Its sandbox does not start as root, which CI often is.
      args: process.getuid() === 0 ? ["--no-sandbox"] : [],
      downloadBehavior: { policy: "allow", downloadPath: downloads },
    }),
  Firefox: () =>
    puppeteer.launch({
      browser: "firefox",
      executablePath: process.env.FIREFOX ?? onPath("firefox-esr || command -v firefox"),
      extraPrefsFirefox: {
        "browser.download.folderList": 2,
        "browser.download.dir": downloads,
        "browser.download.alwaysOpenPanel": false,
      },
    }),
};

export class Reader {
  /** Errors, console messages and requests for anything but the page itself. */
  complaints = [];

  constructor(page) {
    this.page = page;
    mkdirSync(downloads, { recursive: true });
    page.on("console", (message) => this.complaints.push(message.text()));
    page.on("pageerror", (error) => this.complaints.push(error.message));
    page.on("request", (request) => {
      if (!/^(data|blob|about):|^file:[^#]*\.html/.test(request.url())) this.complaints.push(request.url());
    });
  }

  /** Loads a page afresh: the query keeps it from being a jump within the last one. */
  async open(name, hash = "") {
    await this.page.goto(`${pathToFileURL(join(folder, `${name}.html`))}?${performance.now()}${hash}`);
  }

  text(selector) {
    return this.page.$eval(selector, (node) => node.innerText.replace(/\s+/g, " "));
  }

  texts(selector) {
    return this.page.$$eval(selector, (nodes) => nodes.map((node) => node.textContent.trim().replace(/\s+/g, " ")));
  }

  /** The text of the element that has the keyboard's focus. */
  focused() {
    return this.page.evaluate(() => document.activeElement.textContent);
  }

  /** The names in the table of tests. */
  listed() {
    return this.texts("#test-rows a.name");
  }

  /** Clicks with the mouse on the first match, or on the first that holds `text`. */
  async click(selector, text = "") {
    const find = (selector, text) => {
      const node = [...document.querySelectorAll(selector)].find((node) => node.textContent.includes(text));
      node.scrollIntoView({ block: "nearest" });
      const place = () => {
        const { x, y, width, height } = node.getClientRects()[0];
        return [x + width / 2, y + height / 2];
      };
      if (!node.contains(document.elementFromPoint(...place()))) node.scrollIntoView({ block: "center" });
      return place();
    };
    await this.page.mouse.click(...(await this.page.evaluate(find, selector, text)));
    await this.settle();
  }

  /** Lets the events that are waiting run. */
  settle() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  }

  async search(words) {
    await this.page.$eval("#search", (input) => (input.focus(), input.select()));
    await this.page.keyboard.type(words);
  }

  tick(name) {
    return this.click(`input[aria-label="Pick ${name} to compare"]`);
  }

  /** The text of the sheet, once it is open. */
  async sheet() {
    await this.page.waitForSelector("#sheet[open]");
    return this.text("#sheet");
  }

  async sheetClosed() {
    await this.page.waitForSelector("#sheet:not([open])");
    await this.settle();
  }

  /** Whether all of an element lies in the window. */
  sees(selector) {
    return this.page.$eval(selector, (node) => {
      const { top, bottom, height } = node.getBoundingClientRect();
      return height > 0 && top >= 0 && bottom <= innerHeight + 1;
    });
  }
}
