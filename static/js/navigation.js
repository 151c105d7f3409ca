// On a phone the sidebar is a row that scrolls, and the current page may be past its edge.
addEventListener('load', () => document.querySelector('.sidebar [aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' }));
