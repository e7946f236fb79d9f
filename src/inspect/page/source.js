// The source, with the current form highlighted. A file is drawn once, and a step redraws only its form.

/** Lines are drawn in groups, so that a change to one lays out few others. */
const GROUP_LINES = 200;

const listings = new Map();
const highlighted = [];

/** Each line has its text, the tokens that touch it, and where it starts in characters and in bytes. */
function linesOf(text) {
  const [tokens, lines] = [tokensOf(text), []];
  let [next, byte] = [0, 0];
  for (const { 0: whole, 1: content, index: start } of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    if (whole === "") break;
    while (tokens[next]?.[1] <= start) next++;
    let last = next;
    while (tokens[last]?.[0] < start + content.length) last++;
    lines.push({ text: content, start, byte, tokens: tokens.slice(next, last), drawn: div("line") });
    byte += new TextEncoder().encode(whole).length;
  }
  return lines;
}

function coloured({ text, start, tokens }, from, to) {
  const pieces = new DocumentFragment();
  let at = from;
  for (const token of tokens) {
    const [first, last] = [0, 1].map((end) => clamp(token[end] - start, from, to));
    if (first === last) continue;
    pieces.append(text.slice(at, first), span(token[2], text.slice(first, last)));
    at = last;
  }
  pieces.append(text.slice(at, to));
  return pieces;
}

/** Highlights the characters between `from` and `to`. */
function drawLine(line, from = 0, to = 0) {
  const form = from < to ? element("mark", "", coloured(line, from, to)) : "";
  // The gutter is left where it is, since it may have the focus.
  while (line.drawn.lastChild !== line.drawn.querySelector(".gutter")) line.drawn.lastChild.remove();
  line.drawn.append(coloured(line, 0, from), form, coloured(line, to, line.text.length));
}

function listingOf(source) {
  if (listings.has(source)) return listings.get(source);
  const lines = linesOf(trace.sources[source].text);
  const places = events.map((event) => trace.places[event.place]).filter((place) => place?.source === source);
  for (const [number, { length }] of Map.groupBy(places, (place) => place.line)) {
    const label = `Line ${number}: ${counted(length, "event")}`;
    lines[number - 1].drawn.append(Object.assign(element("button", "gutter"), { title: label, ariaLabel: label }));
  }
  const drawn = div("");
  lines.forEach((line, index) => {
    if (index % GROUP_LINES === 0) drawn.append(div(""));
    drawn.lastChild.append(line.drawn);
    line.drawn.dataset.number = index + 1;
    drawLine(line);
  });
  drawn.onclick = ({ target }) => {
    const number = target.closest(".line")?.dataset.number;
    if (number && getSelection().isCollapsed) chooseLine({ source, line: Number(number) });
  };
  return listings.set(source, { lines, drawn }).get(source);
}

function highlight(place, lines) {
  highlighted.splice(0).forEach((line) => drawLine(line));
  for (let index = place.line - 1; lines[index]?.byte < place.end; index++) {
    const line = lines[index];
    const column = (byte) => textBetween(place.source, line.byte, byte).length;
    const from = index === place.line - 1 ? column(place.start) : line.text.search(/\S|$/);
    drawLine(line, from, lines[index + 1]?.byte <= place.end ? line.text.length : column(place.end));
    highlighted.push(line);
  }
}

/** With no place, the file that is there stays. */
function drawSource(place) {
  const pane = byId("source");
  const source = place?.source ?? Number(pane.dataset.source ?? 0);
  const [{ name }, { lines, drawn }] = [trace.sources[source], listingOf(source)];
  byId("place").textContent = place ? `${name}:${place.line}:${place.column}` : name;
  byId("form").textContent = place ? `${lineOf(place)}: ${formOf(place)}` : "";
  if (pane.firstChild !== drawn) pane.replaceChildren(drawn);
  pane.dataset.source = source;
  highlight(place ?? {}, lines);

  const mark = pane.querySelector("mark");
  const top = mark && mark.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  if (top < 0 || top > pane.clientHeight - 40) pane.scrollTop += top - pane.clientHeight / 3;
}
