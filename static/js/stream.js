// A tab has one stream, at the page's own URL.
let connectStream, streamControl;

ui.stream = (connect) => {
  connectStream = connect;
  restartStream();
};

async function restartStream() {
  streamControl?.abort();
  const { signal } = (streamControl = new AbortController());
  // Datastar retries a broken stream, but not one that ended cleanly, as at a shutdown.
  while (connectStream && !signal.aborted) {
    await connectStream(location.href, signal);
    if (signal.aborted) return;
    byId('lost').hidden = false;
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}

// A stream that is refused is refused each second. Its cause is told once, and taken back when the stream flows again.
let lostCause;
effects.lost = (_, text) => {
  if (lostCause?.textContent === text) return;
  lostCause?.remove();
  lostCause = toast('bad', text);
};

function streamFlows() {
  byId('lost').hidden = true;
  lostCause?.remove();
  lostCause = null;
}

addEventListener('pagehide', () => streamControl?.abort());
addEventListener('pageshow', (event) => event.persisted && restartStream());

// A filter form puts its values in the URL, and the stream redraws the page to match.
let filterTimer;
document.addEventListener('input', ({ target: { form } }) => {
  if (!form?.matches('[role=search]')) return;
  clearTimeout(filterTimer);
  filterTimer = setTimeout(() => {
    const url = new URL(location.pathname, location.href);
    url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, '', url);
    restartStream();
  }, 120);
});
