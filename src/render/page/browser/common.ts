// What every page does: it switches the theme, and unfolds for printing.

// The style sheet shows the controls only once they work.
document.documentElement.classList.add('scripted');

document.getElementById('theme')?.addEventListener('click', () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = dark ? 'light' : 'dark';
});

let openedForPrint: HTMLDetailsElement[] = [];
addEventListener('beforeprint', () => {
  // A chart's figures only repeat it.
  openedForPrint = [...document.querySelectorAll<HTMLDetailsElement>('details:not([open], .figures)')];
  for (const fold of openedForPrint) fold.open = true;
});
addEventListener('afterprint', () => {
  for (const fold of openedForPrint) fold.open = false;
});
