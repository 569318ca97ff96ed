// The data, and small helpers. Users' text only ever enters the page as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);

function unpack(text, Type) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Type(bytes.buffer);
}

const cells = unpack(data.cells, Uint32Array);
const benefits = unpack(data.benefits, Float32Array);
const errors = data.errors && unpack(data.errors, Float32Array);
const sourceOf = (pair) => cells[pair] % data.names.length;
const targetOf = (pair) => Math.floor(cells[pair] / data.names.length);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

// For each task, its pairs as a target, without self-transfer.
const pairsOf = data.names.map(() => []);
cells.forEach((_, pair) => sourceOf(pair) !== targetOf(pair) && pairsOf[targetOf(pair)].push(pair));
const averages = pairsOf.map((pairs) => mean(pairs.map((pair) => benefits[pair])));

function number(value, digits = 4) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  const text = size && (size < 1e-5 || size >= 1e12) ? value.toExponential(digits - 1)
    : (value + 0).toLocaleString("en-US", size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits });
  return text.replace("-", "−");
}

const signed = (value, digits) => (value > 0 ? "+" : "") + number(value, digits);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(find("svg").namespaceURI, tag), attributes, children);
