// The transfer matrix. Where tasks outnumber the pixels, a square of neighbouring tasks shares one cell.
const MOST_CELLS = 260, NAMED_TASKS = 40, MOST_BANDS = 20, SIDE = 760;
const RAMP = [[125, 42, 6], [200, 85, 27], [240, 180, 138], [248, 246, 242], [156, 197, 227], [31, 111, 178], [11, 53, 96]];
const UNMEASURED = [180, 186, 193];
const order = find("#order"), colouring = find("#colour"), canvas = find("canvas");
let view;

// `share` runs from -1 to 1.
function colour(share) {
  const at = 3 * (Math.max(-1, Math.min(1, share)) + 1), stop = Math.min(5, Math.floor(at));
  return RAMP[stop].map((from, channel) => from + (at - stop) * (RAMP[stop + 1][channel] - from));
}

// One side of the matrix: its tasks in order, and the cell of each.
function side(taskOf, attribute) {
  const keys = attribute ? [attribute, ...data.attributes] : [], used = new Set();
  cells.forEach((_, pair) => used.add(taskOf(pair)));
  const tasks = [...used].sort((a, b) => keys.reduce((sign, key) => sign || key.codes[a] - key.codes[b], 0) || a - b);
  const block = Math.ceil(tasks.length / MOST_CELLS), cell = [];
  tasks.forEach((task, place) => (cell[task] = Math.floor(place / block)));
  return { tasks, block, cell, size: Math.ceil(tasks.length / block) };
}

// Task names where they fit, or else bands of the attribute, merged until each has room for its label.
function label(box, { tasks }, attribute, across) {
  const named = tasks.length <= NAMED_TASKS, bands = [];
  for (const task of named || attribute ? tasks : []) {
    const text = named ? data.names[task] : attribute.labels[attribute.codes[task]], last = bands.at(-1);
    if (!named && last && (last.to === text || last.count < tasks.length / MOST_BANDS)) {
      Object.assign(last, { to: text, count: last.count + 1 });
    } else {
      bands.push({ from: text, to: text, count: 1 });
    }
  }
  const texts = bands.map(({ from, to }) => (from === to ? from : `${from} … ${to}`));
  const level = across && bands.every(({ count }, i) => (Math.min(SIDE, 90 * tasks.length) * count) / tasks.length > 7 * texts[i].length);
  box.className = `${named ? "" : "bands"} ${level ? "level" : ""}`;
  box.replaceChildren(...bands.map(({ count }, i) => html("div", { style: `flex-grow: ${count}`, title: texts[i] }, html("span", {}, texts[i]))));
  return named || !attribute ? "" : `, by ${attribute.name}`;
}

function drawMatrix() {
  const attribute = data.attributes[order.value], limit = data.limits[colouring.value];
  const rows = side(sourceOf, attribute), columns = side(targetOf, attribute), size = rows.size * columns.size;
  const sums = new Float64Array(size), counts = new Uint32Array(size), best = new Uint32Array(size);
  const centred = colouring.value === "edge";
  cells.forEach((_, pair) => {
    const at = rows.cell[sourceOf(pair)] * columns.size + columns.cell[targetOf(pair)];
    sums[at] += centred ? benefits[pair] - averages[targetOf(pair)] || 0 : benefits[pair];
    if (!counts[at]++ || benefits[pair] > benefits[best[at]]) best[at] = pair;
  });
  const image = new ImageData(columns.size, rows.size);
  counts.forEach((count, at) => image.data.set([...(count ? colour(sums[at] / count / limit) : UNMEASURED), 255], 4 * at));
  Object.assign(canvas, { width: columns.size, height: rows.size }).getContext("2d").putImageData(image, 0, 0);
  view = { rows, columns, sums, counts, best };

  find("#grid").style = `--width: ${Math.min(SIDE, 90 * columns.size)}px; --height: ${Math.min(0.85 * SIDE, 60 * rows.size)}px`;
  find(".side").textContent = "Source" + label(find("#source-labels"), rows, attribute, false);
  find(".foot").textContent = "Target" + label(find("#target-labels"), columns, attribute, true);
  document.querySelectorAll("#scale span").forEach((end, i) => (end.textContent = signed(i ? limit : -limit, 2)));
  find("#pooling").textContent =
    rows.block * columns.block > 1 ? `A cell is the mean over ${rows.block} sources and ${columns.block} targets.` : "";
}

function cellAt(event) {
  const box = canvas.getBoundingClientRect(), { rows, columns } = view;
  const place = (share, size) => Math.max(0, Math.min(size - 1, Math.floor(share * size)));
  const row = place((event.clientY - box.top) / box.height, rows.size);
  const column = place((event.clientX - box.left) / box.width, columns.size);
  return { row, column, at: row * columns.size + column };
}

function describe({ row, column, at }) {
  const { rows, columns, sums, counts, best } = view, pair = best[at];
  const route = (source, target) => [`from ${data.names[source]}`, `to ${data.names[target]}`];
  if (!counts[at]) return ["Not measured", ...(rows.block * columns.block > 1 ? [] : route(rows.tasks[row], columns.tasks[column]))];
  const error = errors && Number.isFinite(errors[pair]) ? ` ± ${number(errors[pair], 2)}` : "";
  const lines = [number(benefits[pair]) + error, ...route(sourceOf(pair), targetOf(pair))];
  if (counts[at] > 1) return [`${signed(sums[at] / counts[at])}, the mean of ${counts[at]} pairs`, `The best is ${lines[0]}`, ...lines.slice(1)];
  return colouring.value === "edge" ? [...lines, `${signed(sums[at])} against the target's average source`] : lines;
}

function hover(event) {
  const tip = find("#tip"), cursor = find("#cursor"), cell = cellAt(event);
  const width = 100 / view.columns.size, height = 100 / view.rows.size;
  tip.hidden = cursor.hidden = event.type === "mouseleave";
  cursor.style = `left: ${cell.column * width}%; top: ${cell.row * height}%; width: ${width}%; height: ${height}%`;
  tip.replaceChildren(...describe(cell).map((line) => html("div", {}, line)));
  const left = Math.max(0, Math.min(event.clientX + 16, innerWidth - tip.offsetWidth - 24));
  tip.style = `left: ${left}px; top: ${event.clientY + (event.clientY > innerHeight / 2 ? -tip.offsetHeight - 16 : 16)}px`;
}

order.append(...data.attributes.map(({ name }, i) => new Option(name, i)), new Option("the table's own order", -1));
find("#scale i").style.background = `linear-gradient(to right, ${RAMP.map((stop) => `rgb(${stop})`)})`;
for (const menu of [order, colouring]) menu.addEventListener("change", drawMatrix);
for (const type of ["mousemove", "mouseleave"]) canvas.addEventListener(type, hover);
canvas.addEventListener("click", (event) => {
  const { column, at } = cellAt(event);
  showTarget(view.counts[at] ? targetOf(view.best[at]) : view.columns.tasks[column * view.columns.block]);
  find("#target").scrollIntoView({ behavior: "smooth" });
});
drawMatrix();
