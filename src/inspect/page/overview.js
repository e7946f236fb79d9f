// The whole run, whatever the page keeps of it. Time is counted in events.

const { periods, events_per_period: periodEvents } = trace.timeline;

/** Gives bytes as a share of a chart's height. However few they are, they show. */
const scaled = (bytes, most) => (bytes === 0 ? 0 : 0.03 + (0.94 * bytes) / most);

/** Bars that stand on `under`, in a chart whose height is 1. */
function bars(className, height, under = () => 0) {
  const outline = periods.map((period, index) => {
    const width = Math.min(periodEvents, totals.events - index * periodEvents);
    return `M${index * periodEvents} ${1 - under(period)}h${width}v${-height(period)}h${-width}z`;
  });
  return shape("path", { class: className, d: outline.join("") });
}

function drawChart(id, ...series) {
  const chart = byId(id);
  const veil = (x, width) => shape("rect", { class: "left-out", x, width, height: 1 });
  const veils = [veil(0, leftOut.before), veil(totals.events - leftOut.after, leftOut.after)];
  chart.setAttribute("viewBox", `0 0 ${Math.max(1, totals.events)} 1`);
  chart.append(...series, ...veils, shape("line", { class: "cursor", y2: 1 }));
  chart.onclick = ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    if (totals.events > 0) goTo(`${clamp(Math.ceil(((clientX - left) / width) * totals.events), 1, totals.events)}`);
  };
}

function drawCharts() {
  const most = (measure) => Math.max(0, ...periods.map(measure));
  const [deepest, busiest] = [most((it) => it.stack_bytes), most((it) => it.bytes_to_heap + it.bytes_to_stack)];
  const toHeap = (period) => scaled(period.bytes_to_heap, busiest);
  drawChart("depth", bars("deep", (period) => scaled(period.stack_bytes, deepest)));
  drawChart("copied", bars("to-heap", toHeap), bars("to-stack", (period) => scaled(period.bytes_to_stack, busiest), toHeap));
  byId("depth-scale").textContent = `up to ${counted(deepest, "byte")}`;
  const per = periodEvents === 1 ? "an event" : `${grouped(periodEvents)} events`;
  const scale = [span("to-heap", "■ to the heap"), " and ", span("to-stack", "■ to the stack"), `, up to ${counted(busiest, "byte")} in ${per}`];
  byId("copied-scale").append(...(busiest > 0 ? scale : ["none"]));
  const hint = isWhole ? "Click to go to an event." : "This page leaves out the faded events.";
  byId("axis").append(span("", "start"), span("", hint), span("", counted(totals.events, "event")));
}

function costRow(name, lines) {
  const sum = (field) => grouped(lines.reduce((total, line) => total + line[field], 0));
  const figures = ["captures", "bytes_to_heap", "bytes_to_stack"].map((field) => element("td", "", sum(field)));
  return element("tr", "", element("th", "", name), ...figures);
}

function drawCosts() {
  const rows = trace.lines.filter((line) => line.leading).map((line) => {
    const place = trace.places[line.place];
    if (!place) return costRow("No position", [line]);
    const button = element("button", "brief", element("b", "", lineOf(place)), ` ${formOf(place)}`);
    return Object.assign(costRow(button, [line]), { onclick: () => chooseLine(place) });
  });
  const others = trace.lines.filter((line) => !line.leading);
  byId("costs").tBodies[0].append(...rows, others.length > 0 ? costRow(counted(others.length, "other line"), others) : "");
  byId("costs").tFoot.append(costRow("In all", trace.lines));
}

function moveCursors(step) {
  const x = step.number ? step.number - 0.5 : totals.events;
  for (const cursor of document.querySelectorAll(".cursor")) ["x1", "x2"].forEach((end) => cursor.setAttribute(end, x));
}
