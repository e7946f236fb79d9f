// The page that `segue trace --html` writes, as a student uses it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { capture, deep, open, outOfView, position, text, texts } from "./traces.mjs";

test("keys, buttons, the list and the slider all step", async () => {
  const page = await open(capture);
  const press = (key) => () => page.keyboard.press(key);
  const steps = [
    [press("ArrowLeft"), 1, "mark"],
    [press("ArrowRight"), 2, "capture"],
    [press("PageDown"), 12, "underflow"],
    [press("End"), "end", "end"],
    [press("ArrowRight"), "end", "end"],
    [press("ArrowLeft"), 15, "cut"],
    [() => page.getByLabel("Previous event").click(), 14, "return"],
    [press("Home"), 1, "mark"],
    [() => page.getByRole("button", { name: "put-back" }).click(), 4, "put-back"],
    [() => page.getByRole("slider").fill("7"), 8, "underflow"],
    [press("ArrowRight"), 9, "return"],
    [() => page.locator("#ribbon [data-kind=drop]").click({ force: true }), 3, "drop"],
  ];
  for (const [act, number, kind] of steps) {
    await act();
    assert.equal(await position(page), number === "end" ? "End, after 15 events" : `Event ${number} of 15`);
    assert.equal(new URL(page.url()).hash, `#${number}`);
    assert.equal(await text(page, "#kind"), kind);
  }
});

test("it draws the form, the frames, the marks and what they share", async () => {
  const page = await open(capture, { fragment: "#6" });
  assert.match(await text(page, "#sentence"), /^Copied 1 frame .* back to the stack, and returned 10/);
  assert.equal(await text(page, "#source mark"), "(sum (cdr items) e)");
  assert.deepEqual((await texts(page, "#stack .name")).slice(-4), ["⚑ let/ec e", "sum", "⚑ let/ec e", "sum"]);
  assert.deepEqual(await texts(page, "#heap .slot:not(.dead)"), ["1", "2", "3"]);
  assert.deepEqual(await texts(page, "#heap .shared"), ["shared by 3", "shared by 3", "shared by 2"]);
  assert.equal(await page.locator("#arrows .from-mark").count(), 2);
  assert.equal(await page.locator("#arrows .from-slice").count(), 1);

  await page.keyboard.press("End");
  await page.keyboard.press("ArrowLeft");
  assert.deepEqual(await texts(page, "#stack .gone .name"), ["⚑ let/ec e", "sum"]);
  assert.deepEqual(await texts(page, "#source mark"), ["(escape e (list (extend d 10)", "(extend d 20)))"]);
});

test("it draws the chain of segments", async () => {
  const source = "(define (deep n) (if (= n 0) 0 (+ n (deep (- n 1))))) (deep 1500)";
  const page = await open(source, { options: ["--segment-size", "16K"] });
  assert.equal(await text(page, "#kind"), "overflow");
  assert.deepEqual(await texts(page, "#stack .caption .note"), ["segment 1 · 16K", "segment 2 · 16K"]);
});

test("a capture across segments shows its frames, and so does its drop", async () => {
  const page = await open(deep, { options: ["--segment-size", "16K"], fragment: "#3" });
  assert.match(await text(page, "#sentence"), /^Copied 1500 frames .* They lay in 2 segments/);
  const newest = ["6", "5", "4", "3", "2", "1"];
  assert.deepEqual(await texts(page, "#stack .segment:last-child .original .slot"), newest);
  assert.equal(await page.locator("#stack .segment:first-child .original").count(), 6);
  assert.deepEqual(await texts(page, "#heap .copy .slot"), newest);
  assert.deepEqual(await texts(page, ".tag"), ["copied from here, with 1,499 older", "the copy, with 1,499 older"]);
  await page.keyboard.press("ArrowRight");
  assert.match(await text(page, "#sentence"), /^Dropped the let\/ec e mark and 1500 frames/);
  assert.deepEqual((await texts(page, "#stack .gone .slot")).slice(-6), newest);
  assert.equal((await texts(page, "#stack .gone .name"))[0], "⚑ let/ec e");
  assert.deepEqual(await outOfView(page, ".pointer", ".gone"), []);
});

test("the last step says how the program ended", async () => {
  const endings = [
    ["(+ 1 2)", 0, "finished", "The program finished.", []],
    ["(exit 3)", 3, "exited", "The program exited with status 3.", ["(exit 3)"]],
    ["(list (error \"<b>no\" 1))", 70, "failed", "The program failed: <b>no 1", ['(error "<b>no" 1)']],
  ];
  for (const [ending, status, outcome, sentence, marked] of endings) {
    const page = await open(`(reset 1) (reset 2) ${ending}`, { status, options: ["--limit", "3"] });
    assert.equal(await text(page, "#outcome"), outcome);
    await page.locator("#outcome").click();
    assert.equal(await text(page, "#sentence"), sentence);
    assert.equal(await text(page, "#meaning"), "Left out: 1 event before this.");
    assert.deepEqual(await texts(page, "#source mark"), marked);
    assert.deepEqual(await texts(page, "#stack .name"), outcome === "failed" ? ["top level"] : []);
    await page.reload();
    assert.equal(await position(page), "End, after 4 events");
  }
});

test("it explains its words and shadings where they appear", async () => {
  const page = await open(capture, { fragment: "#6" });
  const words = [
    ["#stack .pointer", "sp", /stack pointer/],
    ["#stack .touched", "rest", /waiting in the heap/],
    ["#stack .touched", "⚑ let/ec e", /a mark\. escape cuts back/],
    ["#slices-heading", "Slices", /What a capture makes/],
    ["#meaning", "mark", /point on the stack/],
    ["#sentence", "frame", /yet to return/],
    ["#story", "underflow", /comes back from the heap/],
  ];
  for (const [within, name, meaning] of words) {
    await page.locator(within).getByRole("button", { name, exact: true }).click();
    assert.match(await text(page, "#explanation"), meaning);
    assert.deepEqual(await outOfView(page, "#explanation"), []);
    await page.keyboard.press("Escape");
  }
  assert.match(await text(page, "#key"), /^outlined: acted ongrey: Segue's own⚑ a mark/);
  await page.getByRole("button", { name: "drop" }).click();
  assert.match(await text(page, "#key"), /^dashed: just removed/);
});

test("Enter in the list of events keeps the focus", async () => {
  const page = await open(capture);
  await page.getByRole("button", { name: "put-back" }).focus();
  for (const [keys, number] of [[["Enter"], 4], [["Tab", "Enter"], 5], [["Tab", "Enter"], 6], [["ArrowRight"], 7]]) {
    for (const key of keys) await page.keyboard.press(key);
    assert.equal(await position(page), `Event ${number} of 15`);
    assert.equal(await text(page, "#nearby :focus .number"), `${number}`);
  }
});

test("all of a long source is there, with the form in view", async () => {
  const filler = "(define x 0)\n".repeat(3000);
  const page = await open(`(reset 1)\n${filler}(let/ec e 2)\n${filler}; last`);
  assert.equal(await page.locator("#source .line").count(), 6003);
  assert.equal(await page.locator("#source .line").last().textContent(), "; last");
  for (const form of ["(reset 1)", "(let/ec e 2)", "(let/ec e 2)"]) {
    await page.keyboard.press("ArrowRight");
    assert.equal(await text(page, "#source mark"), form);
    assert.deepEqual(await outOfView(page, "#source mark"), []);
  }
});

test("strings and comments keep their colours across lines, whatever ends a line", async () => {
  const lines = ['(list "é (reset \\"', '; in" #\\" #\\; \'|;"|)', "#| (shift #| é |#", '" |# (reset #; (a ")"', "b) #;#;1 2 3) ; (reset"];
  for (const end of ["\n", "\r\n", "\r"]) {
    const page = await open(lines.join(end));
    assert.deepEqual(await texts(page, "#source .line"), lines);
    assert.deepEqual(await texts(page, "#source .string"), ['"é (reset \\"', '; in"']);
    assert.deepEqual(await texts(page, "#source .comment"), ["#| (shift #| é |#", '" |#', '#; (a ")"', "b)", "#;#;1 2", "; (reset"]);
    assert.deepEqual(await texts(page, "#source .operator"), ["reset"]);
    assert.deepEqual(await texts(page, "#source mark"), ['(reset #; (a ")"', "b) #;#;1 2 3)"]);
  }
});

test("the source follows an event into another file", async () => {
  const files = { "other.scm": "\n(define (f) (shift k 1))" };
  const page = await open('(include "other.scm") (reset (+ 1 (f)))', { files, fragment: "#2" });
  assert.equal(await text(page, "#place"), "other.scm:2:13");
  assert.equal(await text(page, "#source mark"), "(shift k 1)");
  await page.keyboard.press("Home");
  assert.equal(await text(page, "#source mark"), "(reset (+ 1 (f)))");
});

test("the program's name, text and values stay text", async () => {
  const source = `; λ→😀 </script><!--<script><img src=x> {script} {trace}
(define (|<i>f</i>| x) (list (let/ec |<b>| (|<b>| x)) x))
(|<i>f</i>| "</script><img src=x>")`;
  const page = await open(source, { name: "<u>.scm", fragment: "#2" });
  assert.equal((await texts(page, "#source .line")).join("\n"), source);
  assert.equal(await text(page, "#source mark"), "(|<b>| x)");
  assert.equal(await text(page, "#program"), "<u>.scm");
  assert.equal(await text(page, "#sentence"), 'Returned "</script><img src=x>" by cutting the let/ec <b> mark.');
  assert.ok((await texts(page, "#stack .name")).includes("<i>f</i>"));
  assert.ok((await texts(page, "#stack .slot")).includes('"</script><img src=x>"'));
  assert.equal(await page.locator("img, b, i, u").count(), 0);
});

test("with 10,000 events, a step draws only what is in view", async () => {
  const source = "(do ((i 0 (+ i 1))) ((= i 2000)) (reset (+ i (shift k (k 1)))))";
  const page = await open(source, { options: ["--skip", "7"] });
  assert.equal(await text(page, "#left-out"), "Left out: 7 events before these and 3,993 after. --skip and --limit choose the window.");
  for (const [index, number] of [[0, "8"], [5000, "5,008"], [9999, "10,007"]]) {
    await page.getByRole("slider").fill(`${index}`);
    assert.equal(await position(page), `Event ${number} of 14,000`);
    assert.ok((await page.locator("*").count()) < 400);
  }
});

test("a run with no events says so", async () => {
  const page = await open("(+ 1 2)");
  assert.equal(await text(page, "#sentence"), "The program finished.");
  assert.match(await text(page, "#meaning"), /^There is no event to show/);
  assert.equal(await text(page, "#source"), "(+ 1 2)");
  assert.ok(await page.getByRole("slider").isDisabled());
});
