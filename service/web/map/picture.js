// The map as it is seen, with its legend, as a PNG.

import { h, themeValue } from "../ui/dom.js";
import { count, number, shortened } from "../ui/format.js";
import { singledOut } from "./legend.js";

const LINE = 20;
const MARGIN = 16;
const MARK = 18;
const LONGEST_NAME = 48;
const RAMP_LINES = 6;

export function pictureOf(map, coloring) {
  const { clientWidth: width, clientHeight: height } = map;
  const lines = legendLines(coloring, Math.floor((height - 2 * MARGIN) / LINE));
  const canvas = h("canvas");
  const context = canvas.getContext("2d");
  const font = (context.font = `12px ${getComputedStyle(map).fontFamily}`);
  const widths = lines.map(({ text }) => context.measureText(text).width + MARK + 2 * MARGIN);
  const ratio = map.width / width;
  Object.assign(canvas, { width: (width + Math.max(0, ...widths)) * ratio, height: map.height });
  Object.assign(context, { font, textBaseline: "middle", fillStyle: themeValue("--surface") });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(map, 0, 0);
  context.setTransform(ratio, 0, 0, ratio, ratio * (width + MARGIN), ratio * (MARGIN + LINE / 2));
  lines.forEach(({ text, color }, at) => {
    context.fillStyle = themeValue("--ink");
    context.fillText(text, at === 0 ? 0 : MARK, at * LINE);
    if (!color) return;
    context.fillStyle = color;
    context.beginPath();
    context.arc(5, at * LINE, 5, 0, 2 * Math.PI);
    context.fill();
  });
  if (coloring.ramp) paintRamp(context, coloring.ramp);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/png"));
}

/** A heading, and then as many classes as there is `room` for, or the levels of a scale. */
function legendLines(coloring, room) {
  const { name, classes, palette, range, absence } = coloring;
  const heading = { text: shortened(name, LONGEST_NAME) };
  if (range) {
    const level = (at) => range[1] - ((range[1] - range[0]) * at) / (RAMP_LINES - 1);
    return [
      heading,
      ...Array.from({ length: RAMP_LINES }, (_, at) => ({ text: number(level(at)) })),
    ];
  }
  if (!classes) return [];
  const only = singledOut(coloring);
  const lines = classes
    .filter(({ code }) => only === null || code === only)
    .map(({ code, name: text }) => ({
      text: shortened(String(text ?? `(${absence})`), LONGEST_NAME),
      color: palette[code],
    }));
  const more = lines.length - (room - 2);
  if (more > 1) lines.splice(room - 2, more, { text: `and ${count(more)} more` });
  return [heading, ...lines];
}

function paintRamp(context, ramp) {
  const gradient = context.createLinearGradient(0, RAMP_LINES * LINE, 0, LINE);
  ramp.forEach((color, at) => gradient.addColorStop(at / (ramp.length - 1), color));
  context.fillStyle = gradient;
  context.fillRect(0, LINE, 10, (RAMP_LINES - 1) * LINE);
}
