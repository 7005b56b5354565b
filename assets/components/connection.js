// Passes the data of each finished render to the bundle's change listener.

export default async function ({ data, setTriggerValue }) {
  const { changeListener } = await (globalThis.wedgeBundle ??= Promise.withResolvers()).promise;
  changeListener.applyRender(data, () => setTriggerValue("refresh", true));
}
