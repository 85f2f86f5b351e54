// The explorer's front end. It draws the model's state as SVG, and sends back what the user asks for.
// Text from files enters the page only through text nodes.

const PEN = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#8c564b"];
const PROTOCOL = "Overall accuracy from the spectra alone, with 15 training pixels a class: the mean of 10 draws.";
const CHOSEN = "#d55e00";
const [WIDTH, LEFT, RIGHT] = [720, 118, 640];
const ROW = 22;
const CLOSEST = 8; // pixels across, when zoomed in fully

function fill(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}
const html = (tag, ...rest) => fill(document.createElement(tag), ...rest);
const svg = (tag, ...rest) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);
const text = (x, y, anchor, words, more = {}) => svg("text", { x, y, "text-anchor": anchor, ...more }, words);
const upright = (x, y1, y2, more) => svg("line", { x1: x, x2: x, y1, y2, ...more });
const button = (words, onclick) => html("button", { type: "button", onclick }, words);
const bar = (...children) => html("div", { class: "bar" }, ...children);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);
const short = (value) => String(Number(value.toPrecision(6)));
const pointer = (node, event) =>
  new DOMPoint(event.clientX, event.clientY).matrixTransform(node.getScreenCTM().inverse());

function ticks(low, high, count) {
  const rough = (high - low || 1) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

// The axis that the spectra and the selections share.
function bandAxis(scene) {
  const { numbers } = scene;
  const places = scene.wavelengths ?? numbers;
  const [low, high] = [Math.min(...places), Math.max(...places)];
  const toX = scale(low, high, LEFT + 6, RIGHT - 6);
  const index = new Map(numbers.map((number, i) => [number, i]));
  const x = (number) => toX(places[index.get(number)]);
  const steps = places.slice(1).map((place, i) => Math.abs(place - places[i])).sort((a, b) => a - b);
  const step = steps[steps.length >> 1] ?? 1;
  return {
    low, high, toX, x, index,
    width: toX(low + step) - toX(low),
    name: (number) => `Band ${number}` + (scene.wavelengths ? `, ${Math.round(places[index.get(number)])} nm` : ""),
    nearest: (at, among = numbers) => among.reduce((a, b) => (Math.abs(x(b) - at) < Math.abs(x(a) - at) ? b : a)),
    // Runs of neighbouring bands that have a value, so that no line crosses a gap or doubles back.
    runs(values) {
      const runs = [];
      values.forEach((value, i) => {
        if (value === null) return;
        const gap = places[i] - places[i - 1];
        const joined = i && values[i - 1] !== null && numbers[i] === numbers[i - 1] + 1 && Math.abs(gap) < 4 * step;
        if (joined && gap * (places.at(-1) - places[0]) > 0) runs.at(-1).push(i);
        else runs.push([i]);
      });
      return runs;
    },
    points: (run, values, y) => run.map((i) => `${toX(places[i])},${y(values[i])}`).join(" "),
  };
}

function picturePanel({ model, watch, ask, axis }) {
  const view = svg("svg", { class: "picture", role: "img", "aria-label": "The scene" });
  const [image, overlay, marks] = [svg("image"), svg("image", { class: "overlay" }), svg("g")];
  const box = svg("rect", { class: "box" });
  view.append(image, overlay, marks, box);
  const caption = html("span", { class: "caption" });
  const colour = button("Colour", () => ask("show_band", 0));
  const whole = button("Whole scene", () => ask("zoom", 0, 0, ...model.get("_facts").shape));
  const opacity = html("input", { type: "range", min: 0, max: 1, step: 0.05 });
  opacity.value = 0.6;
  (opacity.oninput = () => overlay.setAttribute("opacity", opacity.value))();
  const fader = html("label", { class: "bar" }, "Map opacity", opacity);
  const k = html("input", { type: "number", min: 2, value: 8, "aria-label": "Clusters" });

  let start = null;
  view.onpointerdown = (event) => {
    if (event.button) return;
    start = { at: pointer(view, event), x: event.clientX, y: event.clientY };
    view.setPointerCapture(event.pointerId);
  };
  const dragged = (event) => {
    const [a, b] = [start.at, pointer(view, event)];
    return { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y) };
  };
  view.onpointermove = (event) => start && fill(box, dragged(event));
  view.onpointerup = (event) => {
    if (!start) return;
    const { x, y, width, height } = dragged(event);
    if (Math.hypot(event.clientX - start.x, event.clientY - start.y) < 6) {
      ask("show_pixel", Math.floor(start.at.y), Math.floor(start.at.x));
    } else {
      const side = Math.ceil(Math.max(height, width, CLOSEST));
      ask("zoom", Math.round(y + (height - side) / 2), Math.round(x + (width - side) / 2), side, side);
    }
    start = null;
    fill(box, { width: 0, height: 0 });
  };

  watch(["_picture", "_overlay", "_pixels"], () => {
    const { window: [y, x, height, width], url, band, caption: words } = model.get("_picture");
    const place = { x, y, width, height, preserveAspectRatio: "none" };
    view.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
    fill(image, { ...place, href: url });
    fill(overlay, { ...place, href: model.get("_overlay") });
    overlay.style.display = fader.style.display = model.get("_overlay") ? "" : "none";
    caption.textContent = band ? axis.name(band) : words;
    colour.disabled = !band;
    whole.disabled = String([height, width]) === String(model.get("_facts").shape);
    const r = Math.max(height, width) / 55;
    const seen = ({ row, column }) => row >= y && row < y + height && column >= x && column < x + width;
    marks.replaceChildren(...model.get("_pixels").filter(seen).map(({ row, column, pen }) =>
      svg("circle", { cx: column + 0.5, cy: row + 0.5, r, fill: PEN[pen], class: "mark" })));
  });
  return [
    bar(caption),
    view,
    bar(colour, whole, "Drag to zoom"),
    bar(button("Cluster your bands", () => k.reportValidity() && ask("cluster", Number(k.value))), "into", k),
    fader,
  ];
}

function correlationPanel({ model, watch, ask, axis }) {
  const { url, numbers, percent } = model.get("_facts").correlation;
  const size = numbers.length;
  const marks = svg("g", { stroke: CHOSEN, "stroke-width": 1.5 });
  const view = svg("svg", { class: "correlation", viewBox: `0 0 ${size} ${size * 1.05}`, role: "img" },
    svg("image", { href: url, width: size, height: size }), marks);
  const legend = "Correlation: blue −1, red +1";
  const caption = html("span", { class: "caption" }, legend);
  const bandAt = (at) => numbers[clamp(Math.floor(at), 0, size - 1)];
  const values = Int8Array.from(atob(percent), (letter) => letter.charCodeAt(0));
  view.onpointermove = (event) => {
    const { x, y } = pointer(view, event);
    const r = values[numbers.indexOf(bandAt(y)) * size + numbers.indexOf(bandAt(x))] / 100;
    caption.textContent = `Bands ${bandAt(x)}, ${bandAt(y)}: r = ${r.toFixed(2)}`;
  };
  view.onpointerleave = () => (caption.textContent = legend);
  view.onclick = (event) => ask("show_band", bandAt(pointer(view, event).x));
  watch(["bands"], () => marks.replaceChildren(...model.get("bands").map((band) =>
    upright(numbers.indexOf(axis.nearest(axis.x(band), numbers)) + 0.5, size * 1.01, size * 1.05))));
  return [bar(caption), view];
}

function drawSpectra(scene, pixels, axis, top, bottom) {
  const all = [scene.low, scene.high, ...pixels.map((pixel) => pixel.values)].flat().filter((value) => value !== null);
  const [low, high] = [all.reduce((a, b) => Math.min(a, b)), all.reduce((a, b) => Math.max(a, b))];
  const y = scale(low, high, bottom - 4, top + 4);
  const curve = (values, more) => axis.runs(values).map((run) =>
    svg("polyline", { points: axis.points(run.length > 1 ? run : [...run, ...run], values, y), ...more }));
  return [
    ...ticks(low, high, 5).flatMap((value) => [
      svg("line", { x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value), class: "grid" }),
      text(LEFT - 6, y(value) + 4, "end", short(value)),
    ]),
    ...axis.runs(scene.mean).map((run) => svg("polygon", {
      points: `${axis.points(run, scene.low, y)} ${axis.points([...run].reverse(), scene.high, y)}`, class: "spread",
    })),
    ...curve(scene.mean, { class: "mean" }),
    ...pixels.flatMap((pixel) => curve(pixel.values, { class: "spectrum", stroke: PEN[pixel.pen] })),
  ];
}

// A bar for each band, of a height from 0 to 1.
function drawStrip(name, range, entries, axis, top, bottom) {
  const y = scale(0, 1, bottom, top + 2);
  return svg("g", { class: name.toLowerCase(), "stroke-width": clamp(axis.width, 1.5, 6) },
    text(LEFT - 6, bottom - 10, "end", name, { stroke: "none" }),
    text(RIGHT + 6, bottom - 10, "start", entries.length ? range : "none", { stroke: "none" }),
    ...entries.map(([band, value]) => upright(axis.x(band), y(clamp(value, 0, 1)), bottom)));
}

function drawRow({ name, bands, accuracy }, axis, top, onclick) {
  const hint = onclick ? "Click the name to edit from these." : "Click to add or drop a band.";
  return svg("g", { class: onclick ? "row" : "row yours" },
    svg("rect", { x: LEFT, width: RIGHT - LEFT, y: top + 1, height: ROW - 2 }),
    text(LEFT - 6, top + 15, "end", name.length > 16 ? `${name.slice(0, 15)}…` : name, { onclick, class: "name" }),
    svg("title", {}, `${name}: ${bands.join(", ")}. ${hint}`),
    ...bands.map((band) => upright(axis.x(band), top + 3, top + ROW - 3)),
    text(RIGHT + 6, top + 15, "start", accuracy ?? "", { class: "accuracy" }));
}

function bandsPanel({ model, watch, ask, axis }) {
  const scene = model.get("_facts");
  const [SPECTRA, NOISE, VOTES, ROWS] = [240, 272, 304, 344];
  const [drawing, cursor] = [svg("g"), upright(0, 0, VOTES, { class: "cursor", visibility: "hidden" })];
  const view = svg("svg", { class: "bands", tabindex: 0, "aria-label": "Spectra and selections" }, drawing, cursor);
  const hint = "Mean ± deviation. Click a band to see it, the orange row to edit.";
  const caption = html("span", { class: "caption" }, hint);
  const shown = () => model.get("_picture").band;
  const toggle = button("", () => ask("toggle", shown()));
  const clear = button("Clear spectra", () => ask("clear_pixels"));
  const legend = html("div", { class: "legend" });
  const method = html("select", { "aria-label": "Method" }, ...scene.methods.map((name) => html("option", {}, name)));
  const count = html("input", { type: "number", min: 1, value: model.get("bands").length, "aria-label": "Bands" });
  const select = () => count.reportValidity() && ask("select", Number(count.value), method.value);
  if (scene.methods.includes(scene.method)) method.value = scene.method;

  // Bands lie a pixel or two apart, so the pointer snaps to a chosen one that is close.
  function bandAt({ x }) {
    const chosen = axis.nearest(x, model.get("bands"));
    return Math.abs(axis.x(chosen) - x) < 2.5 ? chosen : axis.nearest(x);
  }
  const inside = ({ x }) => x >= LEFT && x <= RIGHT;
  view.onpointerleave = () => {
    caption.textContent = hint;
    cursor.setAttribute("visibility", "hidden");
  };
  view.onpointermove = (event) => {
    const at = pointer(view, event);
    if (!inside(at)) return view.onpointerleave();
    const band = bandAt(at);
    const [why, noise, vote] = [scene.left_out[band], scene.noise[axis.index.get(band)], model.get("_votes")[band]];
    const facts = why ? [`left out: ${why}`] : [`noise ${Number(noise.toPrecision(2))}% of its deviation`];
    if (vote) facts.push(`${Math.round(100 * vote)}% of the votes`);
    caption.textContent = [axis.name(band), ...facts].join(", ");
    fill(cursor, { x1: axis.x(band), x2: axis.x(band), y2: ROWS + ROW, visibility: "visible" });
  };
  view.onclick = (event) => {
    const at = pointer(view, event);
    if (inside(at)) ask(at.y >= ROWS && at.y < ROWS + ROW ? "toggle" : "show_band", bandAt(at));
  };
  view.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    event.stopPropagation();
    ask("show_band", scene.numbers[clamp((axis.index.get(shown()) ?? -1) + step, 0, scene.numbers.length - 1)]);
  };

  watch(["bands", "_picture", "_pixels", "_rows", "_votes", "_accuracy"], () => {
    const [bands, pixels, accuracy] = ["bands", "_pixels", "_accuracy"].map((name) => model.get(name));
    const rows = [{ name: `your ${bands.length} bands`, bands }, ...model.get("_rows")];
    const scored = (row) => ({ ...row, accuracy: scene.labelled ? accuracy[row.bands] ?? "…" : "" });
    const noise = scene.numbers.map((band, i) => [band, Math.log10(10 * scene.noise[i]) / 3]);
    const votes = Object.entries(model.get("_votes")).map(([band, share]) => [Number(band), share]);
    view.setAttribute("viewBox", `0 0 ${WIDTH} ${ROWS + rows.length * ROW + 2}`);
    drawing.replaceChildren(
      svg("g", { class: "left-out", "stroke-width": axis.width },
        ...Object.keys(scene.left_out).map((band) => upright(axis.x(Number(band)), 0, VOTES))),
      ...bands.map((band) => upright(axis.x(band), 0, SPECTRA, { class: "chosen" })),
      ...drawSpectra(scene, pixels, axis, 0, SPECTRA),
      drawStrip("Noise", "0.1–100%", noise, axis, SPECTRA + 2, NOISE),
      drawStrip("Votes", "0–100%", votes, axis, NOISE + 2, VOTES),
      svg("path", { d: `M${LEFT} 0V${VOTES}H${RIGHT}M${LEFT} ${SPECTRA}H${RIGHT}M${LEFT} ${NOISE}H${RIGHT}` }),
      ...ticks(axis.low, axis.high, 9).flatMap((value) => [
        upright(axis.toX(value), VOTES, VOTES + 4, { stroke: "currentColor" }),
        text(axis.toX(value), VOTES + 17, "middle", short(value)),
      ]),
      text((LEFT + RIGHT) / 2, VOTES + 33, "middle", scene.wavelengths ? "Wavelength (nm)" : "Band"),
      scene.labelled ? fill(text(RIGHT + 6, ROWS - 6, "start", "Accuracy"), {}, svg("title", {}, PROTOCOL)) : "",
      shown() ? upright(axis.x(shown()), 0, VOTES, { class: "shown" }) : "",
      ...rows.map((row, i) => drawRow(scored(row), axis, ROWS + i * ROW, i ? () => ask("edit_from", row.name) : null)),
    );
    toggle.textContent = shown() ? `${bands.includes(shown()) ? "Drop" : "Add"} band ${shown()}` : "Add band";
    toggle.disabled = !shown();
    clear.disabled = !pixels.length;
    legend.replaceChildren(...pixels.map(({ pen, name }) =>
      html("div", {}, html("i", { style: `background: ${PEN[pen]}` }), name)));
  });
  const controls = [bar(method, count, button("Select bands", select)), bar(toggle, clear), legend];
  return { plot: [bar(caption), view], controls };
}

function render({ model, el }) {
  const listeners = [];
  function watch(names, draw) {
    for (const name of names) {
      model.on(`change:${name}`, draw);
      listeners.push([`change:${name}`, draw]);
    }
    draw();
  }
  const ask = (action, ...values) => model.send({ action, values });
  const context = { model, watch, ask, axis: bandAxis(model.get("_facts")) };
  const status = html("div", { class: "status", role: "status" });
  watch(["_problem", "_working"], () => (status.textContent = model.get("_problem") || model.get("_working")));
  const { plot, controls } = bandsPanel(context);
  el.append(html("div", { class: "hsiclust-explorer", "data-lm-suppress-shortcuts": "true" },
    html("div", { class: "left" }, ...picturePanel(context)),
    html("div", { class: "right" }, ...plot, html("div", { class: "below" },
      html("div", {}, ...controls, status),
      html("div", {}, ...correlationPanel(context))))));
  return () => listeners.forEach(([event, draw]) => model.off(event, draw));
}

export default { render };
