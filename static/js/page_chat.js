// Chat: the composer, its menus, and what a patch of the thread must spare.
const composer = byId('composer');
const draft = byId('prompt');
const suggestions = byId('suggestions');

effects.close = (id) => byId(id).close();

document.addEventListener('click', ({ target }) => {
  if (target.name === 'provider') target.form.elements.baseUrl.value = target.value;
});

if (composer) {
  keepDraft();
  suggestCommands();
  placeMenus();
  findConnectors();
  spareThread();
}

function keepDraft() {
  const key = `draft ${location.pathname}`;
  let submitted;
  draft.value ||= sessionStorage.getItem(key) ?? '';
  draft.addEventListener('input', () => sessionStorage.setItem(key, draft.value));
  composer.addEventListener('submit', () => (submitted = draft.value));
  // What was typed while the message was on its way stays.
  effects.sent = () => {
    if (draft.value.startsWith(submitted)) setDraft(draft.value.slice(submitted.length).trimStart());
    byId('dialog').close();
    document.querySelector('.chat-scroll').scrollTop = 0;
    draft.focus();
  };
  draft.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.defaultPrevented || matchMedia('(pointer: coarse)').matches) return;
    event.preventDefault();
    if (!byId('stop') && draft.value.trim()) composer.requestSubmit(byId('send'));
  });
}

function setDraft(text) {
  draft.value = text;
  draft.dispatchEvent(new Event('input'));
}

function suggestCommands() {
  let request;
  const chosen = () => suggestions.querySelector('[aria-selected=true]');
  const choose = (option) => {
    for (const other of suggestions.children) other.ariaSelected = other === option;
    draft.setAttribute('aria-activedescendant', option?.id ?? '');
    option?.scrollIntoView({ block: 'nearest' });
  };
  // The message is a combobox only while it has suggestions.
  const show = (shown) => {
    suggestions.hidden = !shown;
    Object.assign(draft, shown ? { role: 'combobox', ariaExpanded: 'true' } : { role: null, ariaExpanded: null });
    choose(shown ? suggestions.firstElementChild : null);
  };
  const close = () => {
    request?.abort();
    show(false);
  };
  draft.addEventListener('input', async () => {
    request?.abort();
    if (!/^\/[^\n{]{0,100}$/.test(draft.value)) return close();
    request = new AbortController();
    const address = `${composer.dataset.suggestions}?${new URLSearchParams({ typed: draft.value })}`;
    try {
      const response = await fetch(address, { signal: request.signal, redirect: 'error' });
      suggestions.innerHTML = response.ok ? await response.text() : '';
    } catch {
      return; // a later key has taken over, or the page is announcing that the console is gone
    }
    show(suggestions.children.length > 0);
  });
  // It captures, so as to come before the listener that sends.
  composer.addEventListener('keydown', (event) => {
    if (suggestions.hidden || event.target !== draft || event.isComposing || event.shiftKey) return;
    const { command } = chosen().dataset;
    const whole = [...suggestions.children].some((option) => `${draft.value} `.startsWith(`${option.dataset.command} `));
    if (event.key === 'ArrowDown') choose(chosen().nextElementSibling ?? suggestions.firstElementChild);
    else if (event.key === 'ArrowUp') choose(chosen().previousElementSibling ?? suggestions.lastElementChild);
    else if (event.key === 'Escape') close();
    else if (event.key === 'Tab' || (event.key === 'Enter' && !whole)) setDraft(`${command} `);
    else return;
    event.preventDefault();
  }, true);
  suggestions.addEventListener('mousedown', (event) => {
    event.preventDefault();
    const option = event.target.closest('[role=option]');
    if (option) setDraft(`${option.dataset.command} `);
  });
  draft.addEventListener('blur', close);
  composer.addEventListener('submit', close);
}

// A menu opens from its button toward the side that has more room.
function placeMenus() {
  for (const menu of document.querySelectorAll('.chat-menu[popover]')) {
    const place = () => {
      const { left, top, bottom } = byId(`open-${menu.id}`).getBoundingClientRect();
      const below = innerHeight - bottom;
      menu.style.setProperty('--left', `${left}px`);
      menu.style.setProperty('--room', `${Math.max(top, below) - 16}px`);
      Object.assign(menu.style, top > below ? { top: 'auto', bottom: `${innerHeight - top + 8}px` } : { top: `${bottom + 8}px`, bottom: 'auto' });
    };
    menu.addEventListener('beforetoggle', place);
    addEventListener('resize', place);
    draft.addEventListener('input', () => menu.hidePopover());
    menu.addEventListener('click', ({ target }) => target.closest('[aria-pressed]') && menu.hidePopover());
  }
  // The notice is about servers that may be far down the list.
  byId('chat-notices').addEventListener('click', () => setTimeout(() => byId('connectors').querySelector('.status:is(.bad, .warn)')?.scrollIntoView({ block: 'center' })));
}

function findConnectors() {
  const search = byId('find-connector');
  const narrow = () => {
    const text = search.value.trim().toLowerCase();
    for (const row of document.querySelectorAll('[data-connector]')) row.hidden = !row.dataset.connector.toLowerCase().includes(text);
  };
  search.addEventListener('input', narrow);
  afterPatch(() => search.value && narrow());
  byId('connectors').addEventListener('beforetoggle', () => {
    search.value = '';
    narrow();
  });
}

// The server does not know which cards are open, or what was typed into a question.
function spareThread() {
  const opened = new Map();
  const typed = new Map();
  const held = (input) => (input.type === 'checkbox' ? 'checked' : 'value');
  document.addEventListener('click', ({ target }) => {
    const card = target.closest('#thread summary')?.parentElement;
    if (card) opened.set(card.id, !card.open);
  });
  document.addEventListener('input', ({ target }) => {
    if (target.closest('.question')) typed.set(`${target.form.id} ${target.name}`, target[held(target)]);
  });
  afterPatch(() => {
    for (const [id, open] of opened) byId(id)?.toggleAttribute('open', open);
    for (const input of document.querySelectorAll('.question [name]')) {
      const value = typed.get(`${input.form.id} ${input.name}`) ?? input[held(input)];
      if (input[held(input)] !== value) input[held(input)] = value;
    }
    document.title = `${document.querySelector('#chat-head h1').textContent} · MCP Console`;
  });
}
