// keepingFocus runs a patch that may move, hide or remove the focused element. Focus then goes to the
// element of the same id, or else to what held it, and never to a neighbour that a second Enter would press.
function keepingFocus(patch) {
  const line = [];
  for (let element = document.activeElement; element && element !== document.body; element = element.parentElement) line.push(element);
  const held = line[0]?.getAttribute('tabindex') === '-1';
  patch();
  if (held) line[0].tabIndex = -1; // the patch knows nothing of what was added below
  if (document.activeElement !== document.body && document.activeElement?.checkVisibility()) return;
  const heir = line.map((element) => (element.isConnected ? element : byId(element.id))).find((element) => element?.checkVisibility());
  if (!heir) return;
  const typing = heir.tabIndex < 0 && heir.closest('#composer, #thread') && !matchMedia('(pointer: coarse)').matches;
  const target = typing ? byId('prompt') : heir;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}
