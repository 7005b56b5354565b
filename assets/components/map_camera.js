// The visible part of a map, and the conversion between map and screen coordinates.
// This file is part of the bundle; see bundle.js.

const MAP_MARGIN_PIXELS = 26;
const MIN_ZOOM = 0.7;
const MAX_ZOOM = 5000;
const FULL_VIEW = { x: 0.5, y: 0.5, zoom: 1 };

class MapCamera {
  #element;
  #state;

  /** The view of `mapId` outlives `element`, so the zoom survives a visit to another page. */
  constructor(element, mapId) {
    this.#element = element;
    this.#state = getViewState(`map-camera/${mapId}`, () => ({ userView: FULL_VIEW }));
  }

  get width() {
    return this.#element.clientWidth;
  }

  get height() {
    return this.#element.clientHeight;
  }

  /** The center in map coordinates, and the zoom factor. */
  get view() {
    return this.#state.temporaryView ?? this.#state.userView;
  }

  /** Pixels per map unit, horizontally and vertically. */
  get scale() {
    return [this.width, this.height].map((size) => (size - 2 * MAP_MARGIN_PIXELS) * this.view.zoom);
  }

  toScreen(x, y) {
    const [scaleX, scaleY] = this.scale;
    return [this.width / 2 + (x - this.view.x) * scaleX, this.height / 2 - (y - this.view.y) * scaleY];
  }

  toMap(screenX, screenY) {
    const [scaleX, scaleY] = this.scale;
    return [this.view.x + (screenX - this.width / 2) / scaleX, this.view.y - (screenY - this.height / 2) / scaleY];
  }

  /** Return the visible left, bottom, right and top, within the unit square. */
  getBounds() {
    return [...this.toMap(0, this.height), ...this.toMap(this.width, 0)].map((bound) => clamp(bound, 0, 1));
  }

  setView(view) {
    Object.assign(this.#state, { userView: view, temporaryView: null });
  }

  /** Return the view with its zoom multiplied by `factor`, and the point (`screenX`, `screenY`) fixed. */
  getZoomedView(factor, screenX = this.width / 2, screenY = this.height / 2) {
    const [x, y] = this.toMap(screenX, screenY);
    const zoom = clamp(this.view.zoom * factor, MIN_ZOOM, MAX_ZOOM);
    const ratio = this.view.zoom / zoom;
    return { x: x + (this.view.x - x) * ratio, y: y + (this.view.y - y) * ratio, zoom };
  }

  /** Return the view after a drag by (`deltaX`, `deltaY`) pixels. */
  getPannedView(deltaX, deltaY) {
    const [scaleX, scaleY] = this.scale;
    const { x, y, zoom } = this.view;
    return { x: x - deltaX / scaleX, y: y + deltaY / scaleY, zoom };
  }

  /** Zoom out for as long as a new selection lies off screen; the user's own view then returns. */
  revealSelection({ selectedX, selectedY, selectionSerial }, isDrawnByUser) {
    if (selectionSerial === this.#state.selectionSerial) return;
    this.#state.selectionSerial = selectionSerial;
    if (isDrawnByUser && selectedX.length) return;
    this.#state.temporaryView = null;
    const isOffScreen = selectedX.some((x, index) => {
      const [screenX, screenY] = this.toScreen(x, selectedY[index]);
      return screenX < 0 || screenY < 0 || screenX > this.width || screenY > this.height;
    });
    if (isOffScreen) this.#state.temporaryView = FULL_VIEW;
  }
}
