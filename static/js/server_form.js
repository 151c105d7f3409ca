// Rows of environment variables and headers.
document.addEventListener('click', ({ target }) => {
  const button = target.closest('.add-pair, .remove-pair');
  const pairs = button?.closest('.pairs');
  if (!pairs) return;
  if (button.matches('.remove-pair')) {
    button.closest('.pair').remove();
    return pairs.querySelector('.add-pair').focus();
  }
  const template = pairs.querySelector('template');
  template.before(template.content.cloneNode(true));
  template.previousElementSibling.querySelector('input').focus();
});

// Pasting into the box fills in the form, with no need to press its button.
document.addEventListener('input', ({ target: { form }, inputType }) => {
  if (form?.id === 'paste' && inputType === 'insertFromPaste') form.requestSubmit();
});

// One box ticks all the servers of an import, and shows whether they are ticked.
function tickAll({ target }) {
  const all = byId('tick-all');
  if (!all) return;
  const boxes = [...all.form.elements.only];
  if (target === all) boxes.forEach((box) => (box.checked = all.checked));
  all.checked = boxes.every((box) => box.checked);
  all.indeterminate = !all.checked && boxes.some((box) => box.checked);
}
document.addEventListener('change', tickAll);
afterPatch(tickAll);
