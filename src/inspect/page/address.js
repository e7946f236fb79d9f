// Events by their numbers: `trace.html#12` is event 12, and `#end` is how the program ended.

const isWhole = leftOut.before + leftOut.after === 0;
const ABOUT_WINDOW = isWhole ? "" : "--skip and --limit choose the events that it keeps.";

/** The wanted event gets some before it, but must fit in a window as small as this one. */
const LEAD = Math.min(100, events.length >> 1);

function howToKeep(number) {
  const limit = events.length === 0 && leftOut.after > 0 ? " and a higher --limit" : number > leftOut.before ? ", or with a higher --limit" : "";
  return `To see it, trace again with --skip ${Math.max(0, number - LEAD)}${limit}.`;
}

const numberIn = (text) => Number(text.replace(/[\s,#]/g, "").match(/^\d+$/)?.[0]);

/** If there is no such step, the page stays where it is and says why. */
function goTo(text) {
  const number = numberIn(text);
  if (text === "end") {
    show(steps.length - 1);
  } else if (events[number - leftOut.before - 1]) {
    show(number - leftOut.before - 1);
  } else if (number >= 1 && number <= totals.events) {
    const kept = events.length > 0 ? `events ${grouped(events[0].number)} to ${grouped(events.at(-1).number)}` : "none";
    notify(`Event ${grouped(number)} is not in this page, which keeps ${kept}. ${howToKeep(number)}`);
  } else {
    notify(`There is no event ${text}: the run had ${counted(totals.events, "event")}.`);
  }
}

/** A link that leads outside the page opens the nearest event, and still says what was asked for. */
function followAddress() {
  const text = location.hash.slice(1);
  draw(clamp(numberIn(text) - leftOut.before - 1 || 0, 0, events.length - 1));
  if (text) goTo(text);
}

/** Browsers refuse a flood of changes to the address, so a long burst of steps changes it at its end. */
const [BURST_STEPS, BURST_GAP_MS] = [30, 200];
let [stepsInBurst, endOfBurst] = [0, 0];

function setAddress(step) {
  const set = () => history.replaceState(null, "", `#${step.number ?? "end"}`);
  const isPutOff = ++stepsInBurst > BURST_STEPS;
  clearTimeout(endOfBurst);
  endOfBurst = setTimeout(() => {
    stepsInBurst = 0;
    if (isPutOff) set();
  }, BURST_GAP_MS);
  if (!isPutOff) set();
}
