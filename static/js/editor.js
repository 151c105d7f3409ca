// A browser lays out all of a text area at each key, so a long document is edited a part at a time.
function partsOf(text) {
  const [mostLines, mostChars] = [5000, 300_000];
  const parts = [];
  let start = 0;
  do {
    let end = start;
    for (let lines = 0; lines < mostLines && end - start < mostChars; lines++) end = text.indexOf('\n', end) + 1 || text.length;
    if (end - start > 2 * mostChars) end = start + mostChars + (text.codePointAt(start + mostChars - 1) > 0xffff);
    parts.push(text.slice(start, end));
    start = end;
  } while (start < text.length);
  return parts;
}

// The offset at which a line starts, or the end of the text.
function lineStart(text, line) {
  let at = 0;
  while (--line > 0 && at < text.length) at = text.indexOf('\n', at) + 1 || text.length;
  return at;
}

function countBreaks(text) {
  let count = 0;
  for (let at = 0; (at = text.indexOf('\n', at) + 1); ) count++;
  return count;
}

// The document's editor: a text area with line numbers, checked as you type.
customElements.define('ui-editor', class extends HTMLElement {
  connectedCallback() {
    const [gutter, area, source] = this.children;
    const [chooser, finder] = byId('config-parts').querySelectorAll('select, input');
    const original = source.textContent;
    let [before, after, firstLine, foundLine, numbered] = ['', '', 1, 0, ''];
    const whole = () => before + area.value + after;
    const check = () => (byId('config-check').ariaBusy ? later() : area.form.requestSubmit(byId('config-check')));
    const later = () => (clearTimeout(this.timer), (this.timer = setTimeout(check, 500)));
    // Unmarked lines share an element, and nothing is drawn while the numbers stay.
    const number = () => {
      const tones = new Map([...byId('review').querySelectorAll('[data-line]')].reverse().map(({ dataset }) => [+dataset.line, dataset.tone]));
      tones.set(foundLine, 'info');
      const lastLine = firstLine + countBreaks(area.value);
      if (numbered === (numbered = String([firstLine, lastLine, ...tones]))) return;
      const runs = [];
      for (let line = firstLine; line <= lastLine; line++) {
        const className = tones.get(line) ?? '';
        if (runs.at(-1)?.className === className) runs.at(-1).textContent += `\n${line}`;
        else runs.push({ className, textContent: `${line}` });
      }
      gutter.replaceChildren(...runs.map((run) => Object.assign(document.createElement('div'), run)));
      gutter.scrollTop = area.scrollTop;
    };
    // Divides the text anew, and shows the part that holds an offset.
    const show = (text, offset) => {
      let [start, line] = [0, 1];
      const options = partsOf(text).map((part) => {
        const shown = start <= offset && (offset < start + part.length || start + part.length === text.length);
        if (shown) {
          [before, after, firstLine] = [text.slice(0, start), text.slice(start + part.length), line];
          if (area.value !== part) area.value = part;
        }
        const option = new Option(`From line ${line.toLocaleString('en')}`, '', shown, shown);
        [start, line] = [start + part.length, line + countBreaks(part)];
        return option;
      });
      chooser.replaceChildren(...options);
      byId('config-parts').hidden = options.length < 2;
      number();
    };
    const select = (text, start, end) => {
      show(text, start);
      area.setSelectionRange(start - before.length, end - before.length);
      area.focus();
      area.scrollTop = (countBreaks(text.slice(before.length, start)) - 3) * parseFloat(getComputedStyle(area).lineHeight);
    };
    const selectLine = (line) => {
      const text = whole();
      const start = lineStart(text, line);
      select(text, start, `${text}\n`.indexOf('\n', start));
    };
    chooser.onchange = () => {
      const text = whole();
      show(text, partsOf(text).slice(0, chooser.selectedIndex).join('').length);
      area.setSelectionRange(0, 0);
      area.scrollTop = 0;
    };
    finder.form.onsubmit = (event) => {
      event.preventDefault();
      const text = whole();
      const next = text.indexOf(finder.value, before.length + area.selectionEnd);
      const at = next < 0 ? text.indexOf(finder.value) : next;
      if (at < 0) return toast('bad', 'The document does not have that text.');
      foundLine = 1 + countBreaks(text.slice(0, at));
      select(text, at, at + finder.value.length);
      finder.focus(); // or Enter, pressed again for the next, would replace this one
    };
    area.oninput = () => {
      const caret = before.length + area.selectionEnd;
      foundLine = 0;
      if (partsOf(area.value).length > 2) select(whole(), caret, caret); // much was pasted
      number();
      later();
    };
    area.onscroll = () => (gutter.scrollTop = area.scrollTop);
    area.form.onsubmit = () => clearTimeout(this.timer); // a save checks the text itself
    area.form.onformdata = ({ formData }) => formData.set(area.name, whole());
    byId('review').onclick = ({ target }) => target.dataset.line && setTimeout(selectLine, 0, +target.dataset.line);
    new MutationObserver(number).observe(byId('review'), { subtree: true, childList: true, attributes: true });
    addEventListener('beforeunload', (event) => !leaving && whole() !== original && event.preventDefault());
    source.remove();
    show(original, 0);
    area.setSelectionRange(0, 0);
    const linked = +location.hash.replace('#line-', '');
    if (linked > 0) selectLine(linked);
  }
});
