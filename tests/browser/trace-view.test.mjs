// What is in view on the trace page, on a long trace and on small screens.

import assert from "node:assert/strict";
import { test } from "node:test";
import { capture, deep, open, outOfView, position, queens, text } from "./traces.mjs";

const phone = (width, height) => ({ viewport: { width, height }, isMobile: true, hasTouch: true });
const SCREENS = {
  "a laptop": { viewport: { width: 1280, height: 720 } },
  "a tablet": phone(820, 1180),
  "a phone": phone(375, 667),
  "a phone on its side": phone(844, 390),
};
const HEADINGS = ["#stack-heading", "#heap-heading", "#slices-heading"];
const CONTROLS = ["#back", "#forward", "#timeline", "#position", "#number", "#same", "#views"];

/** Steps through the events of a kind, and gives how many it saw and what was out of view at each. */
async function sweep(page, kind, most, selectors) {
  const box = page.getByRole("checkbox", { name: new RegExp(`^${kind} `) });
  await box.check();
  await page.keyboard.press("Home");
  const result = await page.evaluate(([most, selectors]) => {
    const [seen, hidden] = [new Set(), []];
    for (let now; seen.size < most && !seen.has((now = document.getElementById("position").textContent)); ) {
      seen.add(now);
      hidden.push(...selectors.filter((it) => !window.isInView(document.querySelector(it))).map((it) => `${now}: ${it}`));
      document.getElementById("forward").click();
    }
    return { seen: seen.size, hidden };
  }, [most, selectors]);
  await box.uncheck();
  return result;
}

const ends = (from, to) => [`${from} .original:has(.tag)`, `${to} .copy:has(.tag)`, ...HEADINGS];

for (const [name, screen] of Object.entries(SCREENS)) {
  test(`on ${name}, both ends of each copy are marked and in view`, async () => {
    const page = await open(queens, screen);
    const captures = name === "a laptop" || name === "a phone" ? 373 : 40;
    assert.deepEqual(await sweep(page, "capture", captures, ends("#stack", "#heap")), { seen: captures, hidden: [] });
    assert.deepEqual(await sweep(page, "underflow", 40, ends("#heap", "#stack")), { seen: 40, hidden: [] });
    assert.deepEqual(await sweep(page, "cut", 20, [".pointer", ".gone"]), { seen: 20, hidden: [] });

    const long = await open(deep, { ...screen, options: ["--segment-size", "16K", "--copy-back", "all"] });
    assert.deepEqual(await sweep(long, "capture", 1, ends("#stack", "#heap")), { seen: 1, hidden: [] });
    assert.deepEqual(await sweep(long, "underflow", 1, ends("#heap", "#stack")), { seen: 1, hidden: [] });
    assert.deepEqual(await sweep(long, "overflow", 1, ends("#stack", "#stack")), { seen: 1, hidden: [] });
  });

  test(`on ${name}, the controls are in view with the picture`, async () => {
    const page = await open(queens, { ...screen, fragment: "#5039", name: "a-program-with-a-name-far-too-long-for-a-phone.scm" });
    assert.deepEqual(await outOfView(page, ...CONTROLS, "#machine", "#sentence", "#left-out", "#outcome"), []);
    assert.ok((await page.locator("#timeline").boundingBox()).width >= 280);
    assert.ok((await page.locator("#stack").boundingBox()).height >= 250);
    assert.deepEqual(await page.evaluate(() => [document.body.scrollWidth, document.body.scrollHeight]), Object.values(screen.viewport));
  });
}

test("on a phone, each panel has its turn, and the buttons stay", async () => {
  const page = await open(capture, SCREENS["a phone"]);
  const views = [["Source", "#source mark"], ["Events", "#nearby [aria-current]"], ["Overview", "#copied"], ["Memory", ".touched"]];
  for (const [index, [name, selector]] of views.entries()) {
    await page.getByRole("button", { name, exact: true }).tap();
    await page.getByLabel("Next event").tap();
    assert.equal(await position(page), `Event ${index + 2} of 15`);
    assert.deepEqual(await outOfView(page, selector, "#form", ...CONTROLS), []);
  }
  assert.equal(await text(page, "#form"), "8: (extend d 10)");
});

test("an arrow follows its frame as a column scrolls", async () => {
  const page = await open(queens, { fragment: "#5039" });
  await page.locator("#heap").evaluate((column) => (column.scrollTop += 30));
  await page.waitForFunction(() => {
    const [arrow, copy] = [document.querySelector(".from-copy"), document.querySelector(".copy").getBoundingClientRect()];
    const tip = arrow.getPointAtLength(arrow.getTotalLength()).matrixTransform(arrow.getScreenCTM());
    return Math.abs(tip.x - copy.left) < 1 && Math.abs(tip.y - (copy.top + copy.height * 0.55)) < 1;
  }, null, { timeout: 5000 });
});

test("on the smallest screens, no text lies over other text", async () => {
  for (const screen of [phone(568, 320), phone(320, 568)]) {
    const page = await open(queens, { ...screen, options: ["--skip", "100", "--limit", "50"], fragment: "#500" });
    const parts = ["#views", "#same", "#notice", "#sentence", "#position", "#number", "#forward"];
    const boxes = await Promise.all(parts.map((it) => page.locator(it).boundingBox()));
    const meet = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
    const pairs = boxes.slice(0, 4).flatMap((a, at) => boxes.slice(at + 1, 4).map((b) => meet(a, b)));
    assert.deepEqual([...pairs, meet(boxes[4], boxes[5]), meet(boxes[4], boxes[6])], Array(8).fill(false));
    assert.deepEqual(await outOfView(page, ...CONTROLS, "#notice .unbroken"), []);
  }
});
