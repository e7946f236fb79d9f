// The arrows between the columns of memory. They follow as a column scrolls.

/** How far down its target each kind of arrow ends, so that two do not meet. */
const ENTRY = { mark: 0.25, hunk: 0.85, slice: 0.5, copy: 0.55 };

let arrows = [];

/** A point on a cell's edge, or the nearest that its column shows. */
function pointOn(cell, edge, height) {
  const [box, column, origin] = [cell, cell.closest(".column"), byId("memory")].map((it) => it.getBoundingClientRect());
  const y = box.top + box.height * height;
  const shown = clamp(y, column.top, column.bottom);
  return { x: box[edge] - origin.left, y: shown - origin.top, isHidden: shown !== y };
}

function drawArrow({ kind, from, to }) {
  const across = to.getBoundingClientRect().left - from.getBoundingClientRect().left;
  const loop = kind === "hunk" ? "left" : "right";
  const edges = to.closest(".column").contains(from) ? [loop, loop] : across > 0 ? ["right", "left"] : ["left", "right"];
  const [start, end] = [pointOn(from, edges[0], 0.55), pointOn(to, edges[1], ENTRY[kind])];
  if (start.isHidden && end.isHidden) return [];
  const bend = parseFloat(getComputedStyle(byId("memory")).columnGap);
  const [out, back] = edges.map((edge) => (edge === "left" ? -bend : bend));
  return shape("path", {
    class: `from-${kind}${start.isHidden || end.isHidden ? " hidden-end" : ""}`,
    d: `M${start.x} ${start.y} C${start.x + out} ${start.y} ${end.x + back} ${end.y} ${end.x} ${end.y}`,
  });
}

const drawArrows = () => byId("arrows").replaceChildren(...arrows.flatMap(drawArrow));

function setArrows(pointers) {
  arrows = pointers;
  drawArrows();
}

byId("memory").addEventListener("scroll", drawArrows, { capture: true });
