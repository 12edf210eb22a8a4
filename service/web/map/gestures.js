// Turns mouse, touch and keys into moves of a map. Positions are CSS pixels in the element.

export const ZOOM_STEP = 1.5;
const MAIN_BUTTON = 1;

/**
 * One pointer makes a stroke: `press(at)`, `drag(dx, dy, at)` and `release(isComplete)`. Two
 * fingers, another button or Shift always `pan`. `point(at)` is told where the user points.
 */
export function listenForPointers(element, { press, drag, release, pan, zoom, fit, point }) {
  const pressed = new Map();
  const at = (event) => [event.offsetX, event.offsetY];

  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, at(event));
    point(at(event));
    if (pressed.size === 1) press(at(event));
    else release(false);
  };
  element.onpointerup = element.onpointercancel = (event) => {
    pressed.delete(event.pointerId);
    release(event.type === "pointerup");
  };
  element.onpointerleave = (event) => event.pointerType === "mouse" && point(null);
  element.onblur = () => point(null);
  element.ondblclick = fit;
  element.oncontextmenu = (event) => event.preventDefault();

  element.onpointermove = (event) => {
    const [before, now] = [pressed.get(event.pointerId), at(event)];
    if (!before) return point(now);
    pressed.set(event.pointerId, now);
    const [dx, dy] = [now[0] - before[0], now[1] - before[1]];
    const other = [...pressed.values()].find((each) => each !== now);
    if (other) {
      const span = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
      pan(dx / 2, dy / 2);
      zoom(span(now) / span(before), [(now[0] + other[0]) / 2, (now[1] + other[1]) / 2]);
    } else if (event.shiftKey || event.buttons !== MAIN_BUTTON) {
      pan(dx, dy);
    } else {
      drag(dx, dy, now);
    }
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

/** `nudge` gets the direction in which the points should move, and whether Shift is held. */
export function listenForKeys(element, { nudge, zoom, fit, step, clear }) {
  const keys = {
    arrowleft: (isShifted) => nudge(1, 0, isShifted),
    arrowright: (isShifted) => nudge(-1, 0, isShifted),
    arrowup: (isShifted) => nudge(0, 1, isShifted),
    arrowdown: (isShifted) => nudge(0, -1, isShifted),
    "+": () => zoom(ZOOM_STEP),
    "=": () => zoom(ZOOM_STEP),
    "-": () => zoom(1 / ZOOM_STEP),
    0: fit,
    n: () => step(1),
    p: () => step(-1),
    escape: clear,
  };
  element.onkeydown = (event) => {
    const act = keys[event.key.toLowerCase()];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act(event.shiftKey);
  };
}
