// One part of the status bar: the dataset's summary, or the progress of a job or else the current run.
// It follows pushed changes without a rerun.

function createSummary({ createElement }, status) {
  return createElement("div", { class: "wg-summary", title: status.summary }, status.summary);
}

function createProgress({ createElement }, { progress, runDescription, isStale }) {
  if (!progress) {
    const staleNote = isStale && createElement("b", {}, " · labels have changed since");
    return createElement("div", { class: "wg-run" }, runDescription, staleNote);
  }
  const percentage = Math.round(100 * progress.fraction);
  const bar = createElement("div", { role: "progressbar", "aria-label": progress.stage, "aria-valuenow": percentage });
  bar.style.setProperty("--progress", `${percentage}%`);
  return createElement("div", { class: "wg-progress" }, progress.stage, bar);
}

export default async function ({ data, parentElement: host }) {
  const bundle = await (globalThis.wedgeBundle ??= Promise.withResolvers()).promise;
  const createContent = data.part === "summary" ? createSummary : createProgress;
  host.content ??= host.appendChild(bundle.createElement("div"));
  host.subscription?.abort();
  const subscription = new AbortController();
  host.subscription = subscription;
  let status = data.status;
  const drawStatus = () => {
    if (bundle.changeListener.status?.summary) status = bundle.changeListener.status;
    host.content.replaceChildren(createContent(bundle, status));
  };
  bundle.changeListener.addEventListener("status", drawStatus, { signal: subscription.signal });
  drawStatus();
  return () => subscription.abort();
}
