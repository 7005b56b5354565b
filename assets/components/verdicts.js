// Verdict commands and this tab's undo history. Part of the shared bundle, so both outlive a page.

const UNDO_MESSAGES = {
  empty: "No verdict left to undo in this tab",
  unchanged: "Nothing to undo: that verdict changed nothing",
  missing: "Nothing to undo: that account is no longer in the data",
  refused: "That verdict could not be undone",
};

/** The verdicts given in this tab on one dataset. Dispatches "change" when a command ends. */
class VerdictHistory extends EventTarget {
  /** Oldest first: `{accountIds, verdict, state, revision, isUndone}`. */
  #actions = [];
  /** By account id: the latest action on that account. */
  #latestActions = new Map();
  #datasetId;

  constructor(datasetId) {
    super();
    this.#datasetId = datasetId;
  }

  /** Send one verdict for `accounts`, an array of `{id, rank}`. */
  sendVerdict(accounts, verdict) {
    const accountIds = accounts.map(({ id }) => id);
    const action = { accountIds, verdict, state: "pending", revision: null, isUndone: false };
    this.#actions.push(action);
    for (const id of accountIds) this.#latestActions.set(id, action);
    const args = { verdict, accounts: accounts.map(({ id, rank }) => ({ id, rank })) };
    outbox
      .send("give_verdicts", args, describeVerdict(action), this.#datasetId)
      .then(
        ({ revision }) => Object.assign(action, { revision, state: action.isUndone ? "pending" : "saved" }),
        () => (action.state = "refused"),
      )
      .then(() => this.#notifyListeners());
    this.#notifyListeners();
  }

  /**
   * Undo the latest verdict that is still in effect, and return the message to show.
   * `onTarget(accountIds)` is called at once, so that the next key press applies to that account.
   */
  async undoVerdict(onTarget) {
    for (const action of this.#actions.toReversed()) {
      if (action.isUndone) continue;
      onTarget(action.accountIds);
      const outcome = await this.#sendUndo(action);
      if (outcome === "undone") return `Undid: ${describeVerdict(action)}`;
      // The status bar's Undo may have taken this one back already.
      if (outcome !== "already_undone") return UNDO_MESSAGES[outcome];
    }
    return UNDO_MESSAGES.empty;
  }

  isSaving(accountId) {
    return this.#latestActions.get(accountId)?.state === "pending";
  }

  /**
   * Return a function from an account id to what a page rendered at `revision` cannot know about it:
   * "saving", "not saved", a newer verdict from this tab or from a push, or undefined.
   */
  createStatusLookup(revision) {
    const pushed = changeListener.status;
    const pushedVerdicts = new Map(pushed?.revision > revision ? pushed.latestVerdicts : []);
    return (accountId) => {
      const action = this.#latestActions.get(accountId);
      if (action?.state === "pending") return "saving";
      if (action?.state === "refused") return "not saved";
      return action?.state === "saved" && action.revision > revision ? action.verdict : pushedVerdicts.get(accountId);
    };
  }

  async #sendUndo(action) {
    Object.assign(action, { isUndone: true, state: "pending" });
    // A function, because the verdict's own command may not have returned its revision yet.
    const buildArguments = () => ({ revision: action.revision, account_ids: action.accountIds });
    const result = outbox.send("undo_verdicts", buildArguments, `Undo of ${describeVerdict(action)}`, this.#datasetId);
    this.#notifyListeners();
    const { outcome } = await result.catch(() => ({ outcome: "refused" }));
    action.state = "undone";
    this.#notifyListeners();
    return outcome;
  }

  #notifyListeners() {
    this.dispatchEvent(new Event("change"));
  }
}

function getVerdictHistory(datasetId) {
  return getViewState(`verdict-history/${datasetId}`, () => new VerdictHistory(datasetId));
}

function formatVerdict(verdict) {
  return verdict[0].toUpperCase() + verdict.slice(1);
}

function describeVerdict({ accountIds, verdict }) {
  const otherCount = accountIds.length - 1;
  return `${formatVerdict(verdict)} for ${accountIds[0]}${otherCount ? ` and ${otherCount} more` : ""}`;
}

/** Return the Fraud, Cleared and Unsure buttons, which call `onVerdict(verdict)`. */
function createVerdictButtons(onVerdict, showsKeys) {
  return Object.entries(VERDICT_KEYS).map(([key, verdict]) => {
    const label = createElement("span", {}, formatVerdict(verdict), showsKeys && createElement("kbd", {}, key.toUpperCase()));
    return createButton(label, `Mark as ${verdict}`, () => onVerdict(verdict), `large ${verdict}`);
  });
}
