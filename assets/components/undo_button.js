// The status bar's Undo. It goes through the outbox, so it follows every command that was sent before it.

class UndoButton {
  #listeners = new AbortController();

  constructor(host, bundle) {
    const { createElement, createButton, changeListener, outbox } = bundle;
    this.bundle = bundle;
    const label = createElement("span", {}, createElement("i", { class: "wg-icon", "aria-hidden": "true" }, "undo"), "Undo");
    this.button = createButton(label, null, () => this.sendUndo(), "large");
    host.append(createElement("div", { class: "wg-controls", "data-single-click": "" }, this.button));
    const { signal } = this.#listeners;
    changeListener.addEventListener("status", () => this.renderButton(), { signal });
    outbox.addEventListener("change", () => this.renderButton(), { signal });
  }

  setData(data) {
    this.data = data;
    this.renderButton();
  }

  /** The pushed status, or the rendered one while there is none. */
  get status() {
    const pushed = this.bundle.changeListener.status;
    return pushed?.revision >= this.data.status.revision ? pushed : this.data.status;
  }

  /** Return the undoable change of `status`, or that of the last acknowledgement if it is newer. */
  getUndoableChange(datasetId, status) {
    const acknowledged = this.bundle.outbox.acknowledgements.get(datasetId);
    return (acknowledged?.revision > status.revision ? acknowledged : status).undoableChange;
  }

  renderButton() {
    if (!this.button.isConnected) return this.#listeners.abort();
    const change = this.getUndoableChange(this.data.datasetId, this.status);
    this.button.disabled = !this.data.canWrite || !(change || this.bundle.outbox.commands.length);
    this.button.title = change ? `Take back: ${change.summary}` : "";
  }

  sendUndo() {
    const { datasetId } = this.data;
    const { status } = this;
    const buildArguments = () => ({ change: this.getUndoableChange(datasetId, status) });
    // The outbox has shown the reason for a refusal.
    this.bundle.outbox.send("undo_change", buildArguments, "Undo", datasetId).catch(() => {});
  }
}

export default function ({ data, parentElement: host }) {
  (globalThis.wedgeBundle ??= Promise.withResolvers()).promise.then((bundle) => {
    host.view ??= new UndoButton(host, bundle);
    host.view.setData(data);
  });
}
