// The order form of examples/web-flow, as a customer uses it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { inRepository, launchBrowser, segue } from "./harness.mjs";

let server, browser, home;

before(
  async () => {
    const program = inRepository("examples/web-flow/order.scm");
    server = spawn(segue, [program, "--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
    const [line] = await once(createInterface(server.stdout), "line");
    home = line.replace("Serving ", "");
    browser = await launchBrowser();
  },
  { timeout: 120_000 },
);

after(async () => {
  server.kill();
  await browser?.close();
});

async function openShop() {
  const page = await (await browser.newContext()).newPage();
  await page.goto(home);
  return page;
}

const heading = (page) => page.locator("h1").textContent();
const complaint = (page) => page.getByRole("alert").textContent();

/** The rows of an order, each as "title: value". */
const summary = (page) =>
  page
    .locator("tr")
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((it) => it.textContent).join(": ")));

/** Fills in the page's boxes, picks a choice if one is named, and submits. */
async function answer(page, boxes, choice) {
  for (const [label, text] of Object.entries(boxes)) await page.getByLabel(label).fill(text);
  if (choice) await page.getByLabel(choice).check();
  const from = page.url();
  await page.getByRole("button").click();
  await page.waitForURL((url) => url.href !== from);
}

async function reviewSencha(name) {
  const page = await openShop();
  await answer(page, {}, "Sencha");
  await answer(page, { Tins: "2" });
  await answer(page, { Name: name }, "Collect it");
  return page;
}

test("a delivery asks for an address, and a bad answer is asked for again", async () => {
  const page = await openShop();
  await answer(page, {}, "Oolong");
  await answer(page, { Tins: "many" });
  assert.equal(await complaint(page), "Use digits only. Enter a whole number from 1 to 20.");
  await answer(page, { Tins: "3" });
  await answer(page, { Name: "Zoë" }, "Send it by post");
  assert.equal(await heading(page), "Where does Zoë live?");
  await answer(page, { Address: "1 Kettle Lane" });
  await answer(page, {});
  assert.match(await heading(page), /^Thank you/);
  assert.deepEqual(await summary(page), [
    "For: Zoë",
    "Delivery: 1 Kettle Lane",
    "3 × Oolong at €11.00: €33.00",
    "Postage: €4.00",
    "Total: €37.00",
  ]);
});

test("a quantity may have spaces around it and zeros before it", async () => {
  const page = await openShop();
  await answer(page, {}, "Assam");
  const amount = page.url();
  for (const Tins of [" 3", "3 ", "03", "  003  ", "\u00a03", "３"]) {
    await page.goto(amount);
    await answer(page, { Tins });
    await answer(page, { Name: "A" });
    assert.equal((await summary(page))[2], "3 × Assam at €6.50: €19.50", Tins);
  }
});

test("a refused quantity stays in its box, under the reason", async () => {
  const page = await openShop();
  await answer(page, {}, "Assam");
  for (const [reason, quantities] of [
    ["Use digits only. ", ["1e2", "#x3", "3.5", "1/1", "-1", '"><b>3']],
    ["", ["0", "021"]],
  ]) {
    for (const Tins of quantities) {
      await answer(page, { Tins });
      assert.equal(await complaint(page), `${reason}Enter a whole number from 1 to 20.`, Tins);
      assert.equal(await page.getByLabel("Tins").inputValue(), Tins);
    }
  }
});

test("a box that is empty or holds only spaces is told that it is blank", async () => {
  const page = await openShop();
  await answer(page, {}, "Assam");
  for (const [label, expected, good, choice] of [
    ["Tins", "The number of tins is blank. Enter a whole number from 1 to 20.", "1"],
    ["Name", "The name is blank. Enter who the tea is for.", " Zoë ", "Send it by post"],
    ["Address", "The address is blank. Enter where to send the tea.", " 1 Kettle Lane "],
  ]) {
    for (const blank of ["", "   "]) {
      await answer(page, { [label]: blank }, choice);
      assert.equal(await complaint(page), expected);
      assert.equal(await page.getByLabel(label).inputValue(), "");
    }
    // The choice is not made again, so the address is asked for only if the page kept it.
    await answer(page, { [label]: good });
  }
  assert.deepEqual(await summary(page), [
    "For: Zoë",
    "Delivery: 1 Kettle Lane",
    "1 × Assam at €6.50: €6.50",
    "Postage: €4.00",
    "Total: €10.50",
  ]);
});

test("the dearest order and the longest texts fit a narrow phone", async () => {
  const page = await openShop();
  await page.setViewportSize({ width: 320, height: 640 });
  const long = "W".repeat(100);
  for (const [boxes, choice] of [
    [{}, "Oolong"],
    [{ Tins: "20" }],
    [{ Name: long }, "Send it by post"],
    [{ Address: long }],
  ]) {
    await answer(page, boxes, choice);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  }
  assert.deepEqual((await summary(page)).slice(2), [
    "20 × Oolong at €11.00: €220.00",
    "Postage: €4.00",
    "Total: €224.00",
  ]);
  const linesOfEachPrice = await page.locator("td", { hasText: "€" }).evaluateAll((cells) =>
    cells.map((cell) => {
      const text = document.createRange();
      text.selectNodeContents(cell);
      return text.getClientRects().length;
    }),
  );
  assert.deepEqual(linesOfEachPrice, [1, 1, 1]);
});

test("the back button goes back in the program, and the abandoned branch still works", async () => {
  const page = await reviewSencha("A");
  const abandoned = page.url();
  await page.goBack();
  await page.goBack();
  assert.equal(await heading(page), "How much Sencha?");
  await answer(page, { Tins: "5" });
  await answer(page, { Name: "B" }, "Collect it");
  assert.deepEqual(await summary(page), [
    "For: B",
    "Delivery: Collected at the shop",
    "5 × Sencha at €8.25: €41.25",
    "Total: €41.25",
  ]);
  await page.goto(abandoned);
  await answer(page, {});
  assert.deepEqual(await summary(page), [
    "For: A",
    "Delivery: Collected at the shop",
    "2 × Sencha at €8.25: €16.50",
    "Total: €16.50",
  ]);
});

test("two tabs go on from one page, each in its own way", async () => {
  const first = await openShop();
  await answer(first, {}, "Assam");
  const second = await first.context().newPage();
  await second.goto(first.url());
  await answer(first, { Tins: "1" });
  await answer(second, { Tins: "10" });
  await answer(second, { Name: "B" }, "Send it by post");
  await answer(first, { Name: "A" }, "Collect it");
  await answer(second, { Address: "There" });
  await answer(first, {});
  await answer(second, {});
  assert.deepEqual(await summary(first), [
    "For: A",
    "Delivery: Collected at the shop",
    "1 × Assam at €6.50: €6.50",
    "Total: €6.50",
  ]);
  assert.deepEqual(await summary(second), [
    "For: B",
    "Delivery: There",
    "10 × Assam at €6.50: €65.00",
    "Postage: €4.00",
    "Total: €69.00",
  ]);
  assert.notEqual(await heading(first), await heading(second));
});

test("neither reloading nor confirming again places a second order", async () => {
  const page = await reviewSencha("A");
  await answer(page, {});
  const receipt = await heading(page);
  assert.match(receipt, /order \d+/);
  await page.reload();
  assert.equal(await heading(page), receipt);
  await page.goBack();
  await answer(page, {});
  assert.equal(await heading(page), receipt);
});

test("what a customer types stays text", async () => {
  const name = `"><b>&amp; 100% + </td><script>document.title = 1</script>`;
  const page = await reviewSencha(name);
  assert.equal((await summary(page))[0], `For: ${name}`);
  assert.equal(await page.locator("b, script").count(), 0);
});
