// Finding an event in a long trace, and the overview of the whole run.

import assert from "node:assert/strict";
import { test } from "node:test";
import { capture, open, outOfView, position, queens, text, texts } from "./traces.mjs";

/** The one capture is event 3,502 of 7,005. */
const rare = `(define (resets) (do ((i 0 (+ i 1))) ((= i 1750)) (reset i)))
(resets)
(reset (+ 1 (shift k 0)))
(resets)`;

async function enterNumber(page, number) {
  await page.getByLabel("Go to number").fill(number);
  await page.keyboard.press("Enter");
}

test("the ribbon shows one capture among 7,000 events, and the legend leads to it", async () => {
  for (const viewport of [{ width: 1280, height: 720 }, { width: 375, height: 667 }]) {
    const page = await open(rare, { viewport });
    const [band, ribbon] = await Promise.all(["#ribbon [data-kind=capture]", "#ribbon"].map((it) => page.locator(it).boundingBox()));
    assert.ok(band.width >= 4 && band.height >= 8, JSON.stringify(band));
    assert.ok(Math.abs(band.x - (ribbon.x + ribbon.width / 2)) <= 8);
    await page.getByRole("checkbox", { name: "capture 1" }).check();
    assert.equal(await position(page), "Event 3,502 of 7,005");
  }
});

test("each kind has its own colour, in the ribbon and in the legend", async () => {
  for (const colorScheme of ["light", "dark"]) {
    const page = await open(capture, { colorScheme });
    const colours = (selector, property) =>
      page.locator(selector).evaluateAll((all, name) => all.map((it) => getComputedStyle(it)[name]), property);
    assert.deepEqual(await texts(page, "#legend .kind"), ["mark", "capture", "drop", "put-back", "extend", "underflow", "return", "cut"]);
    assert.deepEqual(await colours("#legend input", "backgroundColor"), await colours("#ribbon :not([data-kind=end])", "fill"));
    const kinds = `mark capture drop put-back extend underflow return cut pause overflow leave-segment
      minor-collection major-collection end`.split(/\s+/);
    const hueOf = (kind) => ((document.body.dataset.kind = kind), getComputedStyle(document.getElementById("same")).backgroundColor);
    const hues = await page.evaluate(`${JSON.stringify(kinds)}.map(${hueOf})`);
    assert.equal(new Set(hues).size, kinds.length);
  }
});

test("the next and the previous event of a kind", async () => {
  const page = await open(capture, { fragment: "#5" });
  const moves = [
    [() => page.getByLabel("Next extend").click(), 10],
    [() => page.keyboard.press("Shift+ArrowRight"), 10],
    [() => page.keyboard.press("ArrowRight"), 11],
    [() => page.keyboard.press("Shift+ArrowLeft"), 8],
    [() => page.getByLabel("Previous underflow").click(), 7],
  ];
  for (const [act, number] of moves) {
    await act();
    assert.equal(await position(page), `Event ${number} of 15`);
  }
});

test("a filter by kind narrows the keys, the slider and the list", async () => {
  const page = await open(capture);
  await page.getByRole("checkbox", { name: "extend" }).check();
  await page.getByRole("checkbox", { name: "return" }).check();
  assert.deepEqual(await texts(page, "#nearby .number"), ["5", "9", "10", "14"]);
  for (const [key, number] of [["ArrowLeft", 5], ["ArrowRight", 9], ["End", 14], ["ArrowRight", 14]]) {
    await page.keyboard.press(key);
    assert.equal(await position(page), `Event ${number} of 15`);
  }
  await page.getByRole("slider").fill("1");
  assert.equal(await position(page), "Event 5 of 15");
  await page.getByRole("button", { name: "Only extend, return: 4 events" }).click();
  await page.keyboard.press("ArrowRight");
  assert.equal(await position(page), "Event 6 of 15");
});

test("a click on a line gives its events", async () => {
  const page = await open(capture);
  await page.locator('.line[data-number="7"]').click();
  assert.deepEqual(await texts(page, "#nearby .kind"), ["capture", "drop", "put-back"]);
  assert.equal(await position(page), "Event 2 of 15");
  await page.getByLabel("Line 9: 2 events").press("Enter");
  assert.deepEqual(await texts(page, "#nearby .number"), ["10", "14"]);
  await page.keyboard.press("Enter");
  assert.equal(await page.locator("#nearby li").count(), 7);
  await page.locator('.line[data-number="4"]').click();
  assert.match(await text(page, "#notice"), /^This page has no event that starts at line 4/);
});

test("a number or a link beyond the kept events says how to get there", async () => {
  const page = await open(rare, { options: ["--skip", "1000", "--limit", "500"], fragment: "#3502" });
  const advice = "Event 3,502 is not in this page, which keeps events 1,001 to 1,500. To see it, trace again with --skip 3402, or with a higher --limit.";
  assert.equal(await text(page, "#notice"), advice);
  assert.deepEqual(await outOfView(page, "#notice", "#left-out"), []);
  const answers = [
    ["1,234", "1,234", /^$/],
    ["7", "1,234", /^Event 7 is not in this page.* with --skip 0\.$/],
    ["7006", "1,234", /^There is no event 7006: the run had 7,005 events/],
    ["<b>", "1,234", /^There is no event <b>/],
  ];
  for (const [typed, number, notice] of answers) {
    await enterNumber(page, typed);
    assert.equal(await position(page), `Event ${number} of 7,005`);
    assert.match(await text(page, "#notice"), notice);
  }
  await page.keyboard.press("ArrowRight");
  assert.equal(await text(page, "#notice"), "");
  await page.evaluate(() => (location.hash = "#1300"));
  await page.getByText("Event 1,300 of").waitFor();
});

test("the advice works for a small window too", async () => {
  const limit = ["--limit", "3"];
  const [, skip] = (await text(await open(capture, { options: limit, fragment: "#12" }), "#notice")).match(/--skip (\d+)/);
  const page = await open(capture, { options: [...limit, "--skip", skip], fragment: "#12" });
  assert.equal(await position(page), "Event 12 of 15");
});

test("the address is right after a key has been held down", async () => {
  const page = await open(rare);
  await page.evaluate(() => {
    for (let count = 0; count < 400; count++) dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
  });
  await page.waitForURL(/#401$/);
});

test("the overview covers the whole run, and leads to its events", async () => {
  const page = await open(queens, { options: ["--limit", "1000"] });
  await page.getByRole("button", { name: "Overview" }).click();
  const rows = await page.locator("#costs :is(tbody, tfoot) tr").evaluateAll((all) => all.map((row) => [...row.cells].map((it) => it.textContent)));
  assert.deepEqual(rows.map(([line, captures]) => [line.split(" ")[0], captures]), [["29", "0"], ["12", "1,965"], ["15", "0"], ["In", "1,965"]]);
  const totals = (await text(page, "#totals")).match(/copied (\S+) bytes to the heap and (\S+)/).slice(1);
  assert.deepEqual(rows.at(-1).slice(2), totals);
  const chart = await page.locator("#copied").boundingBox();
  for (const series of ["#depth .deep", "#copied .to-heap", "#copied .to-stack"]) {
    const { width, height } = await page.locator(series).boundingBox();
    assert.ok(width > chart.width - 2 && height > 4, series);
  }
  await page.getByRole("cell", { name: "1,965" }).first().click();
  assert.equal(await text(page, "#kind"), "capture");
  await page.locator("#depth").click();
  assert.match(await text(page, "#notice"), /^Event 26,\d+ is not in this page/);
});
