// Turns mouse, touch and keys into moves of a map. Positions are CSS pixels in the element.

export const ZOOM_STEP = 1.5;

export function listenForPointers(element, { drag, zoom, fit, point }) {
  const pressed = new Map();
  const at = (event) => [event.offsetX, event.offsetY];

  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, at(event));
    point(at(event));
  };
  element.onpointerup = element.onpointercancel = (event) => pressed.delete(event.pointerId);
  element.onpointerleave = (event) => event.pointerType === "mouse" && point(null);
  element.onblur = () => point(null);
  element.ondblclick = fit;

  element.onpointermove = (event) => {
    const [before, now] = [pressed.get(event.pointerId), at(event)];
    if (!before) return point(now);
    pressed.set(event.pointerId, now);
    const other = [...pressed.values()].find((each) => each !== now);
    const span = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
    if (other) zoom(span(now) / span(before), other);
    else drag(now[0] - before[0], now[1] - before[1]);
  };

  element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // Browsers report a pinch on a trackpad as a slight wheel with Control held.
      zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), at(event));
    },
    { passive: false },
  );
}

/** `nudge` gets the direction in which the points should move. */
export function listenForKeys(element, { nudge, zoom, fit, step }) {
  const keys = {
    ArrowLeft: () => nudge(1, 0),
    ArrowRight: () => nudge(-1, 0),
    ArrowUp: () => nudge(0, 1),
    ArrowDown: () => nudge(0, -1),
    "+": () => zoom(ZOOM_STEP),
    "=": () => zoom(ZOOM_STEP),
    "-": () => zoom(1 / ZOOM_STEP),
    0: fit,
    n: () => step(1),
    p: () => step(-1),
  };
  element.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
}
