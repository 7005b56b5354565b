// Draws the map's points and its selection on canvases. This file is part of the bundle; see bundle.js.

const MAX_HALO_COUNT = 600;

function parseHexColor(color) {
  return [1, 3, 5].map((offset) => parseInt(color.slice(offset, offset + 2), 16));
}

/** Return a flat list of (pixel offset, coverage) pairs for an antialiased disc. */
function createDiscKernel(radius, rowLength) {
  const kernel = [];
  for (let dy = -Math.ceil(radius); dy <= radius + 1; dy++) {
    for (let dx = -Math.ceil(radius); dx <= radius + 1; dx++) {
      const coverage = Math.min(1, radius + 0.5 - Math.hypot(dx, dy));
      if (coverage > 0.15) kernel.push(dy * rowLength + dx, coverage);
    }
  }
  return kernel;
}

/** Return each pixel's point density and highest color index, so flagged accounts stay on top. */
function rasterizePoints({ width, height }, camera, data) {
  const { x, y, colorIndices, pointCounts } = data;
  const sparsity = (6000 * (pointCounts ? 1 : camera.view.zoom)) / x.length;
  const radius = devicePixelRatio * clamp(2.45 * sparsity ** 0.3, 0.6, 5);
  const kernel = createDiscKernel(radius, width);
  const border = Math.ceil(radius) + 1;
  const [originX, originY] = camera.toScreen(0, 0).map((value) => value * devicePixelRatio);
  const [scaleX, scaleY] = camera.scale.map((value) => value * devicePixelRatio);
  const densities = new Float32Array(width * height);
  const topColorIndices = new Uint8Array(width * height);
  for (let index = 0; index < x.length; index++) {
    const column = Math.round(originX + x[index] * scaleX);
    const row = Math.round(originY - y[index] * scaleY);
    if (column < border || row < border || column >= width - border || row >= height - border) continue;
    const colorIndex = colorIndices[index];
    const weight = pointCounts ? pointCounts[index] : 1;
    for (let offset = 0; offset < kernel.length; offset += 2) {
      const pixel = row * width + column + kernel[offset];
      densities[pixel] += kernel[offset + 1] * weight;
      if (colorIndex > topColorIndices[pixel]) topColorIndices[pixel] = colorIndex;
    }
  }
  return { densities, topColorIndices };
}

/** Opacity grows with a pixel's color index and density. */
function drawMapPoints(canvas, camera, data) {
  const { densities, topColorIndices } = rasterizePoints(canvas, camera, data);
  const colors = data.colors.map(parseHexColor);
  const image = new ImageData(canvas.width, canvas.height);
  for (let pixel = 0; pixel < densities.length; pixel++) {
    const density = densities[pixel];
    if (!density) continue;
    const baseOpacity = 0.45 + (0.5 * topColorIndices[pixel]) / colors.length;
    const opacity = Math.min(1, density) * baseOpacity + 0.14 * Math.log(Math.max(1, density));
    image.data.set(colors[topColorIndices[pixel]], 4 * pixel);
    image.data[4 * pixel + 3] = 255 * Math.min(1, opacity);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** Draw the selection and any `lassoPoints`. A selection small enough to be overlooked gets halos. */
function drawMapOverlay(canvas, camera, data, lassoPoints) {
  const context = canvas.getContext("2d");
  const { selectedX, selectedY, accentColor } = data;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, camera.width, camera.height);
  context.fillStyle = "#00000001";
  context.fillRect(0, 0, 1, 1); // Chromium may keep showing a canvas that was only cleared
  Object.assign(context, { strokeStyle: accentColor, fillStyle: accentColor, lineWidth: 1.25 });
  const [originX, originY] = camera.toScreen(0, 0);
  const [scaleX, scaleY] = camera.scale;
  const filledCells = new Set();
  for (let index = 0; index < selectedX.length; index++) {
    const screenX = originX + selectedX[index] * scaleX;
    const screenY = originY - selectedY[index] * scaleY;
    const cell = (screenX >> 1) * 8192 + (screenY >> 1);
    if (selectedX.length <= MAX_HALO_COUNT) {
      context.beginPath();
      context.arc(screenX, screenY, selectedX.length < 4 ? 10 : 5, 0, 2 * Math.PI);
      context.stroke();
    } else if (!filledCells.has(cell)) {
      filledCells.add(cell);
      context.fillRect(screenX - 1.5, screenY - 1.5, 3, 3);
    }
  }
  if (lassoPoints) drawLasso(context, lassoPoints, accentColor, 1.5);
}
