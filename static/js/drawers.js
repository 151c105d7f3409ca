// A drawer is a column once the window has room for it, as when a tablet is turned.
addEventListener('resize', () => {
  for (const opener of document.querySelectorAll('#open-menu, #open-chats')) {
    if (!opener.checkVisibility()) opener.popoverTargetElement.togglePopover(false);
  }
});

// A popover's veil lets a tap through, so the one that closes a drawer would also press what lies under it.
let closingDrawer;
addEventListener('pointerdown', ({ target }) => {
  closingDrawer = document.querySelector(':is(#menu, #chat-side):popover-open')?.contains(target) === false;
});
for (const type of ['mousedown', 'click']) {
  addEventListener(type, (event) => {
    if (!closingDrawer || !event.detail) return; // a key's click has no detail
    event.preventDefault();
    event.stopPropagation();
  }, true);
}
