// The 3-D map, by Plotly, which is loaded only when first needed. Plotly reads HTML in its labels,
// so it is given numbers and our own axis names, and never a user's text.

import { h, themeValue } from "./dom.js";
import { listenForKeys } from "./gestures.js";

const HOME = { eye: { x: 1.6, y: -1.7, z: 0.9 }, center: { x: 0, y: 0, z: -0.15 }, up: { x: 0, y: 0, z: 1 } };
const KEY_TURN = Math.PI / 16;
let loading = null;

function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    function onerror() {
      loading = null;
      reject(new Error("The 3-D view could not be loaded. Check that the service is running."));
    }
    const onload = () => resolve(window.Plotly);
    document.head.append(h("script", { src: "/assets/plotly.min.js", onload, onerror }));
  });
  return loading;
}

export function space(describe, signal) {
  const element = h("div.space", {
    tabIndex: 0,
    role: "application",
    "aria-label": "Map of the rows in 3-D. Arrows turn it, + and − zoom, 0 fits.",
  });
  let [Plotly, camera, pointer] = [null, HOME, [0, 0]];

  async function draw(axes, coloring, singledOut) {
    const isFirst = !Plotly;
    Plotly = await loadPlotly();
    if (signal.aborted) return;
    const [xaxis, yaxis, zaxis] = axes.map(axisLayout);
    await Plotly.react(element, traces(axes, coloring, singledOut), {
      scene: { xaxis, yaxis, zaxis, aspectmode: "data", camera: structuredClone(camera) },
      margin: { l: 0, r: 0, t: 0, b: 0 },
      paper_bgcolor: themeValue("--surface"),
      font: { family: getComputedStyle(element).fontFamily, size: 11, color: themeValue("--muted") },
      showlegend: false,
    }, { displayModeBar: false, responsive: true });
    if (!isFirst) return;
    element.on("plotly_hover", ({ points }) => describe(points[0].customdata, ...pointer));
    element.on("plotly_unhover", () => describe(null));
    element.on("plotly_relayout", (change) => (camera = change["scene.camera"] ?? camera));
    signal.addEventListener("abort", () => Plotly.purge(element));
  }

  const look = (from) => Plotly?.relayout(element, { "scene.camera": structuredClone(from) });
  const fit = () => look(HOME);

  function orbit(turn, rise, nearer = 1) {
    const { x, y, z } = camera.eye;
    const distance = Math.hypot(x, y, z) / nearer;
    const around = Math.atan2(y, x) + turn;
    const above = Math.max(-1.5, Math.min(1.5, Math.atan2(z, Math.hypot(x, y)) + rise));
    const level = distance * Math.cos(above);
    const eye = { x: level * Math.cos(around), y: level * Math.sin(around), z: distance * Math.sin(above) };
    look({ ...camera, eye });
  }
  const zoom = (factor) => orbit(0, 0, factor);

  element.onpointermove = (event) => (pointer = [event.offsetX, event.offsetY]);
  element.onpointerleave = () => describe(null);
  listenForKeys(element, { zoom, fit, nudge: (dx, dy) => orbit(dx * KEY_TURN, dy * KEY_TURN) });
  return { element, draw, zoom, fit };
}

const axisLayout = ({ name }) =>
  ({ title: { text: name }, gridcolor: themeValue("--line"), zeroline: false, showspikes: false });

function traces(axes, { codes, palette }, singledOut) {
  const size = Math.max(1.5, Math.min(5, 24 / codes.length ** 0.27));
  const all = [...codes.keys()];
  function trace(points, opacity, hoverinfo) {
    const [x, y, z] = axes.map(({ values }) => points.map((point) => values[point]));
    const marker = { size, opacity, color: points.map((point) => palette[codes[point]]) };
    return { type: "scatter3d", mode: "markers", x, y, z, customdata: points, marker, hoverinfo };
  }
  if (singledOut === null) return [trace(all, 1, "none")];
  return [
    trace(all.filter((point) => codes[point] !== singledOut), 0.08, "skip"),
    trace(all.filter((point) => codes[point] === singledOut), 1, "none"),
  ];
}
