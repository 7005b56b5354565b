// The network component: a NetworkView whose events are sent to Python.

export default function (component) {
  const host = component.parentElement;
  host.component = component;
  (globalThis.wedgeBundle ??= Promise.withResolvers()).promise.then(({ NetworkView }) => {
    const { data } = host.component;
    const sendEvent = (type, nodes) => {
      const { subject } = host.component.data;
      host.component.setTriggerValue("event", { id: Math.random(), type, nodes, subject });
    };
    host.view ??= new NetworkView(host, sendEvent, data.stateKey);
    host.view.root.style.height = data.height;
    host.view.setData(data);
  });
}
