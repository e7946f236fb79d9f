// The slider's track. Each column has a band for every kind of step in it, so none is lost.

const COLUMN_PIXELS = 4;
/** A kind in less than this share of the columns is rare, and gets most of their height. */
const [RARE_SHARE, RARE_WEIGHT] = [0.05, 8];

function drawRibbon() {
  const ribbon = byId("ribbon");
  const count = clamp(Math.floor(ribbon.clientWidth / COLUMN_PIXELS), 1, steps.length);
  const columns = Array.from({ length: count }, () => new Set());
  for (const index of matches) columns[Math.floor((index * count) / steps.length)].add(steps[index].kind);

  const kinds = [...Object.keys(KINDS), "end"].map((kind) => {
    const isRare = columns.filter((column) => column.has(kind)).length < RARE_SHARE * count;
    return { kind, weight: isRare ? RARE_WEIGHT : 1, outline: "" };
  });
  columns.forEach((column, x) => {
    const bands = kinds.filter(({ kind }) => column.has(kind));
    const total = bands.reduce((sum, { weight }) => sum + weight, 0);
    let y = 0;
    for (const band of bands) {
      band.outline += `M${x} ${y}h1V${(y += band.weight / total)}h-1z`;
    }
  });
  ribbon.setAttribute("viewBox", `0 0 ${count} 1`);
  const drawn = kinds.filter(({ outline }) => outline).map(({ kind, outline }) => tinted(kind, shape("path", { d: outline })));
  ribbon.replaceChildren(...drawn);
  // The thumb's middle then lies over the middle of its step.
  byId("timeline").style.setProperty("--half-step", `${50 / steps.length}%`);
}
