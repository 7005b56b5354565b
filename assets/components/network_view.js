// Draws the nodes, edges and options that pyvis built with vis-network. Part of the shared bundle.
// Users' text reaches only the canvas, text nodes and `title` attributes.

const LABEL_FONT_SIZE = 11;
const MAX_LABEL_LENGTH = 22;
const PIXELS_PER_LABEL = 10_000;
const LAYOUT_ITERATIONS = 120;
const GOLDEN_ANGLE = 2.4;

class NetworkView {
  /** The zoom and center that the user chose, or null while the view fits all nodes. */
  #viewport = null;
  #serializedData;

  /**
   * @param onEvent Called with a type ("inspect", "expand", "open", "drop", "lasso" or "undo") and node ids.
   * @param stateKey If given, node positions and the viewport are kept in `viewState` across pages.
   */
  constructor(host, onEvent, stateKey) {
    this.onEvent = onEvent;
    this.stateKey = stateKey;
    this.container = createElement("div", { class: "wg-fill" });
    this.toolbar = createElement("div", { class: "wg-tools" });
    this.details = createElement("div", { class: "wg-info", hidden: true });
    this.legend = createElement("div", { class: "wg-legend" });
    const stage = createElement("div", { class: "wg-stage" }, this.container, this.toolbar, this.details);
    this.root = createElement("div", { class: "wg-frame wg-network" }, stage, this.legend);
    this.root.wedgeView = this;
    host.append(this.root);
    this.nodes = new globalThis.vis.DataSet();
    this.edges = new globalThis.vis.DataSet();
  }

  /** Show `data`. Nodes that are already shown for the same subject keep their positions. */
  setData(data) {
    const serializedData = JSON.stringify(data);
    if (serializedData === this.#serializedData) return;
    this.#serializedData = serializedData;
    this.network ??= this.createNetwork(data.options);
    const isNewSubject = data.subject !== this.data?.subject;
    this.data = data;
    const positions = isNewSubject ? this.restoreState() : this.network.getPositions();
    const nodeIds = new Set(data.nodes.map((node) => node.id));
    const hasNewNodes = data.nodes.some((node) => !positions[node.id]);
    const borderColor = getThemeColor(this.root, "text-color");
    this.nodes.remove(this.nodes.getIds().filter((id) => isNewSubject || !nodeIds.has(id)));
    this.nodes.update(
      data.nodes.map((node, index) => {
        const color = { background: node.color, border: borderColor };
        return {
          ...node,
          ...(positions[node.id] ?? this.getInitialPosition(node, index, positions)),
          color: { ...color, highlight: color, hover: color },
          fixed: hasNewNodes && node.id in positions,
        };
      }),
    );
    this.edges.clear();
    this.edges.add(data.edges.map((edge) => ({ ...edge, baseWidth: edge.width })));
    if (isNewSubject || !nodeIds.has(this.inspectedId)) this.details.hidden = true;
    else if (!this.details.hidden) this.renderDetails();
    this.renderToolbar();
    this.renderLegend();
    if (hasNewNodes) this.startLayout();
    else if (isNewSubject) this.finishLayout();
    else this.scaleEdgeWidths();
  }

  createNetwork(options) {
    const network = new globalThis.vis.Network(this.container, { nodes: this.nodes, edges: this.edges }, options);
    const setTooltip = (text) => (this.container.title = text);
    network.on("click", ({ nodes }) => this.inspectNode(nodes[0]));
    network.on("doubleClick", ({ nodes }) => nodes.length && this.emitNodeEvent(this.data.isExplorable ? "expand" : "open", nodes[0]));
    network.on("hoverEdge", ({ edge }) => setTooltip(this.edges.get(edge).description));
    network.on("hoverNode", ({ node }) => setTooltip(this.nodes.get(node).name));
    network.on("blurEdge", () => setTooltip(""));
    network.on("blurNode", () => setTooltip(""));
    network.on("afterDrawing", (context) => this.drawOverlay(context));
    network.on("stabilizationIterationsDone", () => this.finishLayout());
    network.on("resize", () => this.data && this.applyViewport());
    network.on("zoom", () => this.recordViewport());
    network.on("dragEnd", () => this.recordViewport());
    this.root.addEventListener("pointerdown", (event) => this.startLasso(event), true);
    return network;
  }

  /** Restore the viewport saved for the present subject, and return the saved node positions. */
  restoreState() {
    const state = viewState.get(this.stateKey);
    const isCurrent = state?.subject === this.data.subject;
    this.#viewport = isCurrent ? state.viewport : null;
    return isCurrent ? state.positions : {};
  }

  saveState() {
    if (!this.stateKey) return;
    viewState.set(this.stateKey, { subject: this.data.subject, positions: this.network.getPositions(), viewport: this.#viewport });
  }

  recordViewport() {
    this.#viewport = { position: this.network.getViewPosition(), scale: this.network.getScale() };
    this.saveState();
  }

  /** A new node starts beside a neighbor that has a position, or else on a spiral. */
  getInitialPosition(node, index, positions) {
    const edge = this.data.edges.find(({ from, to }) => (from === node.id && positions[to]) || (to === node.id && positions[from]));
    const center = edge ? (positions[edge.from] ?? positions[edge.to]) : { x: 0, y: 0 };
    const radius = edge ? 50 : 28 * Math.sqrt(index);
    const angle = index * GOLDEN_ANGLE;
    return { x: center.x + radius * Math.cos(angle), y: center.y + radius * Math.sin(angle) };
  }

  startLayout() {
    this.root.dataset.settled = "no";
    this.#viewport = null;
    this.network.setOptions({ physics: { enabled: true } });
    this.network.stabilize(LAYOUT_ITERATIONS);
  }

  finishLayout() {
    this.network.setOptions({ physics: { enabled: false } });
    this.nodes.update(this.nodes.getIds().map((id) => ({ id, fixed: false })));
    this.applyViewport();
    this.saveState();
    this.root.dataset.settled = "yes";
  }

  resetViewport() {
    this.#viewport = null;
    this.applyViewport();
    this.saveState();
  }

  applyViewport() {
    if (this.#viewport) {
      this.network.moveTo({ ...this.#viewport });
    } else {
      this.network.fit({ maxZoomLevel: 1.2 });
      this.network.moveTo({ scale: this.network.getScale() * 0.92 });
    }
    this.scaleEdgeWidths();
  }

  /** Widen the edges of a view that is zoomed far out, where they would be invisible. */
  scaleEdgeWidths() {
    const factor = Math.max(1, 0.7 / this.network.getScale());
    this.edges.update(this.edges.map(({ id, baseWidth }) => ({ id, width: baseWidth * factor })));
  }

  drawOverlay(context) {
    if (!this.data) return;
    const positions = this.network.getPositions();
    const nodes = this.data.nodes.filter((node) => positions[node.id]).map((node) => ({ ...node, ...positions[node.id] }));
    context.strokeStyle = this.data.palette.fraud;
    context.lineWidth = 2.5;
    for (const { x, y, size } of nodes.filter((node) => node.isCritical)) {
      context.beginPath();
      context.arc(x, y, size + 5, 0, 2 * Math.PI);
      context.stroke();
    }
    this.drawLabels(context, nodes);
    if (this.lassoPoints) drawLasso(context, this.lassoPoints, this.data.palette.accent, 2 / this.network.getScale());
  }

  /** Draw each name where it overlaps no other, those with priority first. More fit when zoomed in. */
  drawLabels(context, nodes) {
    const { clientWidth, clientHeight } = this.container;
    const height = LABEL_FONT_SIZE / this.network.getScale();
    const topLeft = this.network.DOMtoCanvas({ x: 0, y: 0 });
    const bottomRight = this.network.DOMtoCanvas({ x: clientWidth, y: clientHeight });
    const isVisible = (box) => box.x >= topLeft.x && box.y >= topLeft.y && box.x + box.width <= bottomRight.x && box.y + box.height <= bottomRight.y;
    const overlapsAny = (a, boxes) => boxes.some((b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height);
    const nodeBoxes = nodes.map(({ x, y, size }) => ({ x: x - size, y: y - size, width: 2 * size, height: 2 * size }));
    Object.assign(context, {
      font: `${height}px sans-serif`,
      textAlign: "left",
      textBaseline: "top",
      lineJoin: "round",
      lineWidth: height / 4,
      fillStyle: getThemeColor(this.root, "text-color"),
      strokeStyle: getThemeColor(this.root, "background-color"),
    });
    this.labelBoxes = [];
    for (const { x, y, name, size, isCritical, hasLabelPriority } of nodes.toSorted((a, b) => b.hasLabelPriority - a.hasLabelPriority)) {
      const text = name.length > MAX_LABEL_LENGTH ? `${name.slice(0, MAX_LABEL_LENGTH - 1)}…` : name;
      const { width } = context.measureText(text);
      const gap = size + (isCritical ? 8 : 3);
      const candidates = [
        { x: x - width / 2, y: y + gap },
        { x: x - width / 2, y: y - gap - height },
        { x: x + gap, y: y - height / 2 },
        { x: x - gap - width, y: y - height / 2 },
      ]
        .map((corner) => ({ ...corner, width, height }))
        .filter((box) => isVisible(box) && !overlapsAny(box, this.labelBoxes));
      const box = candidates.find((candidate) => !overlapsAny(candidate, nodeBoxes)) ?? (hasLabelPriority && candidates[0]);
      if (!box) continue;
      context.strokeText(text, box.x, box.y);
      context.fillText(text, box.x, box.y);
      this.labelBoxes.push(box);
      if (this.labelBoxes.length * PIXELS_PER_LABEL > clientWidth * clientHeight) break;
    }
  }

  inspectNode(id) {
    this.inspectedId = id;
    this.details.hidden = id === undefined;
    if (id === undefined) return;
    this.renderDetails();
    this.emitNodeEvent("inspect", id);
  }

  emitNodeEvent(type, id) {
    if (type !== "open" || !this.nodes.get(id).isItem) this.onEvent(type, [id]);
  }

  startLasso(event) {
    if (!this.data.isExplorable || event.target.tagName !== "CANVAS" || !(this.isLassoMode || event.shiftKey)) return;
    event.stopPropagation();
    const bounds = this.container.getBoundingClientRect();
    const listeners = new AbortController();
    const addPoint = ({ clientX, clientY }) => {
      const { x, y } = this.network.DOMtoCanvas({ x: clientX - bounds.left, y: clientY - bounds.top });
      this.lassoPoints.push([x, y]);
      this.network.redraw();
    };
    this.lassoPoints = [];
    listeners.signal.onabort = () => this.finishLasso();
    addEventListener("pointermove", addPoint, { signal: listeners.signal });
    addEventListener("pointerup", () => listeners.abort(), { signal: listeners.signal });
  }

  finishLasso() {
    const positions = this.network.getPositions();
    const selectedIds = this.data.nodes
      .filter(({ id, isItem }) => !isItem && isInsidePolygon(this.lassoPoints, positions[id].x, positions[id].y))
      .map(({ id }) => id);
    this.lassoPoints = null;
    this.isLassoMode = false;
    this.network.selectNodes(selectedIds, false);
    this.renderToolbar();
    if (selectedIds.length) this.onEvent("lasso", selectedIds);
  }

  toggleLassoMode() {
    this.isLassoMode = !this.isLassoMode;
    this.renderToolbar();
  }

  renderDetails() {
    const node = this.nodes.get(this.inspectedId);
    const createEventButton = (label, title, type) => createButton(label, title, () => this.emitNodeEvent(type, node.id));
    const buttons = createElement(
      "span",
      { class: "wg-row", "data-single-click": "" },
      !node.isItem && createEventButton("Open card", "See why it ranks here", "open"),
      this.data.isExplorable && node.hiddenCount > 0 && createEventButton("Expand", "Show its most relevant hidden neighbours", "expand"),
      this.data.canDrop && node.isSubject && createEventButton("Drop", "Take it out of the selection", "drop"),
    );
    this.details.replaceChildren(createElement("b", {}, node.name), createElement("span", {}, node.description), buttons);
  }

  renderToolbar() {
    const { canUndo, isExplorable } = this.data;
    const buttons = [
      canUndo && createButton("Back", "Undo the last expansion", () => this.onEvent("undo", [])),
      isExplorable && createButton("Lasso", "Draw round accounts to make a group (or shift-drag)", () => this.toggleLassoMode(), this.isLassoMode ? "on" : ""),
      createButton("Fit", "Show everything", () => this.resetViewport()),
      createButton("PNG", "Save this picture", () => this.downloadImage()),
    ];
    this.toolbar.replaceChildren(...buttons.filter(Boolean));
  }

  renderLegend() {
    const { palette, nodes, rampLabels, itemNoun, omissionNote } = this.data;
    const verdicts = Object.values(VERDICT_KEYS).filter((verdict) => nodes.some((node) => node.verdict === verdict));
    const entries = [
      createColorRamp(palette.ramp, ...rampLabels),
      ...verdicts.map((verdict) => createSwatch(palette[verdict], verdict, "diamond")),
      nodes.some((node) => node.isCritical) && createSwatch(palette.fraud, "most blamed in a group", "ring"),
      nodes.some((node) => node.isItem && !node.isSharedValue) && createSwatch(palette.item, itemNoun, "square"),
      nodes.some((node) => node.isSharedValue) && createSwatch(palette.shared, "shared", "square"),
      createElement("span", { class: "wg-hint" }, omissionNote),
    ];
    this.legend.replaceChildren(...entries.filter(Boolean));
  }

  downloadImage() {
    const canvas = this.container.querySelector("canvas");
    const opaqueCanvas = createElement("canvas", { width: canvas.width, height: canvas.height });
    const context = opaqueCanvas.getContext("2d");
    context.fillStyle = getThemeColor(this.root, "background-color");
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(canvas, 0, 0);
    createElement("a", { download: "network.png", href: opaqueCanvas.toDataURL() }).click();
  }
}
