// A table of accounts, with the buttons that act on its ticked rows. The ticks exist only here, and each
// button sends the ticked ids with its click. wedge_core/ui/account_table.py is the server's side.

/** The number of rows that are in the document at first, and that scrolling to the end adds. */
const ROW_BATCH_SIZE = 100;

class AccountTable {
  #listeners = new AbortController();
  #maxRowCount = ROW_BATCH_SIZE;
  /** `{name, sign}`, or null for the server's order. */
  #sortOrder = null;
  #lastToggledId = null;

  constructor(host, bundle, data) {
    const { createElement, createButton, createVerdictButtons, viewState } = bundle;
    this.bundle = bundle;
    this.history = bundle.getVerdictHistory(data.datasetId);
    // The ticks outlive this element, so they survive a new data version and a visit to another page.
    const subject = `${data.datasetId}/${data.subject}`;
    if (viewState.get("account-table")?.subject !== subject) viewState.set("account-table", { subject, tickedIds: new Set() });
    this.tickedIds = viewState.get("account-table").tickedIds;

    const onclick = (event) => this.setTicks(this.rows, event.target.checked);
    this.headerCheckbox = createElement("input", { type: "checkbox", "aria-label": "Tick all", onclick });
    this.header = createElement("tr");
    this.body = createElement("tbody");
    const table = createElement("table", {}, createElement("thead", {}, this.header), this.body);
    this.viewport = createElement("div", { class: "wg-frame wg-scroll", onscroll: () => this.extendRows() }, table);
    this.viewport.style.maxHeight = `${data.maxHeight}px`;

    this.countLabel = createElement("span", { role: "status" });
    this.verdictButtons = data.hasVerdictButtons ? createVerdictButtons((verdict) => this.submitVerdict(verdict), false) : [];
    this.actionButtons = data.actions.map(({ label, help }) => createButton(label, help, () => this.sendAction(label), "large"));
    const buttons = [...this.verdictButtons, ...this.actionButtons];
    const toolbar = createElement("div", { class: "wg-row wg-controls", "data-single-click": "" }, this.countLabel, ...buttons);
    this.root = host.appendChild(createElement("div", { class: "wg-account-table" }, this.viewport, toolbar));

    const { signal } = this.#listeners;
    this.history.addEventListener("change", () => this.renderRows(), { signal });
    bundle.changeListener.addEventListener("status", () => this.renderRows(), { signal });
  }

  /** In the order of the table. */
  get tickedRows() {
    return this.rows.filter(({ id }) => this.tickedIds.has(id));
  }

  setComponent(component) {
    this.component = component;
    this.data = component.data;
    const { columns } = this.data;
    const rowCount = columns[0].values.length;
    this.unsortedRows = Array.from({ length: rowCount }, (_, index) => Object.fromEntries(columns.map(({ name, values }) => [name, values[index]])));
    const presentIds = new Set(this.unsortedRows.map(({ id }) => id));
    for (const id of this.tickedIds) if (!presentIds.has(id)) this.tickedIds.delete(id);
    const columnNames = columns.map(({ name }) => name).join();
    if (columnNames !== this.columnNames) this.createHeader();
    this.columnNames = columnNames;
    this.sortRows();
  }

  createHeader() {
    const { createElement } = this.bundle;
    this.headerCells = this.data.columns.map(({ name, title, help }) => {
      const button = createElement("button", { type: "button", title: help, onclick: () => this.cycleSortOrder(name) }, title);
      return createElement("th", { class: `column-${name}` }, button);
    });
    this.header.replaceChildren(createElement("th", {}, this.headerCheckbox), ...this.headerCells);
    this.body.replaceChildren();
    this.#sortOrder = null;
  }

  /** Ascending, then descending, then the server's order. */
  cycleSortOrder(name) {
    const sign = this.#sortOrder?.name === name ? this.#sortOrder.sign : 0;
    this.#sortOrder = sign < 0 ? null : { name, sign: sign ? -1 : 1 };
    this.sortRows();
  }

  sortRows() {
    const { name, sign } = this.#sortOrder ?? {};
    const compareRows = (first, second) => sign * ((first[name] > second[name]) - (first[name] < second[name]));
    this.rows = name ? this.unsortedRows.toSorted(compareRows) : this.unsortedRows;
    this.data.columns.forEach((column, index) => {
      this.headerCells[index].ariaSort = column.name === name ? (sign > 0 ? "ascending" : "descending") : null;
    });
    this.renderRows();
  }

  extendRows() {
    const { scrollTop, scrollHeight, clientHeight } = this.viewport;
    if (scrollTop + 2 * clientHeight < scrollHeight || this.#maxRowCount >= this.rows.length) return;
    this.#maxRowCount += ROW_BATCH_SIZE;
    this.renderRows();
  }

  /** Row elements are reused, so that new data leaves the scroll position and the focus alone. */
  renderRows() {
    if (!this.root.isConnected) return this.#listeners.abort();
    const { columns, revision } = this.data;
    const getVerdictStatus = this.history.createStatusLookup(revision);
    const rows = this.rows.slice(0, this.#maxRowCount);
    const maxAttention = this.rows.reduce((max, { attention = 0 }) => Math.max(max, attention), 0.01);
    while (this.body.rows.length > rows.length) this.body.deleteRow(-1);
    rows.forEach((row, position) => {
      const [tickCell, ...cells] = (this.body.rows[position] ?? this.appendRow(position)).cells;
      Object.assign(tickCell.firstChild, { checked: this.tickedIds.has(row.id), ariaLabel: `Tick ${row.id}` });
      columns.forEach(({ name }, index) => {
        const content = cells[index].firstChild;
        let text = row[name].toLocaleString("en");
        if (name === "verdict") {
          text = getVerdictStatus(row.id) ?? row.verdict;
          content.className = `wg-badge ${text.replace(" ", "-")}`;
        } else if (name === "attention") {
          text = `${Math.round(100 * row.attention)}%`;
          content.style.setProperty("--progress", `${(100 * row.attention) / maxAttention}%`);
        }
        if (content.textContent !== text) Object.assign(content, { textContent: text, title: name === "id" ? text : "" });
      });
    });
    this.renderToolbar();
  }

  appendRow(position) {
    const { createElement } = this.bundle;
    const cells = this.data.columns.map(({ name }) => createElement("td", { class: `column-${name}` }, createElement("span")));
    const tickCell = createElement("td", {}, createElement("input", { type: "checkbox" }));
    return this.body.appendChild(createElement("tr", { onclick: (event) => this.handleRowClick(event, position) }, tickCell, ...cells));
  }

  renderToolbar() {
    const count = this.tickedIds.size;
    Object.assign(this.headerCheckbox, { checked: count > 0 && count === this.rows.length, indeterminate: count > 0 && count < this.rows.length });
    this.countLabel.textContent = `${count.toLocaleString("en")} ticked:`;
    for (const button of this.verdictButtons) button.disabled = !count || !this.data.canWrite;
    this.data.actions.forEach(({ label, labelWithoutTicks, isSingleAccount, isPermitted }, index) => {
      const isApplicable = isSingleAccount ? count === 1 : count > 0 || labelWithoutTicks;
      Object.assign(this.actionButtons[index], { disabled: !isApplicable || !isPermitted, textContent: (!count && labelWithoutTicks) || label });
    });
  }

  /** Shift extends from the previous click. A drag that selects an id, to copy it, ticks nothing. */
  handleRowClick(event, position) {
    if (!event.shiftKey && !event.target.matches("input") && !getSelection().isCollapsed) return;
    const { id } = this.rows[position];
    const anchor = event.shiftKey ? this.rows.findIndex((row) => row.id === this.#lastToggledId) : -1;
    const [first, last] = anchor < 0 ? [position, position] : [Math.min(anchor, position), Math.max(anchor, position)];
    if (event.shiftKey) getSelection().removeAllRanges();
    this.#lastToggledId = id;
    this.setTicks(this.rows.slice(first, last + 1), !this.tickedIds.has(id));
  }

  setTicks(rows, isTicked) {
    for (const { id } of rows) isTicked ? this.tickedIds.add(id) : this.tickedIds.delete(id);
    this.renderRows();
    if (this.data.reportsLastTick) this.component.setStateValue("last_ticked_id", [...this.tickedIds].at(-1) ?? null);
  }

  /** The ticks are cleared, because the verdict may move their rows out of sight. */
  submitVerdict(verdict) {
    this.history.sendVerdict(this.tickedRows, verdict);
    this.setTicks(this.tickedRows, false);
  }

  sendAction(label) {
    const rows = this.tickedIds.size ? this.tickedRows : this.rows;
    this.component.setTriggerValue("action", { label, ids: rows.map(({ id }) => id) });
  }
}

export default function (component) {
  const host = component.parentElement;
  (globalThis.wedgeBundle ??= Promise.withResolvers()).promise.then((bundle) => {
    host.view ??= new AccountTable(host, bundle, component.data);
    host.view.setComponent(component);
  });
}
