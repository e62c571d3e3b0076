// The session page's behaviour: find, links into folded content, the outline, pictures and the history. It reads well without.

const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
const conversation = byId('conversation');
const main = document.querySelector('main') as HTMLElement;
const find = byId('find') as HTMLInputElement;

/** Entries get their real height only as they come into view, so one jump can land short. */
function settle(jump: () => void, times = 3): void {
  jump();
  if (times > 0) requestAnimationFrame(() => settle(jump, times - 1));
}

function reveal(element: Element, block: ScrollLogicalPosition, range?: Range): void {
  // On a phone, the outline would cover it.
  byId('menu').setAttribute('aria-expanded', 'false');
  for (let fold = element.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null)
    fold.open = true;
  settle(() => {
    element.scrollIntoView({ block });
    // A match can lie deep inside a long output, which scrolls by itself.
    for (const scroller of range ? [element.closest('.tool pre'), document.documentElement] : []) {
      const middle =
        scroller === document.documentElement ? innerHeight / 2 : (scroller?.getBoundingClientRect().top ?? 0) + 100;
      scroller?.scrollBy(0, (range?.getBoundingClientRect().top ?? middle) - middle);
    }
  });
}

function markCurrent(element: Element): Element {
  const entry = element.closest('.entry') ?? element;
  document.querySelector('.current')?.classList.remove('current');
  entry.classList.add('current');
  return entry;
}

function goTo(id: string): void {
  const target = document.getElementById(id);
  if (!target) return;
  const entry = markCurrent(target);
  if (entry.matches('.tool')) entry.querySelector('details')?.setAttribute('open', '');
  reveal(entry, 'start');
  focusOn(entry);
}

/** The keyboard goes on from there. */
function focusOn(element: Element): void {
  const target = element.closest<HTMLElement>('.entry') ?? (element as HTMLElement);
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

/** All text as one string, so that a match may span the elements of highlighted code. */
interface Index {
  text: string;
  nodes: Node[];
  starts: number[];
}

const MOST_HIGHLIGHTED = 500;
let index: Index | undefined;
let matches: [number, number][] = [];
let current = 0;
let searched = '';

function buildIndex(): Index {
  const built: Index = { text: '', nodes: [], starts: [] };
  const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    // The chart's tips cannot be shown as a match.
    if (node.parentNode instanceof SVGElement) continue;
    built.nodes.push(node);
    built.starts.push(built.text.length);
    built.text += node.nodeValue ?? '';
  }
  return built;
}

function rangeOf([start, end]: [number, number]): Range {
  const { nodes, starts } = (index ??= buildIndex());
  const locate = (offset: number, within: number): [Node, number] => {
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] as number) <= within) low = middle;
      else high = middle - 1;
    }
    return [nodes[low] as Node, offset - (starts[low] as number)];
  };
  const range = new Range();
  range.setStart(...locate(start, start));
  range.setEnd(...locate(end, end - 1));
  return range;
}

function search(step: number): void {
  if (find.value === searched) current = (current + step + matches.length) % (matches.length || 1);
  else {
    [searched, current] = [find.value, 0];
    const pattern = new RegExp(searched.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi');
    const found = searched ? (index ??= buildIndex()).text.matchAll(pattern) : [];
    matches = Array.from(found, (match) => [match.index, match.index + match[0].length]);
  }
  const match = matches[current];
  byId('found').textContent = match ? `${current + 1} of ${matches.length}` : searched && 'No match';
  const range = match && rangeOf(match);
  const first = Math.max(0, current - MOST_HIGHLIGHTED / 2);
  CSS.highlights.set('match', new Highlight(...matches.slice(first, first + MOST_HIGHLIGHTED).map(rangeOf)));
  CSS.highlights.set('current', new Highlight(...(range ? [range] : [])));
  const element = matchElement();
  if (!element) return;
  markCurrent(element);
  reveal(element, 'center', range);
}

function matchElement(): Element | null | undefined {
  const match = matches[current];
  return match && rangeOf(match).startContainer.parentElement;
}

let typing: number | undefined;
find.addEventListener('input', () => {
  clearTimeout(typing);
  typing = setTimeout(() => search(0), 150);
});
find.addEventListener('keydown', ({ key, shiftKey, isComposing }) => {
  if (key === 'Enter' && !isComposing) search(shiftKey ? -1 : 1);
  else if (key === 'Escape') focusOn(matchElement() ?? conversation);
});
byId('next').addEventListener('click', () => search(1));
byId('previous').addEventListener('click', () => search(-1));

/** Flips a button's state, and returns the new one. */
function toggle(id: string, attribute: string): boolean {
  const on = byId(id).getAttribute(attribute) !== 'true';
  byId(id).setAttribute(attribute, String(on));
  return on;
}

byId('menu').addEventListener('click', () => toggle('menu', 'aria-expanded'));
const folds = [...main.querySelectorAll('details')];
byId('expand').addEventListener('click', () => {
  const open = toggle('expand', 'aria-pressed');
  for (const fold of folds) fold.open = open;
});

for (const image of main.querySelectorAll('img')) {
  Object.assign(image, { tabIndex: 0, role: 'button', ariaPressed: 'false', title: 'Full size' });
  image.addEventListener('click', () => {
    image.ariaPressed = String(image.ariaPressed !== 'true');
    if (image.ariaPressed === 'false') image.scrollIntoView({ block: 'nearest' });
  });
  image.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' && event.key !== ' ') return;
    event.preventDefault();
    image.click();
  });
}

const prompts = [...conversation.querySelectorAll(':scope > .prompt')];
const toolbar = document.querySelector('.bar') as Element;

const isAbove = (element: Element): boolean => element.getBoundingClientRect().bottom <= toolbar.clientHeight;
const isBelow = (element: Element): boolean => element.getBoundingClientRect().top >= innerHeight;

/** The index of the prompt that was gone to, while it is on screen. */
function chosenPrompt(): number | undefined {
  const at = prompts.findIndex((prompt) => prompt.matches('.current'));
  return prompts[at] && !isAbove(prompts[at]) && !isBelow(prompts[at]) ? at : undefined;
}

/** The first prompt on screen, or else the one whose turn is. */
function promptOnScreen(): Element | undefined {
  const next = prompts.find((prompt) => !isAbove(prompt));
  return prompts[chosenPrompt() ?? -1] ?? (next && !isBelow(next) ? next : (prompts.findLast(isAbove) ?? next));
}

function markInOutline(): void {
  const link = document.querySelector(`nav a[href="#${promptOnScreen()?.id}"]`);
  if (!link || link.hasAttribute('aria-current')) return;
  document.querySelector('nav [aria-current]')?.removeAttribute('aria-current');
  link.setAttribute('aria-current', 'true');
  const [outline, { top, bottom }] = [byId('outline'), link.getBoundingClientRect()];
  if (top < 0 || bottom > innerHeight) outline.scrollBy(0, top - innerHeight / 2);
}

function stepPrompt(step: 1 | -1): void {
  const chosen = chosenPrompt();
  const from = chosen === undefined ? prompts.filter(isAbove).length - (step === 1 ? 1 : 0) : chosen;
  const prompt = prompts[from + step];
  if (prompt) goTo(prompt.id);
  markInOutline();
}

addEventListener('keydown', (event) => {
  if (event.target === find || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === '/') {
    event.preventDefault();
    find.select();
  } else if (event.key === 'j' || event.key === 'k') stepPrompt(event.key === 'j' ? 1 : -1);
});

/** What an entry of the history keeps of the page. Elements go by their positions in `folds` and `stops`. */
interface Place {
  /** Heights above it may change, so the scroll is kept as an element and its distance from the top of the screen. */
  stop: number;
  top: number;
  open: number[];
  isExpanded: boolean;
  enlarged: number[];
  current: number;
  focus: number;
}

const stops = [...main.querySelectorAll<HTMLElement>('h1, .entry, a, summary, img')];
const positionsIn = <T>(items: T[], holds: (item: T) => boolean): number[] =>
  items.flatMap((item, at) => (holds(item) ? at : []));
const isShown = (element: Element): boolean => !element.parentElement?.closest('details:not([open])');

/** A link of the outline takes the focus as it is followed, but the reader was still here. */
let lastFocus: Element | undefined;

function rememberPlace(): void {
  const marks = stops.filter((each) => each.matches('h1, .entry') && isShown(each));
  const stop = (marks.find((each) => !isAbove(each)) ?? marks.at(-1)) as HTMLElement;
  const place: Place = {
    stop: stops.indexOf(stop),
    top: stop.getBoundingClientRect().top,
    open: positionsIn(folds, (fold) => fold.open),
    isExpanded: byId('expand').ariaPressed === 'true',
    enlarged: positionsIn(stops, (each) => each.ariaPressed === 'true'),
    current: stops.findIndex((each) => each.matches('.current')),
    focus: stops.findIndex((each) => each === lastFocus && !isAbove(each) && !isBelow(each)),
  };
  history.replaceState(place, '');
}

function returnTo(place: Place, stop: HTMLElement): void {
  const open = new Set(place.open);
  for (const [at, fold] of folds.entries()) fold.open = open.has(at);
  for (const [at, each] of stops.entries()) {
    each.classList.toggle('current', at === place.current);
    if (each.matches('img')) each.ariaPressed = String(place.enlarged.includes(at));
  }
  byId('expand').ariaPressed = String(place.isExpanded);
  byId('menu').ariaExpanded = 'false';
  const focus = stops[place.focus] ?? stop;
  if (focus.tabIndex < 0) focus.tabIndex = -1;
  settle(() => {
    scrollBy(0, stop.getBoundingClientRect().top - place.top);
    focus.focus({ preventScroll: true });
  });
}

let resting: number | undefined;
function rememberSoon(): void {
  clearTimeout(resting);
  resting = setTimeout(rememberPlace, 200);
}

function arrive(id: string): void {
  const place = history.state as Place | null;
  const stop = stops[place?.stop ?? -1];
  if (place && stop) returnTo(place, stop);
  else {
    goTo(id);
    // A pasted link leaves this entry with no warning, so it needs its place from the start.
    rememberPlace();
  }
  markInOutline();
}

addEventListener('scroll', () => {
  markInOutline();
  rememberSoon();
});
main.addEventListener('toggle', rememberSoon, { capture: true });
main.addEventListener('focusin', ({ target }) => {
  lastFocus = target as Element;
  rememberSoon();
});
addEventListener('click', ({ target }) => {
  const href = (target as Element).closest('a')?.getAttribute('href');
  // A link to where we are makes no new entry in the history.
  if (href === location.hash) goTo(href.slice(1));
  else if (href) rememberPlace();
  else rememberSoon();
});
addEventListener('beforeunload', rememberPlace);
addEventListener('popstate', () => arrive(location.hash.slice(1)));
history.scrollRestoration = 'manual';
arrive(location.hash.slice(1) || (document.body.dataset.focus ?? ''));
