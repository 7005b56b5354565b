// The queue. The next cards are prefetched, so a verdict advances without waiting for the server.
// Verdicts go through the outbox. Only the cursor and navigation requests go through Streamlit.

const CURSOR_STEPS = new Map([["arrowdown", 1], ["j", 1], ["arrowup", -1], ["k", -1]]);
const NETWORK_DELAY_MILLISECONDS = 30;

class QueueView {
  #listeners = new AbortController();
  #hint = "";

  constructor(host, bundle, datasetId) {
    const { createElement, createButton, createVerdictButtons, NetworkView } = bundle;
    this.bundle = bundle;
    this.history = bundle.getVerdictHistory(datasetId);
    this.list = createElement("div", { class: "wg-list", role: "listbox", "aria-label": "Queue" });
    this.cardPanel = createElement("div", { class: "wg-scroll wg-queue-card" });
    this.hintLabel = createElement("span", { class: "wg-hint", role: "status" });
    const undoLabel = createElement("span", {}, "Undo", createElement("kbd", {}, "Z"));
    this.writeButtons = [
      ...createVerdictButtons((verdict) => this.submitVerdict(verdict), true),
      createButton(undoLabel, "Take back your last verdict", () => this.undoVerdict(), "large"),
    ];
    const openButton = createButton("Full card", "Events, notes and paths (Enter)", () => this.openAccount(this.currentRow.index), "large");
    const toolbar = createElement("div", { class: "wg-row", "data-single-click": "" }, ...this.writeButtons, this.hintLabel, openButton);
    const networkPanel = createElement("div", { class: "wg-queue-network" });
    const keyLegend = createElement("div", { class: "wg-legend" }, "↑ ↓ move · X ticks for a bulk verdict");
    const body = createElement("div", { class: "wg-queue-body" }, this.cardPanel, networkPanel);
    this.root = createElement(
      "div",
      { class: "wg-queue" },
      createElement("div", { class: "wg-frame" }, this.list, keyLegend),
      createElement("div", { class: "wg-queue-main" }, toolbar, body),
    );
    host.append(this.root);
    this.networkView = new NetworkView(networkPanel, (type, [index]) => type === "open" && this.openAccount(index));
    this.cardPanel.onclick = (event) => {
      const link = event.target.closest("[data-account]");
      if (link) this.openAccount(Number(link.dataset.account));
    };
    const { signal } = this.#listeners;
    addEventListener("keydown", (event) => this.handleKey(event), { capture: true, signal });
    this.history.addEventListener("change", () => this.renderRows(), { signal });
    bundle.changeListener.addEventListener("status", () => this.renderRows(), { signal });
  }

  get currentRow() {
    return this.data.rows[this.state.cursor];
  }

  setComponent(component) {
    const isNewList = component.data.listId !== this.data?.listId;
    this.component = component;
    this.data = component.data;
    if (isNewList) this.loadList();
    for (const card of this.data.cards) this.cards.set(card.position, card);
    this.renderRows();
    this.renderCard();
    if (isNewList && this.state.cursor !== this.data.cursor) this.sendCursor();
  }

  /** The cursor and the ticks, both row positions, are kept in `viewState` across pages. */
  loadList() {
    const { viewState } = this.bundle;
    const { listId, cursor, rows } = this.data;
    if (viewState.get("queue")?.listId !== listId) viewState.set("queue", { listId, cursor, ticked: new Set() });
    this.state = viewState.get("queue");
    this.cards = new Map();
    this.visibleCard = null;
    this.rowElements = rows.map((row, position) => this.createRow(row, position));
    this.list.replaceChildren(
      ...rows.flatMap(({ ring }, position) => {
        const { line } = this.rowElements[position];
        return ring && ring !== rows[position - 1]?.ring ? [this.createRingHeader(ring), line] : [line];
      }),
    );
    this.list.scrollTop = 0;
  }

  createRow(row, position) {
    const { createElement } = this.bundle;
    const onTick = (event) => {
      event.stopPropagation();
      this.toggleTicks([position]);
    };
    const checkbox = createElement("input", { type: "checkbox", "aria-label": "Tick for a bulk verdict", onclick: onTick });
    const badge = createElement("span", { class: "wg-badge" });
    const line = createElement(
      "div",
      { class: `wg-line ${row.ring ? "ringed" : ""}`, role: "option", onclick: () => this.moveCursor(position) },
      checkbox,
      createElement("span", { class: "rank" }, row.rank.toLocaleString("en")),
      createElement("span", { class: "name" }, createElement("b", {}, row.id), createElement("small", {}, row.summary)),
      badge,
    );
    return { line, checkbox, badge };
  }

  createRingHeader(ring) {
    const { createElement, createButton } = this.bundle;
    const positions = [...this.data.rows.keys()].filter((position) => this.data.rows[position].ring === ring);
    const accountIds = positions.map((position) => this.data.rows[position].id);
    const openCase = (event) => {
      event.stopPropagation();
      this.component.setTriggerValue("open_case", accountIds);
    };
    return createElement(
      "div",
      { class: "wg-ring", "data-single-click": "", onclick: () => this.moveCursor(positions[0]) },
      createElement("b", {}, `▸ Ring ${ring} · ${this.bundle.formatCount(positions.length, "account")}`),
      createButton("Tick", "Tick all of them for one verdict", () => this.toggleTicks(positions)),
      createButton("Case", "Open them as one case", openCase),
    );
  }

  /** A verdict shows as "saving" until the server has acknowledged its commit. A pushed one shows before the rerun. */
  renderRows() {
    const { rows, verdicts, assignees, revision, canWrite } = this.data;
    const { cursor, ticked } = this.state;
    const getVerdictStatus = this.history.createStatusLookup(revision);
    this.rowElements.forEach(({ line, checkbox, badge }, position) => {
      const row = rows[position];
      const status = getVerdictStatus(row.id) ?? verdicts[position];
      const text = status ?? assignees[position] ?? (row.isNew ? "new" : "");
      if (badge.textContent !== text) badge.textContent = text;
      badge.className = `wg-badge ${status?.replace(" ", "-") ?? ""}`;
      checkbox.checked = ticked.has(position);
      line.ariaSelected = position === cursor;
      line.hidden = Boolean(row.ring) && row.ring !== this.currentRow.ring;
    });
    for (const button of this.writeButtons) button.disabled = !canWrite;
    this.hintLabel.textContent = ticked.size ? `Applies to ${ticked.size} ticked` : this.#hint;
  }

  renderCard() {
    const card = this.cards.get(this.state.cursor);
    if (!card || card.html !== this.visibleCard?.html) this.cardPanel.innerHTML = card?.html ?? "Loading…";
    if (card?.position !== this.visibleCard?.position) {
      this.cardPanel.scrollTop = 0;
      this.rowElements[this.state.cursor].line.scrollIntoView({ block: "nearest" });
    }
    this.visibleCard = card;
    const { style } = this.networkView.root;
    style.visibility = card && this.networkView.data?.subject === card.network.subject ? "" : "hidden";
    // Deferred until the card has been painted, because the layout takes longer. A pending timer is
    // not restarted by new data, or frequent reruns would postpone it indefinitely.
    this.networkTimer ??= setTimeout(() => {
      this.networkTimer = null;
      if (!this.visibleCard) return;
      this.networkView.setData(this.visibleCard.network);
      style.visibility = "";
    }, NETWORK_DELAY_MILLISECONDS);
  }

  /** Move to the row at `position`, if there is one. */
  moveCursor(position) {
    if (!this.data.rows[position]) return;
    this.state.cursor = position;
    this.renderRows();
    this.renderCard();
    this.sendCursor();
  }

  /** The server answers with the cards around the cursor. */
  sendCursor() {
    this.component.setStateValue("cursor", { listId: this.data.listId, position: this.state.cursor });
  }

  setHint(text) {
    this.#hint = text;
    this.renderRows();
  }

  toggleTicks(positions) {
    const { ticked } = this.state;
    const areAllTicked = positions.every((position) => ticked.has(position));
    for (const position of positions) areAllTicked ? ticked.delete(position) : ticked.add(position);
    this.renderRows();
  }

  submitVerdict(verdict) {
    const { rows, canWrite } = this.data;
    const { cursor, ticked } = this.state;
    if (!canWrite) return this.setHint("Viewers cannot give verdicts");
    if (!ticked.size && !this.visibleCard) return this.setHint("No verdict given: the card was still loading");
    const positions = new Set(ticked.size ? ticked : [cursor]);
    ticked.clear();
    this.#hint = "";
    this.history.sendVerdict([...positions].map((position) => rows[position]), verdict);
    const nextPosition = rows.findIndex((_, position) => position >= cursor && !positions.has(position));
    this.moveCursor(nextPosition < 0 ? cursor : nextPosition);
  }

  async undoVerdict() {
    const moveToAccount = ([accountId]) => this.root.isConnected && this.moveCursor(this.data.rows.findIndex((row) => row.id === accountId));
    this.setHint("");
    const message = await this.history.undoVerdict(moveToAccount);
    if (message) this.setHint(message);
  }

  openAccount(index) {
    this.component.setTriggerValue("open_account", index);
  }

  /** Return the function that `key` runs, or undefined. */
  getKeyHandler(key) {
    const verdict = this.bundle.VERDICT_KEYS[key];
    if (verdict) return () => this.submitVerdict(verdict);
    if (CURSOR_STEPS.has(key)) return () => this.moveCursor(this.state.cursor + CURSOR_STEPS.get(key));
    if (key === "x") return () => this.toggleTicks([this.state.cursor]);
    if (key === "z") return () => this.undoVerdict();
    if (key === "enter") return () => this.openAccount(this.currentRow.index);
  }

  handleKey(event) {
    if (!this.root.isConnected) return this.#listeners.abort();
    const key = this.bundle.getPressedKey(event);
    const handler = this.getKeyHandler(key);
    const focusedButton = event.target.closest("button, summary");
    if (!handler || (key === "enter" && focusedButton)) return;
    // A held key may move the cursor, but must not give a series of verdicts.
    if (!event.repeat || CURSOR_STEPS.has(key)) handler();
    // These keys act on the card, so a later Enter must not press a button that had the focus.
    focusedButton?.blur();
    event.preventDefault();
    event.stopPropagation();
  }
}

export default function (component) {
  const host = component.parentElement;
  (globalThis.wedgeBundle ??= Promise.withResolvers()).promise.then((bundle) => {
    host.view ??= new QueueView(host, bundle, component.data.datasetId);
    host.view.setComponent(component);
  });
}
