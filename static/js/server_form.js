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
