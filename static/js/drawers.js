// A drawer is a column once the window has room for it, as when a tablet is turned.
addEventListener('resize', () => {
  for (const opener of document.querySelectorAll('#open-menu, #open-chats')) {
    if (!opener.checkVisibility()) opener.popoverTargetElement.togglePopover(false);
  }
});
