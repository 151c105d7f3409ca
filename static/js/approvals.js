// An answered call leaves the inbox and the next moves up, under the second half of a double click.
document.addEventListener('click', (event) => {
  if (event.detail > 1 && event.target.closest('.approval footer')) event.preventDefault();
});
