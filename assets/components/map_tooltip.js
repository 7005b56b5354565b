// Finds and describes the map's point under the pointer. This file is part of the bundle; see bundle.js.

const HOVER_RADIUS_PIXELS = 10;
const SECONDS_PER_DAY = 86400;

/** Return the index of the nearest point within the hover radius, or -1. */
function findNearestPoint(camera, data, screenX, screenY) {
  const { x, y } = data;
  const [mapX, mapY] = camera.toMap(screenX, screenY);
  const [scaleX, scaleY] = camera.scale;
  let nearestIndex = -1;
  let minSquaredDistance = HOVER_RADIUS_PIXELS ** 2;
  for (let index = 0; index < x.length; index++) {
    const squaredDistance = ((x[index] - mapX) * scaleX) ** 2 + ((y[index] - mapY) * scaleY) ** 2;
    if (squaredDistance < minSquaredDistance) {
      nearestIndex = index;
      minSquaredDistance = squaredDistance;
    }
  }
  return nearestIndex;
}

function formatHoverValue(value, unit) {
  if (unit === "share") return `${Math.round(100 * value)}%`;
  if (unit === "date") return new Date(1000 * value).toISOString().slice(0, 10);
  if (unit === "days") return formatCount(value / SECONDS_PER_DAY, "day");
  return formatNumber(value);
}

function describePoint({ hoverValues, hoverTitle, hoverUnit, colorIndices, legendEntries }, index) {
  if (hoverValues && !Number.isNaN(hoverValues[index])) return `${hoverTitle}: ${formatHoverValue(hoverValues[index], hoverUnit)}`;
  return legendEntries.find(([colorIndex]) => colorIndex === colorIndices[index])?.[1] ?? "";
}

/** Show `tooltip` for the point at (`screenX`, `screenY`), or hide it if there is none. */
function updateMapTooltip(tooltip, camera, data, screenX, screenY) {
  const index = findNearestPoint(camera, data, screenX, screenY);
  tooltip.hidden = index < 0;
  if (index < 0) return;
  tooltip.replaceChildren(
    createElement("b", {}, data.accountIds?.[index] ?? "Click to see which account"),
    createElement("span", {}, describePoint(data, index)),
  );
  const horizontal = screenX > camera.width - 240 ? `right: ${camera.width - screenX + 12}px` : `left: ${screenX + 12}px`;
  tooltip.style.cssText = `top: ${Math.min(screenY + 12, camera.height - 56)}px; ${horizontal}`;
}
