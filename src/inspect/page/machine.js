// The stack, the captured frames and the slices after an event. Each column scrolls to what the event did.

/** Each shading that may need a word, by the selector that finds it. */
const KEY = [
  [".touched", "cell touched", "outlined: acted on"],
  [".gone", "cell gone", "dashed: just removed"],
  [".library", "cell library", "grey: Segue's own"],
  [".mark:not(.library)", "cell mark", "⚑ a mark, to cut or capture to"],
  [".slot.dead", "slot dead", "a slot with no live value"],
];

/** A cell of the snapshot, which stands out if the event acted on it. */
function drawLiveCell(event, index) {
  const drawn = drawCell(trace.cells[index]);
  const isCopied = event.originals.length > 0 || event.kind === "overflow";
  if (event.originals.includes(index)) drawn.classList.add("touched", "original");
  if (event.cells.includes(index) && isCopied) drawn.classList.add("touched", "copy");
  if (event.mark === index) drawn.classList.add("touched");
  return drawn;
}

const isOnStack = (event) => event.stack.some((index) => trace.cells[index].address === trace.cells[event.mark].address);

function drawGhosts(event) {
  const removed = ["drop", "cut", "return"].includes(event.kind) ? event.cells : [];
  const ghosts = removed.toReversed().map((index) => drawCell(trace.cells[index]));
  const unlisted = ghosts.length && event.frame_count + event.mark_count - ghosts.length;
  // The list holds only the newest, so the mark itself may be missing from it.
  const mark = unlisted > 0 && event.mark_count > 0 && !isOnStack(event) ? [drawCell(trace.cells[event.mark])] : [];
  if (unlisted > mark.length) ghosts.unshift(div("cell note", `⋮ ${grouped(unlisted - mark.length)} more`));
  ghosts.unshift(...mark);
  ghosts.forEach((ghost) => ghost.classList.add("gone"));
  return ghosts;
}

/** Adds each pointer into the heap to `pointers`, as the other two do. */
function drawStack(event, pointers) {
  const segments = [];
  // An event lists only the newest frames of a copy, but a capture takes all that are inside its mark.
  let isCaptured = event.kind === "capture" && !event.stack.includes(event.mark);
  for (const index of event.stack.toReversed()) {
    const [cell, drawn] = [trace.cells[index], drawLiveCell(event, index)];
    if (cell.type === "segment" || segments.length === 0) segments.push(div("block segment"));
    segments.at(-1).append(drawn);
    if (cell.rest) pointers.push({ kind: "mark", from: drawn, to: cell.rest });
    if (isCaptured && cell.type === "frame") drawn.classList.add("touched", "original");
    isCaptured ||= event.kind === "capture" && index === event.mark;
  }
  if (event.kind === "overflow" && event.frame_count > 0) {
    segments.at(-2)?.append(div("cell gone original", div("note", `${counted(event.frame_count, "frame")}, now carried on`)));
  }
  const pointer = div("pointer", term("sp", WORDS.sp), span("note brief", "the stack ends here"));
  segments.at(-1)?.append(pointer, ...drawGhosts(event));
  byId("stack").replaceChildren(...segments);
}

/** Gives a map from each frame's address to its element and the address of the next older frame. */
function drawHeap(event, pointers) {
  const frames = new Map();
  const hunks = event.hunks.map((hunk) => {
    const addresses = [...hunk.frames.map((index) => trace.cells[index].address), hunk.older];
    const drawn = hunk.frames.map((index) => drawLiveCell(event, index));
    drawn.forEach((it, at) => frames.set(addresses[at], { drawn: it, older: addresses[at + 1] }));
    return { older: hunk.older, drawn };
  });
  const blocks = hunks.map(({ older, drawn }) => {
    if (frames.has(older)) pointers.push({ kind: "hunk", from: drawn.at(-1), to: older });
    const goesOn = older !== null && !frames.has(older);
    return div("block hunk", goesOn && gap("older frames"), ...drawn.toReversed());
  });
  byId("heap").replaceChildren(...(blocks.length ? blocks : [div("note", "No frames.")]));
  return frames;
}

function drawSlices(event, pointers) {
  const slices = event.slices.map((slice) => {
    const drawn = div(
      slice.event === event.number ? "cell slice touched" : "cell slice",
      brief("name", labelOf(slice)),
      div("note", `event ${grouped(slice.event)}${slice.frames ? "" : ", empty"}`),
    );
    if (slice.frames) pointers.push({ kind: "slice", from: drawn, to: slice.frames });
    return drawn;
  });
  byId("slices").replaceChildren(...(slices.length ? slices : [div("note", "None yet.")]));
}

/** Tells of each frame how many of the marks and slices that are drawn lead to it. */
function showSharing(frames, pointers) {
  const owners = new Map();
  for (const { to } of pointers.filter(({ kind }) => kind !== "hunk")) {
    for (let frame = frames.get(to); frame; frame = frames.get(frame.older)) {
      owners.set(frame, (owners.get(frame) ?? 0) + 1);
    }
  }
  for (const [{ drawn }, count] of owners) {
    if (count > 1) drawn.querySelector(".slots").append(span("shared", term(`shared by ${count}`, WORDS.shared)));
  }
}

/** Labels the two ends of a copy, and gives them. Each is one cell, which will be kept in view. */
function labelCopy(event) {
  const all = (selector) => [...byId("memory").querySelectorAll(selector)];
  const newest = (selector, index) => all(selector).find((it) => it.querySelector(".address").textContent === trace.cells[index].address);
  const ends =
    event.kind === "overflow"
      ? [all(".original")[0], all(".copy")[0]]
      : [newest(".original", event.originals[0]), newest(".copy", event.cells[0])];
  if (!ends.every(Boolean)) return [];
  const others = event.kind !== "overflow" && event.frame_count > 1 ? `, with ${grouped(event.frame_count - 1)} older` : "";
  ends.forEach((end, which) => end.prepend(div("tag", ["copied from here", "the copy"][which] + others)));
  return ends;
}

/** Shows as many of the `cells` as fit, from the last, and in any case `anchor`. */
function scrollToCells(column, cells, anchor) {
  const MARGIN = 12;
  // Above `sp` lies what is left of the stack.
  const above = anchor.matches(".pointer") ? column.clientHeight / 4 : MARGIN;
  const edgeOf = (cell, edge) => cell.getBoundingClientRect()[edge] - column.getBoundingClientRect().top + column.scrollTop;
  const bottom = Math.max(...[anchor, ...cells].map((cell) => edgeOf(cell, "bottom")));
  column.scrollTop = Math.min(bottom + MARGIN - column.clientHeight, edgeOf(anchor, "top") - above);
}

function scrollColumns(event, ends, frames) {
  // With no copy to show, the heap shows the frame that would come back next.
  const next = frames.get(trace.cells[event.mark]?.rest ?? event.slices[0]?.frames)?.drawn;
  for (const [column, otherwise] of [[byId("stack"), byId("stack").querySelector(".pointer")], [byId("heap"), next]]) {
    const anchor = ends.find((end) => column.contains(end)) ?? otherwise;
    if (anchor) scrollToCells(column, column.querySelectorAll(".touched, .gone, .pointer"), anchor);
  }
  byId("slices").scrollTop = 0;
}

function drawKey() {
  const shown = KEY.filter(([selector]) => byId("memory").querySelector(selector));
  byId("key").replaceChildren(...shown.map(([, sample, words]) => element("li", "", span(`sample ${sample}`), words)));
}

function drawHeadings() {
  const headings = {
    stack: ["Stack", "frames and marks, older on top"],
    heap: [term("Heap", WORDS.heap), "captured frames"],
    slices: [term("Slices", WORDS.slice), "recent"],
  };
  for (const [column, [name, words]] of Object.entries(headings)) {
    byId(`${column}-heading`).append(name, " ", element("small", "", ...withTerms(words)));
  }
}

function drawBacktrace({ backtrace: calls, omitted }) {
  if (calls.length === 0) return [div("note", "The program has ended, and its stack is gone.")];
  const frames = calls.toReversed().map(({ name, place, count }) =>
    div("cell frame", div("row", brief("name", name), count > 1 && span("note", `${grouped(count)} times`)), drawCall(trace.places[place])),
  );
  const less = omitted > 0 ? `, less ${counted(omitted, "call")} in its middle` : "";
  return [div("block", ...frames, div("note", `The backtrace of the error${less}.`))];
}

function drawMachine(step) {
  if (step.kind === "end") {
    ["stack", "heap", "slices"].forEach((column) => byId(column).replaceChildren());
    byId("stack").append(...drawBacktrace(step));
    drawKey();
    byId("stack").scrollTop = byId("stack").scrollHeight;
    return setArrows([]);
  }
  const pointers = [];
  drawStack(step, pointers);
  drawSlices(step, pointers);
  const frames = drawHeap(step, pointers);
  showSharing(frames, pointers);
  const ends = labelCopy(step);
  drawKey();
  scrollColumns(step, ends, frames);
  const drawn = pointers.filter(({ to }) => frames.has(to)).map((it) => ({ ...it, to: frames.get(it.to).drawn }));
  setArrows(ends.length > 0 ? [...drawn, { kind: "copy", from: ends[0], to: ends[1] }] : drawn);
}
