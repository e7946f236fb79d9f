// What the tests of the trace page share: a browser, and pages that `segue trace --html` has written.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, before } from "node:test";
import { pathToFileURL } from "node:url";
import { inRepository, launchBrowser, segue } from "./harness.mjs";

export const [capture, queens] = ["capture", "queens"].map((name) => readFileSync(inRepository(`examples/${name}.scm`), "utf8"));

/** With segments of 16K, its capture crosses one boundary. */
export const deep = `(define (deep n thunk) (if (= n 0) (thunk) (+ n (deep (- n 1) thunk))))
(let/ec e (deep 1500 (lambda () (let/dc (d e) 0))))`;

const folder = mkdtempSync(join(tmpdir(), "segue-trace-"));
const faults = [];
let browser;

before(async () => (browser = await launchBrowser()), { timeout: 120_000 });

afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(faults.splice(0), []);
});

after(async () => {
  rmSync(folder, { recursive: true });
  await browser?.close();
});

/** Any error, and any request but that for the page itself, fails the test. */
export async function open(source, { options = [], name = "main.scm", fragment = "", status = 0, files = {}, ...device } = {}) {
  for (const [file, content] of Object.entries({ ...files, [name]: source })) writeFileSync(join(folder, file), content);
  const run = spawnSync(segue, ["trace", "--html", "trace.html", ...options, name], { cwd: folder, encoding: "utf8" });
  assert.equal(run.status, status, run.stderr);
  const page = await browser.newPage(device);
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
  await page.addInitScript(`window.isInView = ${isInView}`);
  await page.goto(pathToFileURL(join(folder, "trace.html")) + fragment);
  return page;
}

/** Runs in the page: whether all of the element shows, within the window and every box that clips it. */
function isInView(element) {
  if (!element?.checkVisibility()) return false;
  const box = element.getBoundingClientRect();
  const bounds = [new DOMRect(0, 0, innerWidth, innerHeight)];
  for (let outer = element.parentElement; outer; outer = outer.parentElement) {
    if (getComputedStyle(outer).overflow !== "visible") bounds.push(outer.getBoundingClientRect());
  }
  const holds = (it) => it.top <= box.top + 1 && box.bottom <= it.bottom + 1 && it.left <= box.left + 1 && box.right <= it.right + 1;
  return box.height > 0 && bounds.every(holds);
}

/** Those of the selectors whose first element is not wholly in view. */
export const outOfView = (page, ...selectors) =>
  page.evaluate((all) => all.filter((selector) => !window.isInView(document.querySelector(selector))), selectors);

export const text = (page, selector) => page.locator(selector).textContent();
export const texts = (page, selector) => page.locator(selector).allTextContents();
export const position = (page) => text(page, "#position");
