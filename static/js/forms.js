let lastPost;

// Posts a form to the address of the button that was pressed, once at a time.
ui.submit = async ({ target: form, submitter: button }, post) => {
  if (button?.ariaBusy) return;
  const url = button?.getAttribute('formaction') ?? form.getAttribute('action');
  if (button?.dataset.confirm && !(await confirmed(button))) return;
  for (const error of form.querySelectorAll('.field-error')) error.textContent = '';
  for (const input of form.querySelectorAll('[aria-invalid]')) input.ariaInvalid = null;
  button?.setAttribute('aria-busy', 'true');
  try {
    const control = new AbortController();
    lastPost = { form, control, done: post(url, control.signal) };
    await lastPost.done;
  } catch {
    toast('bad', 'The console did not answer, so the outcome is unknown. Check before you try again.');
  } finally {
    button?.removeAttribute('aria-busy');
  }
};

// The close event comes a frame late, so that of the last opening may still be on its way.
const closing = (dialog) => new Promise((resolve) => (dialog.onclose = () => dialog.open || resolve()));

async function confirmed(button) {
  const dialog = byId('confirm');
  byId('confirm-title').textContent = button.dataset.confirm;
  byId('confirm-text').textContent = button.dataset.consequence;
  byId('confirm-yes').textContent = button.dataset.verb;
  dialog.returnValue = '';
  dialog.showModal();
  await closing(dialog);
  return dialog.returnValue === 'yes';
}

// An error about "env.TOKEN" goes to the field of that name, or else to "env".
function showFieldError(name, message) {
  const fields = lastPost?.form.elements;
  const input = fields?.namedItem(name) ?? fields?.namedItem(name.split(/[.[]/)[0]);
  const error = input?.closest?.('.field')?.querySelector('.field-error');
  if (!error) return toast('bad', message);
  error.textContent = message;
  input.ariaInvalid = 'true';
  input.closest('details')?.setAttribute('open', '');
  if (!input.checkVisibility()) toast('bad', message);
  input.focus();
  error.scrollIntoView({ block: 'nearest' });
}

// An error is about what was sent, and not about what has been typed since.
document.addEventListener('input', ({ target }) => {
  if (!target.ariaInvalid) return;
  target.ariaInvalid = null;
  target.closest('.field').querySelector('.field-error').textContent = '';
});

// A copy button copies the element before it. Browsers keep the clipboard from
// pages on plain HTTP, where the text is selected and copied the old way.
document.addEventListener('click', async ({ target }) => {
  const button = target.closest('.copy');
  if (!button) return;
  const source = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    getSelection().selectAllChildren(source);
    if (!document.execCommand('copy')) return;
  }
  button.classList.add('copied');
  setTimeout(() => button.classList.remove('copied'), 1500);
});
