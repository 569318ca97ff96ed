// The view of one target: its ranked sources, its histogram and its curves.
const choice = find("#choice");

function showTarget(target) {
  if (!pairsOf[target].length) return;
  choice.value = target;
  const ranked = [...pairsOf[target]].sort((a, b) => benefits[b] - benefits[a]);
  const values = ranked.map((pair) => benefits[pair]);
  const helping = data.gains ? `, of which ${values.filter((value) => value > 0).length} beat learning from scratch` : "";
  find("#target-summary").textContent =
    `Measured sources: ${values.length}${helping}. The best has a benefit of ${number(values[0])}, ` +
    `the average ${number(averages[target])} and the worst ${number(values.at(-1))}.`;

  const origin = data.gains ? 0 : averages[target];
  const low = Math.min(origin, values.at(-1)), span = Math.max(origin, values[0]) - low || 1;
  const bar = (value) => html("span", {
    class: value < origin ? "bar hurts" : "bar",
    style: `left: ${(100 * (Math.min(value, origin) - low)) / span}%; width: ${(100 * Math.abs(value - origin)) / span}%`,
  });
  find("#ranking tbody").replaceChildren(...ranked.map((pair, i) => html("tr", {},
    html("td", { class: "n" }, values.indexOf(values[i]) + 1),
    html("td", { class: "name" }, data.names[sourceOf(pair)]),
    html("td", { class: "n" }, number(values[i])),
    errors ? html("td", { class: "n" }, number(errors[pair], 2)) : "",
    html("td", { class: "track" }, html("div", {}, bar(values[i]))),
  )));
  drawHistogram(find("#histogram"), values);
  if (data.curves[target]) drawCurves(find("#curves"), find("#legend"), data.curves[target]);
}

data.names.forEach((name, task) => pairsOf[task].length && choice.append(new Option(name, task)));
choice.addEventListener("change", () => showTarget(Number(choice.value)));
showTarget(data.target);
