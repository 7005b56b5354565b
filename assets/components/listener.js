// The client of wedge_core/ui/server/changes.py, which documents the protocol and why a rerun waits
// for the server. This file is part of the bundle; see bundle.js.

/** Reruns the page when a topic that it shows has changed. Dispatches "status" for the status bar. */
class ChangeListener extends EventTarget {
  static RECONNECT_DELAY_MILLISECONDS = 1000;
  static PROGRESS_INTERVAL_MILLISECONDS = 500;
  static RERUN_TIMEOUT_MILLISECONDS = 2000;

  /** The last pushed status of the rendered dataset, or null while there is none. */
  status = null;
  #input = new InputMonitor();
  #render = null;
  #renderTime = 0;
  #triggerRerun = null;
  #socket = null;
  #isTokenRefused = false;
  /** While "waitForIdle" is unanswered, the input event count at the time of the request. */
  #requestEventCount = null;
  /** The id of a render that the server has sent and the browser has not yet applied. */
  #awaitedRenderId = null;
  #isRerunInFlight = false;
  #timer = null;
  #outageAlert = null;
  #startedDownloadIds = new Set();

  constructor() {
    super();
    this.#input.addEventListener("quiet", () => this.#requestRerunIfNeeded());
  }

  /** True if the page shows every change that the server has reported. */
  get isUpToDate() {
    return this.#render !== null && !this.#isTokenRefused && !this.#getChangedTopics().length;
  }

  /** Receives the data of each finished render. `triggerRerun` sends a rerun request to Streamlit. */
  applyRender(render, triggerRerun) {
    const previous = this.#render;
    this.#triggerRerun = triggerRerun;
    if (render.renderId === previous?.renderId && render.tabId === previous.tabId) return;
    this.#render = render;
    this.#renderTime = performance.now();
    this.#isRerunInFlight = false;
    this.#awaitedRenderId = null;
    Object.assign(apiSession, { path: render.apiPath, token: render.token, userName: render.userName, datasetId: render.datasetId });
    const isOutage = render.token && !render.status;
    // A new subscription makes the server read the database, and so notice an outage and its end.
    if (render.tabId !== previous?.tabId || render.datasetId !== previous?.datasetId || this.#isTokenRefused || isOutage) {
      this.#connectSocket();
    }
    for (const [downloadId, fileName] of Object.entries(render.downloads ?? {})) {
      if (!this.#startedDownloadIds.has(downloadId)) saveDownload(downloadId, fileName);
      this.#startedDownloadIds.add(downloadId);
    }
    this.#requestRerunIfNeeded();
  }

  #connectSocket() {
    this.#discardSocket();
    this.#isTokenRefused = false;
    if (!apiSession.token) return this.#outageAlert?.remove();
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}${apiSession.path}/changes`);
    socket.onopen = () => socket.send(JSON.stringify({ type: "subscribe", token: apiSession.token, datasetId: apiSession.datasetId }));
    socket.onmessage = (event) => this.#handleMessage(JSON.parse(event.data));
    socket.onclose = (event) => this.#handleClose(event.code);
    this.#socket = socket;
  }

  #discardSocket() {
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = null;
    this.#requestEventCount = null;
    this.#awaitedRenderId = null;
    this.#setStatus(null);
  }

  #handleClose(code) {
    this.#discardSocket();
    // Only a script run can issue a new token, or explain that the user is no longer admitted.
    this.#isTokenRefused = code === 4401 || code === 4403;
    if (this.#isTokenRefused) this.#scheduleCheck(ChangeListener.RECONNECT_DELAY_MILLISECONDS / 4);
    else setTimeout(() => this.#socket || this.#connectSocket(), ChangeListener.RECONNECT_DELAY_MILLISECONDS);
  }

  #handleMessage(message) {
    if (message.type === "token") apiSession.token = message.token;
    else if (message.type === "idle") this.#handleIdle(message.renderId);
    else {
      this.#outageAlert?.remove();
      if (message.type === "outage") {
        this.#outageAlert = showAlert(`${message.message} This page comes back by itself when the database does.`);
      }
      this.#setStatus(message.status ?? null);
      this.#requestRerunIfNeeded();
    }
  }

  #setStatus(status) {
    this.status = status;
    this.dispatchEvent(new Event("status"));
  }

  #getChangedTopics() {
    if (!this.status) return [];
    const { topics, status } = this.#render;
    return topics.filter((topic) => !status || status.tokens[topic] !== this.status.tokens[topic]);
  }

  #requestRerunIfNeeded() {
    const isWaiting = this.#isRerunInFlight || this.#requestEventCount !== null || this.#awaitedRenderId !== null;
    if (isWaiting || !this.#input.isQuiet) return;
    if (this.#isTokenRefused) return this.#sendRerun();
    const changedTopics = this.#getChangedTopics();
    if (!changedTopics.length) return;
    // Progress changes continuously, and a failed render may fail again, so both are throttled.
    const isThrottled = !this.#render.status || changedTopics.every((topic) => topic === "progress");
    const delay = this.#renderTime + ChangeListener.PROGRESS_INTERVAL_MILLISECONDS - performance.now();
    if (isThrottled && delay > 0) return this.#scheduleCheck(delay);
    this.#requestEventCount = this.#input.eventCount;
    this.#socket.send(JSON.stringify({ type: "waitForIdle" }));
  }

  /** `renderId` is null if the tab has no Streamlit session, in which case a rerun starts one. */
  #handleIdle(renderId) {
    const hasNewInput = this.#requestEventCount !== this.#input.eventCount;
    this.#requestEventCount = null;
    if (renderId > this.#render.renderId) {
      // A rerun sent now would name the previous page and carry the previous widget values.
      this.#awaitedRenderId = renderId;
      this.#scheduleCheck(ChangeListener.RERUN_TIMEOUT_MILLISECONDS);
    } else if (hasNewInput) this.#requestRerunIfNeeded();
    else if (this.#getChangedTopics().length) this.#sendRerun();
  }

  #sendRerun() {
    this.#isRerunInFlight = true;
    this.#triggerRerun();
    // Streamlit drops the request while it is disconnected. A slow run only causes another wait.
    this.#scheduleCheck(ChangeListener.RERUN_TIMEOUT_MILLISECONDS);
  }

  #scheduleCheck(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#isRerunInFlight = false;
      this.#awaitedRenderId = null;
      this.#requestRerunIfNeeded();
    }, delay);
  }
}

const changeListener = new ChangeListener();
