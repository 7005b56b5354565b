// The map of all accounts. Points arrive as bytes, and only a lasso's polygon is sent back.
// wedge_core/ui/map/canvas.py encodes the data and reads the state values that are set here.

export default function (component) {
  const host = component.parentElement;
  host.component = component;
  (globalThis.wedgeBundle ??= Promise.withResolvers()).promise.then(({ MapView, decodeMapMessage, mergeCachedArrays }) => {
    const sendState = (name, value) => host.component.setStateValue(name, value);
    const data = mergeCachedArrays(decodeMapMessage(component.data));
    if (!data) return sendState("resend", Math.random());
    host.view ??= new MapView(host, sendState);
    host.view.setData(data);
  });
}
