// All that depends on the vendored bundle's version. datastar-go speaks the 1.0
// protocol, and the bundle the beta's, so events are translated as they arrive.
const onDatastar = (type, listener) =>
  document.addEventListener('datastar-sse', ({ detail }) => detail.type === type && listener(detail));

onDatastar('datastar-patch-elements', ({ elId, argsRaw: { elements, selector, mode = 'outer' } }) => {
  const mergeMode = { outer: 'morph', replace: 'outer' }[mode] ?? mode;
  const type = mode === 'remove' ? 'datastar-remove-fragments' : 'datastar-merge-fragments';
  const argsRaw = { fragments: elements, selector, mergeMode };
  keepingFocus(() => document.dispatchEvent(new CustomEvent('datastar-sse', { detail: { type, elId, argsRaw } })));
  if (elId === 'stream') byId('lost').hidden = true;
});

onDatastar('retrying', ({ elId }) => {
  if (elId === 'stream') byId('lost').hidden = false;
});

onDatastar('error', ({ elId, argsRaw: { status } }) => {
  if (elId !== 'stream') toast('bad', `The request failed with HTTP status ${status}.`);
});
