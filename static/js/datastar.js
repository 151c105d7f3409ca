// All that depends on the vendored bundle's version. datastar-go speaks the 1.0
// protocol, and the bundle the beta's, so events are translated as they arrive.
const onDatastar = (type, listener) =>
  document.addEventListener('datastar-sse', ({ detail }) => detail.type === type && listener(detail));

const afterPatch = (listener) => document.addEventListener('patched', listener);

function applyPatch({ elId, argsRaw: { elements, selector, mode = 'outer' } }) {
  const mergeMode = { outer: 'morph', replace: 'outer' }[mode] ?? mode;
  const type = mode === 'remove' ? 'datastar-remove-fragments' : 'datastar-merge-fragments';
  const argsRaw = { fragments: elements, selector, mergeMode };
  keepingFocus(() => document.dispatchEvent(new CustomEvent('datastar-sse', { detail: { type, elId, argsRaw } })));
  document.dispatchEvent(new Event('patched'));
}

// A slow browser skips to the present: of a stream's patches of one element that arrive together, it draws the last.
let waitingPatch;
function applyWaiting() {
  const detail = waitingPatch?.detail;
  waitingPatch = null;
  if (detail) applyPatch(detail);
}

onDatastar('datastar-patch-elements', (detail) => {
  const id = detail.elId === 'stream' && !detail.argsRaw.selector && /^<\w+ id="([^"]+)"/.exec(detail.argsRaw.elements)?.[1];
  if (id) streamFlows();
  if (waitingPatch?.id !== id) applyWaiting();
  if (!id) return applyPatch(detail);
  waitingPatch = { id, detail };
  setTimeout(applyWaiting);
});

onDatastar('retrying', ({ elId }) => {
  if (elId === 'stream') byId('lost').hidden = false;
});

onDatastar('error', ({ elId, argsRaw: { status } }) => {
  if (elId !== 'stream') toast('bad', `The request failed with HTTP status ${status}.`);
});
