// DOM, canvas and formatting helpers for all components. This file is part of the bundle; see bundle.js.

const VERDICT_KEYS = { f: "fraud", c: "cleared", u: "unsure" };

/** Per-tab state of components, such as a zoom, which must survive page changes. */
const viewState = new Map();

function getViewState(key, createValue) {
  if (!viewState.has(key)) viewState.set(key, createValue());
  return viewState.get(key);
}

function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

function formatNumber(value) {
  return value.toLocaleString("en", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

/** Return text such as "1 day" or "1,200 days". */
function formatCount(count, noun) {
  const number = formatNumber(count);
  return `${number} ${noun}${number === "1" ? "" : "s"}`;
}

/** Strings among `children` become text nodes, so users' text is never parsed as markup. */
function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

function createButton(label, title, onclick, className = "") {
  return createElement("button", { type: "button", class: `wg-button ${className}`, title, onclick }, label);
}

function createSwatch(color, label, shape = "") {
  const marker = createElement("i", { class: shape });
  marker.style.setProperty("--color", color);
  return createElement("span", { class: "wg-key" }, marker, label);
}

function createColorRamp(colors, lowLabel, highLabel) {
  const gradient = createElement("i", { class: "ramp" });
  gradient.style.background = `linear-gradient(90deg, ${colors.join()})`;
  return createElement("span", { class: "wg-key" }, lowLabel, gradient, highLabel);
}

/** Uses the nonzero winding rule, as the server does, so that a lasso may overlap its start. */
function isInsidePolygon(polygon, x, y) {
  let windingNumber = 0;
  polygon.forEach(([x1, y1], index) => {
    const [x2, y2] = polygon[(index + 1) % polygon.length];
    if (y1 <= y !== y2 <= y && x < x1 + ((y - y1) * (x2 - x1)) / (y2 - y1)) windingNumber += y2 > y1 ? 1 : -1;
  });
  return windingNumber !== 0;
}

function drawLasso(context, points, color, lineWidth) {
  context.beginPath();
  points.forEach(([x, y]) => context.lineTo(x, y));
  context.closePath();
  context.fillStyle = `${color}22`;
  context.strokeStyle = color;
  context.lineWidth = lineWidth;
  context.fill();
  context.stroke();
}

function getThemeColor(element, name) {
  return getComputedStyle(element).getPropertyValue(`--st-${name}`).trim();
}

/** Returns the key in lower case, or "" if a field or menu has the focus or a modifier is held. */
function getPressedKey(event) {
  const isInControl = event.target.closest(
    "textarea, select, input:not([type=checkbox]), [role=dialog], [role=slider], [role=grid], [data-testid=stPopoverBody]",
  );
  return isInControl || event.ctrlKey || event.metaKey || event.altKey ? "" : event.key.toLowerCase();
}
