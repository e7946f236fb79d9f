// Shows one step, and chooses it by keys, buttons, the slider and the list.

const NEARBY = 7;
const slider = byId("slider");
let current = 0;

/** The text in pieces, so that no option is broken across lines. */
const withOptions = (text) => text.split(/(--\w+(?: \d+)?)/).map((piece, index) => (index % 2 ? span("unbroken", piece) : piece));

const notify = (text) => byId("notice").replaceChildren(...withOptions(text).filter(Boolean));

function drawNearby() {
  const list = byId("nearby");
  const hadFocus = list.contains(document.activeElement);
  const first = clamp(matchesBefore(current) - (NEARBY >> 1), 0, matches.length - NEARBY);
  const items = matches.slice(first, first + NEARBY).map((index) => {
    const { number, kind, sentence } = steps[index];
    const button = element("button", "", span("number", `${number ?? ""}`), span("kind", kind), span("brief", sentence));
    button.onclick = () => show(index);
    if (index === current) button.ariaCurrent = "step";
    return element("li", "", tinted(kind, button));
  });
  list.replaceChildren(...items);
  if (hadFocus) list.querySelector("[aria-current]")?.focus();
}

/** The index of the nearest step of the current one's kind, in that direction. */
function sameKind(direction) {
  const isSame = (index) => steps[index].kind === steps[current].kind;
  return direction < 0 ? matches.findLast((it) => it < current && isSame(it)) : matches.find((it) => it > current && isSame(it));
}

function aboutEnding() {
  if (totals.events === 0) return "There is no event to show: it used no control operator that the trace could see.";
  if (events.length === 0) return `There is no event to show: all were left out. ${ABOUT_WINDOW}`;
  return leftOut.after > 0 ? `Left out: ${counted(leftOut.after, "event")} before this.` : "";
}

function drawStory(step) {
  document.body.dataset.kind = byId("kind").textContent = step.kind;
  byId("sentence").replaceChildren(...(step.number ? withTerms(step.sentence) : [step.sentence]));
  byId("meaning").replaceChildren(...(step.number ? withTerms(KINDS[step.kind]) : [aboutEnding()]));
  for (const [id, word, direction] of [["same-back", "Previous", -1], ["same-forward", "Next", 1]]) {
    const label = `${word} ${step.kind}`;
    Object.assign(byId(id), { title: label, ariaLabel: label, ariaDisabled: sameKind(direction) === undefined });
  }
  notify("");
}

function draw(index) {
  const step = steps[(slider.value = current = index)];
  slider.ariaValueText = byId("position").textContent = step.number
    ? `Event ${grouped(step.number)} of ${grouped(totals.events)}`
    : `End, after ${counted(totals.events, "event")}`;
  drawStory(step);
  drawNearby();
  drawPanels();
}

/** These depend on the room that they have. */
function drawPanels() {
  drawSource(trace.places[steps[current].place]);
  drawMachine(steps[current]);
  moveCursors(steps[current]);
}

function show(index = current) {
  byId("explanation").hidePopover();
  draw(index);
  setAddress(steps[index]);
}

/** Goes this many matches on, or as far as there are any. */
function move(distance) {
  const from = distance < 0 ? matchesBefore(current) : matchesBefore(current + 1) - 1;
  const index = matches[clamp(from + distance, 0, matches.length - 1)];
  show((index - current) * distance > 0 ? index : current);
}

function chooseView(view) {
  document.body.dataset.view = view;
  for (const button of byId("views").children) button.ariaPressed = button.value === view;
}

function drawSummary() {
  const settings = [
    trace.architecture,
    trace.optimized ? "-O1" : "-O0",
    `--copy-back ${trace.copy_back}`,
    `--calls ${trace.calls}`,
  ];
  byId("settings").append(...settings.map((setting) => element("li", "chip", setting)));
  // The slider must keep its length while it is dragged.
  byId("position").style.setProperty("--longest", `${2 * grouped(totals.events).length + 13}ch`);
  byId("program").textContent = trace.sources[0].name;
  document.title = `${trace.sources[0].name} · segue trace`;
  document.body.dataset.ending = trace.ending.kind;
  tinted("end", byId("outcome")).textContent = trace.ending.kind;
  byId("totals").textContent =
    `${counted(totals.events, "event")} in all, which copied ${grouped(totals.bytes_to_heap)} ` +
    `bytes to the heap and ${grouped(totals.bytes_to_stack)} to the stack.`;
  if (!isWhole) {
    byId("left-out").append(
      `Left out: ${counted(leftOut.before, "event")} before these and ${grouped(leftOut.after)} after. `,
      span("advice", ...withOptions("--skip and --limit choose the window.")),
    );
  }
}

function pressed(press) {
  const leap = Math.max(10, Math.round(matches.length / 50));
  const distances = { ArrowLeft: -1, ArrowRight: 1, PageUp: -leap, PageDown: leap, Home: -Infinity, End: Infinity };
  const distance = distances[press.key];
  if (!distance || press.altKey || press.ctrlKey || press.metaKey || press.target === byId("number")) return;
  press.preventDefault();
  if (press.shiftKey && Math.abs(distance) === 1) show(sameKind(distance));
  else move(distance);
}

function listen() {
  addEventListener("keydown", pressed);
  addEventListener("hashchange", followAddress);
  byId("back").onclick = () => move(-1);
  byId("forward").onclick = () => move(1);
  byId("same-back").onclick = () => show(sameKind(-1));
  byId("same-forward").onclick = () => show(sameKind(1));
  byId("kind").onclick = () => explain(byId("kind"), KINDS[steps[current].kind] ?? "How the program ended.");
  byId("outcome").onclick = () => show(steps.length - 1);
  byId("go").onsubmit = (submission) => {
    submission.preventDefault();
    const text = byId("number").value.trim();
    byId("go").reset();
    slider.focus();
    if (text) goTo(text);
  };
  for (const button of byId("views").children) {
    button.onclick = () => {
      chooseView(button.value);
      drawPanels();
    };
  }
  Object.assign(slider, { max: steps.length - 1, disabled: events.length === 0 });
  slider.oninput = () => show(nearestMatch(slider.valueAsNumber));
  new ResizeObserver(drawRibbon).observe(byId("timeline"));
  new ResizeObserver(drawPanels).observe(document.querySelector("main"));
}

drawSummary();
drawHeadings();
drawLegend();
drawCharts();
drawCosts();
chooseView("machine");
listen();
drawRibbon();
followAddress();
