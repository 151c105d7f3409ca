// The document's editor: a text area with line numbers, checked as you type.
customElements.define('ui-editor', class extends HTMLElement {
  connectedCallback() {
    const [gutter, area] = this.children;
    const check = () => (byId('config-check').ariaBusy ? later() : area.form.requestSubmit(byId('config-check')));
    const later = () => (clearTimeout(this.timer), (this.timer = setTimeout(check, 500)));
    // Unmarked lines share an element, so that a long document stays quick.
    const number = () => {
      const tones = new Map([...byId('review').querySelectorAll('[data-line]')].reverse().map(({ dataset }) => [+dataset.line, dataset.tone]));
      const runs = [];
      area.value.split('\n').forEach((_, i) => {
        const className = tones.get(i + 1) ?? '';
        if (runs.at(-1)?.className === className) runs.at(-1).textContent += `\n${i + 1}`;
        else runs.push({ className, textContent: `${i + 1}` });
      });
      gutter.replaceChildren(...runs.map((run) => Object.assign(document.createElement('div'), run)));
      gutter.scrollTop = area.scrollTop;
    };
    const select = (line) => {
      if (!(line > 0)) return;
      const start = area.value.split('\n', line - 1).reduce((sum, text) => sum + text.length + 1, 0);
      area.focus();
      area.setSelectionRange(start, `${area.value}\n`.indexOf('\n', start));
      area.scrollTop = (line - 4) * parseFloat(getComputedStyle(area).lineHeight);
    };
    area.oninput = () => (number(), later());
    area.onscroll = () => (gutter.scrollTop = area.scrollTop);
    byId('review').onclick = ({ target }) => target.dataset.line && setTimeout(select, 0, +target.dataset.line);
    new MutationObserver(number).observe(byId('review'), { subtree: true, childList: true, attributes: true });
    addEventListener('beforeunload', (event) => !leaving && area.value !== area.defaultValue && event.preventDefault());
    number();
    select(+location.hash.replace('#line-', ''));
  }
});
