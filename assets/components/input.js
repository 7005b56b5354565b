// Rules for mouse and keyboard input on every page. This file is part of the bundle; see bundle.js.

// A clicked button must not keep the focus, or the next Enter would press it again.
addEventListener("click", (event) => {
  if (event.detail > 0) event.target.closest?.(".stButton button, .wg-button")?.blur();
});

// The second click of a double click would reach whichever button the first one left in its position.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest?.(".stButton, .stFormSubmitButton, [data-single-click]")) return;
    event.preventDefault();
    event.stopPropagation();
    event.target.closest("button")?.blur();
  },
  { capture: true },
);

// Enter adds a note, as in a form; ui/notes.py explains why it has no form.
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.repeat || event.isComposing || !event.target.matches("input")) return;
  event.target.closest(".st-key-new-note")?.querySelector(".stButton button").click();
});

/** Tracks whether an input may be about to send a rerun request. Dispatches "quiet" when none can be. */
class InputMonitor extends EventTarget {
  static QUIET_DELAY_MILLISECONDS = 50;

  eventCount = 0;
  #isPointerDown = false;
  #timer = null;

  constructor() {
    super();
    const types = ["pointerdown", "pointerup", "pointercancel", "click", "dblclick", "keydown", "keyup", "focusout", "popstate"];
    for (const type of types) addEventListener(type, (event) => this.#recordEvent(event), { capture: true });
    // A context menu or another window can consume the pointerup.
    addEventListener("pointermove", (event) => this.#isPointerDown && !event.buttons && this.#recordEvent(event), { capture: true });
  }

  get isQuiet() {
    return !this.#isPointerDown && this.#timer === null;
  }

  #recordEvent(event) {
    this.eventCount += 1;
    if (event.type.startsWith("pointer")) this.#isPointerDown = event.type === "pointerdown";
    clearTimeout(this.#timer);
    // Streamlit sends an input from a zero-delay timer. The delay starts after that timer's turn, so
    // that a blocked main thread cannot use it up.
    this.#timer = setTimeout(() => {
      this.#timer = setTimeout(() => {
        this.#timer = null;
        if (this.isQuiet) this.dispatchEvent(new Event("quiet"));
      }, InputMonitor.QUIET_DELAY_MILLISECONDS);
    });
  }
}
