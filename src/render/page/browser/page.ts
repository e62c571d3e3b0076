// The page's behaviour: find, links into folded content, the outline and the theme. It reads well without.

const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
const conversation = byId('conversation');
const find = byId('find') as HTMLInputElement;

/** Entries get their real height only as they come into view, so one jump can land short. */
function reveal(element: Element, block: ScrollLogicalPosition, range?: Range): void {
  for (let fold = element.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null)
    fold.open = true;
  const jump = (times: number): void => {
    element.scrollIntoView({ block });
    // A match can lie deep inside a long output, which scrolls by itself.
    for (const scroller of range ? [element.closest('.tool pre'), document.documentElement] : []) {
      const middle =
        scroller === document.documentElement ? innerHeight / 2 : (scroller?.getBoundingClientRect().top ?? 0) + 100;
      scroller?.scrollBy(0, (range?.getBoundingClientRect().top ?? middle) - middle);
    }
    if (times > 0) requestAnimationFrame(() => jump(times - 1));
  };
  jump(3);
}

function goTo(id: string): void {
  const target = document.getElementById(id);
  if (!target) return;
  const entry = target.closest('.entry') ?? target;
  document.querySelector('.current')?.classList.remove('current');
  entry.classList.add('current');
  if (entry.matches('.tool')) entry.querySelector('details')?.setAttribute('open', '');
  byId('menu').setAttribute('aria-expanded', 'false');
  reveal(entry, 'start');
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
  const walker = document.createTreeWalker(conversation, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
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
  if (range?.startContainer.parentElement) reveal(range.startContainer.parentElement, 'center', range);
}

let typing: number | undefined;
find.addEventListener('input', () => {
  clearTimeout(typing);
  typing = setTimeout(() => search(0), 150);
});
find.addEventListener('keydown', ({ key, shiftKey, isComposing }) => {
  if (key === 'Enter' && !isComposing) search(shiftKey ? -1 : 1);
  else if (key === 'Escape') conversation.focus({ preventScroll: true });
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
byId('expand').addEventListener('click', () => {
  const open = toggle('expand', 'aria-pressed');
  for (const fold of conversation.querySelectorAll('details')) fold.open = open;
});
byId('theme').addEventListener('click', () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = dark ? 'light' : 'dark';
});

const prompts = [...conversation.querySelectorAll(':scope > .prompt')];
let promptAt = -1;

function markInOutline(prompt: Element): void {
  promptAt = prompts.indexOf(prompt);
  document.querySelector('nav [aria-current]')?.removeAttribute('aria-current');
  document.querySelector(`nav a[href="#${prompt.id}"]`)?.setAttribute('aria-current', 'true');
}

const passing = new IntersectionObserver(
  (changes) => {
    const seen = changes.find(({ isIntersecting }) => isIntersecting);
    if (seen) markInOutline(seen.target);
  },
  { rootMargin: '-60px 0px -85% 0px' },
);
for (const prompt of prompts) passing.observe(prompt);

addEventListener('keydown', (event) => {
  if (event.target === find || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === '/') {
    event.preventDefault();
    find.select();
  }
  const prompt = event.key === 'j' ? prompts[promptAt + 1] : event.key === 'k' ? prompts[promptAt - 1] : undefined;
  if (!prompt) return;
  goTo(prompt.id);
  markInOutline(prompt);
});
addEventListener('hashchange', () => goTo(location.hash.slice(1)));
byId('outline').addEventListener('click', ({ target }) => goTo((target as Element).closest('a')?.hash.slice(1) ?? ''));
goTo(location.hash.slice(1) || (document.body.dataset.focus ?? ''));
