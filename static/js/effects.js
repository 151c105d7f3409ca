// What a reply can do besides patching arrives as elements, so it never sends script.
function toast(tone, text) {
  return byId('toasts').appendChild(Object.assign(document.createElement('ui-toast'), { className: tone, textContent: text }));
}

customElements.define('ui-toast', class extends HTMLElement {
  connectedCallback() {
    // Shown anew, the toasts lie above a dialog that has opened since.
    if (document.querySelector('dialog[open]')) for (const shown of [false, true]) this.parentElement.togglePopover(shown);
    // A success that is still shown would seem to contradict a refusal, and the same refusal is shown once.
    const outdated = (earlier) => earlier !== this && (earlier.matches('.ok') || earlier.textContent === this.textContent);
    if (this.matches('.bad')) for (const earlier of [...this.parentElement.children].filter(outdated)) earlier.remove();
    this.onclick = () => this.remove();
    setTimeout(() => this.remove(), this.matches('.bad, .warn') ? 12000 : 4000);
  }
});

let leaving = false;

const effects = {
  go(url, message) {
    leaving = true;
    if (message) sessionStorage.setItem('toast', message);
    streamControl?.abort();
    location.assign(url);
  },
  // An action of this tab may be what ended the page, and then it says where to go.
  async reload() {
    streamControl?.abort();
    await Promise.allSettled([lastPost?.done]);
    if (!leaving) location.reload();
  },
  // Closing a dialog ends the request that fills it, which would otherwise draw over the next one.
  open(id) {
    const { control } = lastPost;
    closing(byId(id)).then(() => control.abort());
    byId(id).showModal();
  },
  close(id, message) {
    byId(id).close();
    if (message) toast('ok', message);
  },
  reveal: (id) => byId(id).scrollIntoView({ block: 'nearest' }),
  invalid: showFieldError,
};

addEventListener('pageshow', () => (leaving = false));

customElements.define('ui-effect', class extends HTMLElement {
  connectedCallback() {
    this.remove();
    effects[this.getAttribute('kind')](this.getAttribute('target'), this.getAttribute('text'));
  }
});

if (sessionStorage.getItem('toast')) toast('ok', sessionStorage.getItem('toast'));
sessionStorage.removeItem('toast');
