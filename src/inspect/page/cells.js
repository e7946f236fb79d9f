// One frame, mark or segment.

const labelOf = ({ role, name }) => (name === null ? role : `${role} ${name}`);
const gap = (text) => div("gap note", `⋮ ${text}`);

/** A small screen shows only the last digits. */
const address = (hex) => span("address", span("high", hex.slice(0, -5)), hex.slice(-5));

/** Text that may be too long for its box. */
const brief = (className, text) => Object.assign(div(`${className} brief`, text), { title: text });

const drawCall = (place) => brief("form", `${lineOf(place)}: ${formOf(place)}`);

function drawFrame(frame) {
  const slots = frame.slots.map((it) => (it === null ? div("slot dead", "·") : brief("slot", it)));
  const place = trace.places[frame.place];
  return div(
    place ? "cell frame" : "cell frame library",
    div("row", brief("name", frame.name), address(frame.address)),
    place && drawCall(place),
    div("slots", ...slots),
  );
}

function drawMark(mark) {
  const name = term(`⚑ ${labelOf(mark)}`, `${labelOf(mark)}: a mark. ${ROLES[mark.role]}`);
  name.classList.add("name", "brief");
  const rest = span("note brief", term("rest", WORDS.rest), " is in the heap");
  return div(
    ["program", "default prompt"].includes(mark.role) ? "cell mark library" : "cell mark",
    div("row", name, address(mark.address)),
    mark.payload !== null && div("slots", brief("slot", mark.payload)),
    mark.rest !== null && div("row", rest, address(mark.rest)),
  );
}

function drawCell(cell) {
  switch (cell.type) {
    case "frame":
      return drawFrame(cell);
    case "mark":
      return drawMark(cell);
    case "segment": {
      const name = span("note", term("segment", WORDS.segment), ` ${cell.number} · ${Math.round(cell.bytes / 1024)}K`);
      return div("caption row", name, address(cell.address));
    }
    default:
      return gap(`${grouped(cell.bytes)} bytes more`);
  }
}
