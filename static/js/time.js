// Pages carry instants in UTC. Shown here, they are in the reader's zone and keep up with the clock.
const relativeTime = new Intl.RelativeTimeFormat('en');
const dayAndMonth = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });
const timeUnits = [['day', 86400], ['hour', 3600], ['minute', 60], ['second', 1]];

function describeTime(instant, asClock) {
  if (asClock) {
    const today = instant.toDateString() === new Date().toDateString();
    return `${today ? '' : `${dayAndMonth.format(instant)} `}${instant.toLocaleTimeString('en-GB')}`;
  }
  const seconds = (instant - Date.now()) / 1000;
  if (seconds > -60 && seconds < 1) return 'just now';
  const [unit, size] = timeUnits.find(([, size]) => Math.abs(seconds) >= size);
  return relativeTime.format(seconds > 0 ? Math.round(seconds / size) : Math.trunc(seconds / size), unit);
}

function showTimes() {
  for (const time of document.querySelectorAll('time')) {
    const instant = new Date(time.dateTime);
    const text = describeTime(instant, time.matches('.clock'));
    if (time.textContent === text) continue;
    time.textContent = text;
    time.title = instant.toLocaleString();
  }
}

showTimes();
setInterval(showTimes, 1000);
afterPatch(showTimes);
