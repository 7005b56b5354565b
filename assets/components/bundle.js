// The end of the bundle: one module, assembled by wedge_core/ui/components.py, which the browser loads
// once. Components obtain its exports by awaiting `globalThis.wedgeBundle.promise`.

export default function () {
  (globalThis.wedgeBundle ??= Promise.withResolvers()).resolve({
    createElement,
    createButton,
    formatCount,
    getPressedKey,
    viewState,
    outbox,
    changeListener,
    NetworkView,
    MapView,
    decodeMapMessage,
    mergeCachedArrays,
    VERDICT_KEYS,
    getVerdictHistory,
    createVerdictButtons,
  });
}
