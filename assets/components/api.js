// The client of the routes in wedge_core/ui/server/routes.py. This file is part of the bundle; see bundle.js.

/** The latest render's route prefix, token, user and dataset, which the listener assigns. */
const apiSession = { path: "", token: null, userName: null, datasetId: null };

/** `statusCode` is 0 if no response arrived. */
class RequestError extends Error {
  constructor(message, statusCode) {
    super(message);
    this.statusCode = statusCode;
  }

  /** True for a network failure, an expired token, an outage, or a proxy that cannot reach the server. */
  get isTransient() {
    return [0, 401, 502, 503, 504].includes(this.statusCode);
  }
}

const REQUEST_TIMEOUT_MILLISECONDS = 60_000;

async function postRequest(path, args, { headers = {}, bodyType = "json", signal } = {}) {
  let response;
  try {
    response = await fetch(apiSession.path + path, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Wedge-Token": apiSession.token ?? "", ...headers },
      body: JSON.stringify(args),
      signal,
    });
    if (response.ok) return await response[bodyType]();
  } catch {
    throw new RequestError("The server does not answer.", 0);
  }
  const body = await response.json().catch(() => ({}));
  throw new RequestError(body.error ?? `The server answered with status ${response.status}.`, response.status);
}

async function saveDownload(downloadId, fileName) {
  try {
    const href = URL.createObjectURL(await postRequest(`/downloads/${downloadId}`, {}, { bodyType: "blob" }));
    createElement("a", { href, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), REQUEST_TIMEOUT_MILLISECONDS);
  } catch (error) {
    showAlert(`Not downloaded: ${fileName}. ${error.message}`, { isDismissible: true });
  }
}

/** Shows `message` above every page, and returns its element. */
function showAlert(message, { isDismissible = false } = {}) {
  const list = document.querySelector(".wg-alerts") ?? document.body.appendChild(createElement("div", { class: "wg-alerts" }));
  const alert = createElement("div", { role: "alert" }, createElement("span", {}, message));
  if (isDismissible) alert.append(createButton("Dismiss", null, () => alert.remove()));
  // The list is outside Streamlit's themed root.
  const { color, backgroundColor, fontFamily } = getComputedStyle(document.querySelector(".stApp"));
  Object.assign(alert.style, { color, backgroundColor, fontFamily });
  return list.appendChild(alert);
}

/** Sends commands in order, and keeps each until the server acknowledges or refuses it. Dispatches "change". */
class Outbox extends EventTarget {
  static RETRY_DELAY_MILLISECONDS = 1000;

  /** The unacknowledged commands, oldest first. */
  commands = [];
  /** By dataset id: the last response, with the `revision` and the `undoableChange` after its command. */
  acknowledgements = new Map();
  #retryAlert = null;

  constructor() {
    super();
    addEventListener("beforeunload", (event) => this.commands.length && event.preventDefault());
  }

  /**
   * Resolves with the command's result after its commit, and rejects if the server refuses it.
   * `args` may be a function, which is called once all earlier commands have been answered.
   * `description` names the command to the user if it fails.
   */
  send(name, args, description, datasetId = apiSession.datasetId) {
    const { promise, resolve, reject } = Promise.withResolvers();
    // crypto.randomUUID is missing on plain HTTP.
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.commands.push({ name, args, description, key, datasetId, userName: apiSession.userName, resolve, reject });
    if (this.commands.length === 1) this.#sendCommands();
    this.dispatchEvent(new Event("change"));
    return promise;
  }

  async #sendCommands() {
    while (this.commands.length) {
      const [command] = this.commands;
      try {
        command.resolve(await this.#sendUntilAnswered(command));
      } catch (error) {
        showAlert(`Not saved: ${command.description}. ${error.message}`, { isDismissible: true });
        command.reject(error);
      }
      this.#retryAlert?.remove();
      // The promise's handlers run first, because the next command's `args` may use their result.
      await new Promise((resolve) => setTimeout(resolve));
      this.commands.shift();
      queueMicrotask(() => this.dispatchEvent(new Event("change")));
    }
  }

  async #sendUntilAnswered({ name, args, key, datasetId, userName }) {
    const body = typeof args === "function" ? args() : args;
    while (true) {
      try {
        if (!apiSession.token) throw new RequestError("The page is not connected.", 0);
        userName ??= apiSession.userName;
        if (userName !== apiSession.userName) throw new RequestError("Someone else has signed in since.", 403);
        const options = { headers: { "Idempotency-Key": key }, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MILLISECONDS) };
        const response = await postRequest(`/datasets/${datasetId}/commands/${name}`, body, options);
        this.acknowledgements.set(datasetId, response);
        return response.result;
      } catch (error) {
        if (!error.isTransient) throw error;
        const descriptions = this.commands.map((command) => command.description).join("; ");
        this.#retryAlert?.remove();
        this.#retryAlert = showAlert(`Not saved yet: ${descriptions}. ${error.message} Wedge keeps trying.`);
        await new Promise((resolve) => setTimeout(resolve, Outbox.RETRY_DELAY_MILLISECONDS));
      }
    }
  }
}

const outbox = new Outbox();
