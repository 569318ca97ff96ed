// The histogram and the learning curves.
const CURVE_COLOURS = ["var(--ink)", "var(--helps)", "var(--hurts)", "var(--good)"];

// Round numbers that enclose the values in about `count` steps.
function ticks(values, count, finest = 0) {
  const finite = values.filter(Number.isFinite), low = Math.min(...finite), high = Math.max(...finite);
  const rough = Math.max((high - low || Math.abs(high) || 1) / count, finest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step), last = Math.max(Math.ceil(high / step), first + 1);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

// Draws empty axes, and returns the maps from values to pixels.
function axes(chart, height, across, up, acrossTitle, upTitle) {
  const [width, left, right, top, bottom] = [510, 72, 490, 10, height - 40];
  const scale = (marks, from, to) => (value) => from + ((to - from) * (value - marks[0])) / (marks.at(-1) - marks[0]);
  const x = scale(across, left, right), y = scale(up, bottom, top);
  const text = (x, y, anchor, content, more) => svg("text", { x, y, "text-anchor": anchor, ...more }, content);
  chart.setAttribute("viewBox", `0 0 ${width} ${height}`);
  chart.replaceChildren(
    ...up.map((value) => svg("line", { x1: left, x2: right, y1: y(value), y2: y(value), stroke: "var(--faint)" })),
    ...up.map((value) => text(left - 8, y(value) + 4, "end", number(value, 6))),
    ...across.map((value) => text(x(value), bottom + 17, "middle", number(value, 6), { class: "across" })),
    text((left + right) / 2, height - 4, "middle", acrossTitle),
    text(-(top + bottom) / 2, 11, "middle", upTitle, { transform: "rotate(-90)" }),
  );
  return { x, y };
}

function drawHistogram(chart, values) {
  const edges = ticks(values, Math.min(40, 6 + 2 * Math.sqrt(values.length))), step = edges[1] - edges[0];
  const counts = edges.slice(1).fill(0);
  for (const value of values) counts[Math.max(0, Math.min(counts.length - 1, Math.floor((value - edges[0]) / step)))]++;
  const title = data.gains ? "gain over learning from scratch" : "score";
  const { x, y } = axes(chart, find("#curves") ? 190 : 290, ticks(edges, 6), ticks([0, ...counts], 4, 1), title, "sources");
  chart.append(...counts.map((count, i) => svg("rect", {
    x: x(edges[i]), width: 0.94 * (x(edges[i + 1]) - x(edges[i])), y: y(count), height: y(0) - y(count),
    fill: data.gains && edges[i] < 0 ? "var(--hurts)" : "var(--helps)",
  }, svg("title", {}, `${count} from ${number(edges[i])} to ${number(edges[i + 1])}`))));
}

function drawCurves(chart, legend, curves) {
  // A point is [trained, mean, low, high].
  const lines = curves.map((curve) => {
    const flat = unpack(curve.points, Float32Array);
    return Array.from({ length: flat.length / 4 }, (_, i) => [...flat.subarray(4 * i, 4 * i + 4)]);
  });
  const all = lines.flat(), across = ticks(all.map((point) => point[0]), 6, 1);
  // Few repeats give very wide bands, which are cut off before they flatten the curves.
  const means = all.map((point) => point[1]), reach = (Math.max(...means) - Math.min(...means)) / 4 || Infinity;
  const up = ticks(all.flatMap(([, mid, low, high]) => [mid, Math.max(low, mid - reach), Math.min(high, mid + reach)]), 7);
  const within = (value) => Math.max(up[0], Math.min(up.at(-1), value));
  // With no training on the target a curve is one point, which is drawn as a short level line.
  const untrained = lines[0].length === 1;
  const title = untrained ? "before any training on the target" : `${curves[0].unit} on the target`;
  const { x, y } = axes(chart, 270, across, up, title, "mean return");
  if (untrained) chart.querySelectorAll(".across").forEach((mark) => mark.remove());
  lines.forEach((points, i) => {
    const colour = CURVE_COLOURS[i];
    if (untrained) points = [0.05, 0.2].map((at) => [at + 0.25 * i, ...points[0].slice(1)]);
    const trace = (column) => points.map((point) => `${x(point[0])},${y(within(point[column]))}`);
    if (Number.isFinite(points[0][2])) {
      chart.append(svg("polygon", { points: [...trace(2), ...trace(3).reverse()].join(" "), fill: colour, opacity: 0.11 }));
    }
    chart.append(svg("polyline", { points: trace(1).join(" "), fill: "none", stroke: colour, "stroke-width": 2, "stroke-linejoin": "round" }));
  });
  legend.replaceChildren(...curves.map((curve, i) => html("li", {}, html("i", { style: `background: ${CURVE_COLOURS[i]}` }), curve.label)));
}
