// Which steps the keys, the buttons, the slider and the list go through. The legend chooses kinds.

const chosenKinds = new Set();
let chosenLine = null;

/** The indices of the steps that pass the filter, in order. */
let matches = [...steps.keys()];

/** How many matches come before this step. */
function matchesBefore(index) {
  const next = matches.findIndex((match) => match >= index);
  return next < 0 ? matches.length : next;
}

function nearestMatch(index) {
  const after = matchesBefore(index);
  const [earlier, later] = [matches[after - 1] ?? -Infinity, matches[after] ?? Infinity];
  return matches.length === 0 ? index : index - earlier < later - index ? earlier : later;
}

function applyFilter() {
  const passes = ({ kind, place }) =>
    (chosenKinds.size === 0 || chosenKinds.has(kind)) && (!chosenLine || isSameLine(trace.places[place], chosenLine));
  matches = [...steps.keys()].filter((index) => passes(steps[index]));
  const conditions = [[...chosenKinds].join(", "), chosenLine && `line ${lineOf(chosenLine)}`].filter(Boolean);
  const clear = byId("clear");
  clear.hidden = conditions.length === 0;
  clear.textContent = `Only ${conditions.join(" at ")}: ${counted(matches.length, "event")} ✕`;
  for (const box of byId("legend").querySelectorAll("input")) box.checked = chosenKinds.has(box.value);
  drawRibbon();
  show(matches[matchesBefore(current)] ?? matches.at(-1) ?? current);
  if (matches.length === 0) notify(`No event that this page keeps passes the filter. ${ABOUT_WINDOW}`);
}

function clearFilter() {
  chosenKinds.clear();
  chosenLine = null;
  applyFilter();
}

/** Choosing the same line again shows all lines. */
function chooseLine(line) {
  if (isSameLine(chosenLine, line)) {
    chosenLine = null;
    return applyFilter();
  }
  const kinds = new Set(steps.filter(({ place }) => isSameLine(trace.places[place], line)).map(({ kind }) => kind));
  if (kinds.size === 0) {
    const charged = trace.lines.find(({ place }) => isSameLine(trace.places[place], line));
    const advice = charged ? `It has event ${grouped(charged.first_event)}. ${howToKeep(charged.first_event)}` : ABOUT_WINDOW;
    return notify(`This page has no event that starts at line ${lineOf(line)}. ${advice}`);
  }
  if (![...chosenKinds].some((kind) => kinds.has(kind))) chosenKinds.clear();
  chosenLine = line;
  applyFilter();
}

function drawLegend() {
  const kept = Map.groupBy(events, (event) => event.kind);
  const labels = Object.keys(KINDS).filter((kind) => totals.kinds[kind]).map((kind) => {
    const [count, inAll] = [kept.get(kind)?.length ?? 0, totals.kinds[kind]];
    const box = Object.assign(element("input", ""), { type: "checkbox", value: kind });
    box.onchange = () => {
      chosenKinds[box.checked ? "add" : "delete"](kind);
      applyFilter();
    };
    const figure = span("note", count > 0 ? grouped(count) : `0 of ${grouped(inAll)}`);
    const label = element("label", "chip", box, span("kind", kind), " ", figure);
    label.title = `${KINDS[kind]} The run had ${grouped(inAll)}.`;
    return tinted(kind, label);
  });
  byId("legend").append(isWhole ? "" : span("note", "In this page:"), ...labels);
  byId("clear").onclick = clearFilter;
}
