// The map's elements, and its handling of the pointer. This file is part of the bundle; see bundle.js.

const MIN_DRAG_STEP_PIXELS = 3;
const VIEWPORT_DEBOUNCE_MILLISECONDS = 250;
const BUTTON_ZOOM_FACTOR = 1.6;

class MapView {
  /** `sendState(name, value)` reports "gestures" and "viewport" to the server. Call `setData` next. */
  constructor(host, sendState) {
    this.sendState = sendState;
    this.pendingGestures = [];
    this.pointCanvas = createElement("canvas", { class: "wg-fill" });
    this.overlayCanvas = createElement("canvas", { class: "wg-fill", role: "img", "aria-label": "Map of all accounts" });
    this.tooltip = createElement("div", { class: "wg-tip", hidden: true });
    this.legend = createElement("div", { class: "wg-legend" });
    this.toolButtons = {
      lasso: createButton("Lasso", "Drag to select. Shift adds, Alt removes.", () => this.setTool("lasso")),
      pan: createButton("Pan", "Drag to move. The right button always pans.", () => this.setTool("pan")),
    };
    const toolbar = createElement(
      "div",
      { class: "wg-tools" },
      ...Object.values(this.toolButtons),
      createButton("+", "Zoom in", () => this.zoomBy(BUTTON_ZOOM_FACTOR)),
      createButton("−", "Zoom out", () => this.zoomBy(1 / BUTTON_ZOOM_FACTOR)),
      createButton("Fit", "Show everything", () => this.setView(FULL_VIEW)),
    );
    this.stage = createElement("div", { class: "wg-stage" }, this.pointCanvas, this.overlayCanvas, toolbar, this.tooltip);
    this.root = createElement("div", { class: "wg-frame wg-map" }, this.stage, this.legend);
    this.root.wedgeView = this;
    host.append(this.root);
    this.setTool("lasso");
    this.addPointerListeners();
    new ResizeObserver(() => this.scheduleRedraw()).observe(this.stage);
  }

  setData(data) {
    const previousData = this.data;
    const previousView = this.camera?.view;
    this.data = data;
    this.camera = new MapCamera(this.stage, data.mapId);
    const gestureCount = this.pendingGestures.length;
    this.pendingGestures = this.pendingGestures.filter((gesture) => gesture.id > data.lastGestureId);
    this.updateLegend();
    this.pointCanvas.style.opacity = data.selectedX.length ? 0.6 : 1;
    this.camera.revealSelection(data, this.pendingGestures.length < gestureCount);
    const isViewChanged = this.camera.view !== previousView || data.mapId !== previousData.mapId;
    if (isViewChanged) this.handleViewChange();
    else if (data.colorToken !== previousData.colorToken) this.scheduleRedraw();
    else if (this.root.dataset.drawn) this.drawOverlay();
  }

  updateLegend() {
    const { colors, rampLabels, legendEntries, isDownsampled } = this.data;
    const hint = isDownsampled
      ? "Crowds show as density and fill in on zoom · A lasso takes all accounts"
      : "Drag to lasso · Shift adds · Alt removes · Scroll to zoom";
    this.legend.replaceChildren(
      ...(rampLabels ? [createColorRamp(colors.slice(1), ...rampLabels)] : []),
      ...legendEntries.map(([colorIndex, label]) => createSwatch(colors[colorIndex], label)),
      createElement("span", { class: "wg-hint" }, hint),
    );
  }

  setTool(tool) {
    this.tool = tool;
    for (const [name, button] of Object.entries(this.toolButtons)) button.classList.toggle("on", name === tool);
    this.overlayCanvas.style.cursor = tool === "pan" ? "grab" : "crosshair";
  }

  setView(view) {
    this.camera.setView(view);
    this.handleViewChange();
  }

  handleViewChange() {
    this.scheduleRedraw();
    clearTimeout(this.viewportTimer);
    if (this.data.isDownsampled) this.viewportTimer = setTimeout(() => this.sendViewport(), VIEWPORT_DEBOUNCE_MILLISECONDS);
  }

  /** Ask for the points of the visible rectangle, which a downsampled map shows in more detail. */
  sendViewport() {
    if (!this.root.isConnected) return;
    const bounds = this.camera.getBounds();
    const [left, bottom, right, top] = bounds;
    if (String(bounds) === String(this.data.viewport) || left >= right || bottom >= top) return;
    this.sendState("viewport", { mapId: this.data.mapId, bounds });
  }

  zoomBy(factor, screenX, screenY) {
    this.setView(this.camera.getZoomedView(factor, screenX, screenY));
  }

  addPointerListeners() {
    const canvas = this.overlayCanvas;
    canvas.onpointerdown = (event) => this.startDrag(event);
    canvas.onpointermove = ({ offsetX, offsetY }) => {
      if (this.drag) this.extendDrag(offsetX, offsetY);
      else updateMapTooltip(this.tooltip, this.camera, this.data, offsetX, offsetY);
    };
    canvas.onpointerup = () => this.finishDrag();
    canvas.onpointercancel = () => this.clearDrag();
    canvas.onpointerleave = () => (this.tooltip.hidden = true);
    canvas.oncontextmenu = (event) => event.preventDefault();
    const handleWheel = (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
    };
    canvas.addEventListener("wheel", handleWheel, { passive: false });
  }

  startDrag(event) {
    this.overlayCanvas.setPointerCapture(event.pointerId);
    this.drag = {
      isPan: this.tool === "pan" || event.button !== 0,
      mode: event.altKey ? "remove" : event.shiftKey ? "add" : "replace",
      points: [[event.offsetX, event.offsetY]],
    };
    this.tooltip.hidden = true;
  }

  extendDrag(screenX, screenY) {
    const [lastX, lastY] = this.drag.points.at(-1);
    if (Math.hypot(screenX - lastX, screenY - lastY) < MIN_DRAG_STEP_PIXELS) return;
    this.drag.points.push([screenX, screenY]);
    if (this.drag.isPan) this.setView(this.camera.getPannedView(screenX - lastX, screenY - lastY));
    else this.drawOverlay();
  }

  finishDrag() {
    if (!this.drag) return;
    const { points, mode, isPan } = this.drag;
    this.clearDrag();
    if (points.length === 1) {
      const index = findNearestPoint(this.camera, this.data, ...points[0]);
      if (index >= 0) this.sendGesture({ mode, accountIndex: this.data.accountIndices?.[index] ?? index });
    } else if (!isPan && points.length > 2) {
      this.sendGesture({ mode, polygon: points.map((point) => this.camera.toMap(...point)) });
    }
  }

  clearDrag() {
    this.drag = null;
    this.drawOverlay();
  }

  /** Send every unacknowledged gesture, because Streamlit keeps only the last value of a batch. */
  sendGesture(gesture) {
    const id = Math.max(this.data.lastGestureId, this.pendingGestures.at(-1)?.id ?? 0) + 1;
    this.pendingGestures = [...this.pendingGestures, { ...gesture, id, mapId: this.data.mapId }];
    this.sendState("gestures", this.pendingGestures);
  }

  scheduleRedraw() {
    this.animationFrame ||= requestAnimationFrame(() => {
      this.animationFrame = 0;
      const { width, height } = this.camera;
      if (!width || !height) return;
      for (const canvas of [this.pointCanvas, this.overlayCanvas]) {
        canvas.width = Math.round(width * devicePixelRatio);
        canvas.height = Math.round(height * devicePixelRatio);
      }
      drawMapPoints(this.pointCanvas, this.camera, this.data);
      this.drawOverlay();
      this.root.dataset.drawn = this.data.mapId;
    });
  }

  drawOverlay() {
    drawMapOverlay(this.overlayCanvas, this.camera, this.data, this.drag?.isPan ? null : this.drag?.points);
  }
}
