// Events by their numbers: `trace.html#12` is event 12, and `#end` is how the program ended.

const isWhole = leftOut.before + leftOut.after === 0;
const ABOUT_WINDOW = isWhole ? "" : "--skip and --limit choose the events that it keeps.";

/** How many events before a wanted one a new trace should keep. */
const LEAD = 100;

function howToKeep(number) {
  const orLimit = number > leftOut.before ? ", or with a higher --limit" : "";
  return `To see it, trace again with --skip ${Math.max(0, number - LEAD)}${orLimit}.`;
}

function goTo(text) {
  const digits = text.replace(/[\s,#]/g, "");
  if (digits === "end") return show(steps.length - 1);
  const number = /^\d+$/.test(digits) ? Number(digits) : NaN;
  const index = number - leftOut.before - 1;
  if (events[index]) return show(index);

  // The address is left as it is, so that it still says what was asked for.
  draw(clamp(index || 0, 0, Math.max(0, events.length - 1)));
  if (number >= 1 && number <= totals.events) {
    const kept = events.length > 0 ? `events ${grouped(events[0].number)} to ${grouped(events.at(-1).number)}` : "none";
    notify(`Event ${grouped(number)} is not in this page, which keeps ${kept}. ${howToKeep(number)}`);
  } else {
    notify(`There is no event ${text}: the run had ${counted(totals.events, "event")}.`);
  }
}

const followAddress = () => (location.hash ? goTo(location.hash.slice(1)) : draw(0));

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
