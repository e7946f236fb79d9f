// What the other scripts share. They are joined into one module.

const byId = (id) => document.getElementById(id);
const trace = JSON.parse(byId("trace").textContent);
const { events, totals, left_out: leftOut } = trace;

/** What the page steps through: the kept events, and then how the program ended. */
const steps = [...events, { ...trace.ending, kind: "end" }];

/** Strings among the children become text, so nothing of the program's is ever parsed as markup. */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

const div = (className, ...children) => element("div", className, ...children);
const span = (className, ...children) => element("span", className, ...children);

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** Gives it the colour of that kind of event. */
function tinted(kind, drawn) {
  drawn.dataset.kind = kind;
  return drawn;
}

const clamp = (number, least, most) => Math.max(least, Math.min(number, most));
const grouped = (number) => number.toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

// Places count bytes of UTF-8.
const encoded = trace.sources.map(({ text }) => new TextEncoder().encode(text));
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const textBetween = (source, start, end) => decoder.decode(encoded[source].subarray(start, end));

/** The start of a form, on one line. */
const formOf = ({ source, start, end }) => textBetween(source, start, Math.min(end, start + 160)).replace(/\s+/g, " ");

/** As in `12` for a line of the program, and `shop.sld:12` for one of another file. */
const lineOf = ({ source, line }) => (source === 0 ? `${line}` : `${trace.sources[source].name.split("/").at(-1)}:${line}`);

const isSameLine = (place, other) => place?.source === other.source && place.line === other.line;
