// The Fraud, Cleared and Unsure buttons of one account, and their keys.

class VerdictButtons {
  #listeners = new AbortController();

  constructor(host, bundle, datasetId) {
    this.bundle = bundle;
    this.history = bundle.getVerdictHistory(datasetId);
    this.buttons = bundle.createVerdictButtons((verdict) => this.submitVerdict(verdict), false);
    Object.keys(bundle.VERDICT_KEYS).forEach((key, index) => (this.buttons[index].title = `Or press ${key.toUpperCase()}.`));
    this.root = bundle.createElement("div", { class: "wg-row wg-controls", "data-single-click": "" }, ...this.buttons);
    host.append(this.root);
    const { signal } = this.#listeners;
    this.history.addEventListener("change", () => this.renderButtons(), { signal });
    addEventListener("keydown", (event) => this.handleKey(event), { capture: true, signal });
  }

  setData(data) {
    this.data = data;
    this.renderButtons();
  }

  renderButtons() {
    if (!this.root.isConnected) return this.#listeners.abort();
    for (const button of this.buttons) button.disabled = !this.data.isEnabled;
    this.root.ariaBusy = this.data.accounts.some(({ id }) => this.history.isSaving(id));
  }

  submitVerdict(verdict) {
    if (this.data.isEnabled) this.history.sendVerdict(this.data.accounts, verdict);
  }

  handleKey(event) {
    if (!this.root.isConnected) return this.#listeners.abort();
    const verdict = this.bundle.VERDICT_KEYS[this.bundle.getPressedKey(event)];
    if (!verdict) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) this.submitVerdict(verdict);
  }
}

export default function ({ data, parentElement: host }) {
  (globalThis.wedgeBundle ??= Promise.withResolvers()).promise.then((bundle) => {
    host.view ??= new VerdictButtons(host, bundle, data.datasetId);
    host.view.setData(data);
  });
}
