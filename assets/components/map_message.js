// Decodes the map's data, which wedge_core/ui/map/canvas.py encodes. This file is part of the bundle; see bundle.js.

const ARRAY_TYPES = { u1: Uint8Array, "<u4": Uint32Array, "<f4": Float32Array };
const POSITION_FIELDS = ["positionToken", "x", "y", "accountIds", "accountIndices", "pointCounts"];
const COLOR_FIELDS = ["colorToken", "colorIndices", "hoverValues"];

/** Decode a uint32 header length, a JSON header, and the arrays that the header lists. */
function decodeMapMessage(bytes) {
  const buffer = bytes.slice().buffer;
  let offset = 4 + new DataView(buffer).getUint32(0, true);
  const message = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, offset - 4)));
  for (const [name, dtype, length] of message.arrays) {
    message[name] = new ARRAY_TYPES[dtype](buffer, offset, length);
    offset += message[name].byteLength;
  }
  return message;
}

/** Complete `message` from the cache. Return null if it relies on arrays that never arrived. */
function mergeCachedArrays(message) {
  // The arrays outlive the page, so returning to the map transfers nothing.
  const cache = getViewState("map-arrays", () => ({}));
  const fields = [...(message.x ? POSITION_FIELDS : []), ...(message.colorIndices ? COLOR_FIELDS : [])];
  for (const field of fields) cache[field] = message[field];
  const isComplete = cache.positionToken === message.positionToken && cache.colorToken === message.colorToken;
  return isComplete ? { ...message, ...cache } : null;
}
