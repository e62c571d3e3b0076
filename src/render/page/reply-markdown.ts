// Markdown as models write it: with Chinese punctuation inside bold text, and with formulas that nobody has escaped.
import MarkdownIt, { type MarkdownIt as Parser, type StateBlock, type StateInline } from 'markdown-it';
import cjkFriendly from 'markdown-it-cjk-friendly';
import { printable } from '../../base/printable.js';

/** The bounds keep a text that is full of openers from taking time by the square of its length. */
const FORMULA = new RegExp(
  [
    String.raw`\$\$[^$\x60]{1,4000}\$\$`,
    String.raw`\\\((?:(?!\\\()[^\x60]){1,4000}?\\\)`,
    String.raw`\\\[(?:(?!\\\[\s)[^\x60]){1,4000}?\\\]`,
    // Prices and a shell's variables have a word or a number after each dollar sign.
    String.raw`\$(?=\S)[^$\x60\n]{1,1000}(?<=\S)\$(?![\w{(])`,
    String.raw`\$ (?=[^$]{0,1000}[\\^_=])[^$\x60\n]{1,1000} \$(?![\w{(])`,
  ].join('|'),
  'y',
);
const ANY_FORMULA = new RegExp(FORMULA, 'g');
const MOST_LINES = 100;

/** While the text is parsed, this stands for a `|` that parts no cells. A printable text has none of its own. */
const BAR = '\x01';

/** Gives a function from a reply to its HTML, in which nothing runs or loads. */
export function replyRenderer(highlight: (code: string, language: string) => string): (text: string) => string {
  const parser = new MarkdownIt({
    html: false,
    breaks: true,
    highlight: (code, language) => highlight(code.replaceAll(BAR, '|'), language),
  });
  parser.disable('image').use(cjkFriendly).use(keepSigns).use(keepInert);
  return (text) => parser.render(printable(text).replace(/^ *\|.*/gm, hideBarsOfFormulas)).replaceAll(BAR, '|');
}

const hideBarsOfFormulas = (row: string): string =>
  row.replace(ANY_FORMULA, (formula) => (formula.includes(' | ') ? formula : formula.replaceAll('|', BAR)));

function keepSigns(parser: Parser): void {
  parser.inline.ruler.before('escape', 'formula', inlineFormula);
  parser.block.ruler.before('table', 'formula', blockFormula, { alt: ['paragraph'] });
  parser.inline.State = class extends parser.inline.State {
    /** The signs in `2*x*y` and `__init__.py` begin no emphasis. */
    override scanDelims(start: number, canSplitWord: boolean): ReturnType<StateInline['scanDelims']> {
      const run = super.scanDelims(start, canSplitWord);
      const [before, sign, after] = [-1, 0, run.length].map((offset) => this.src.charAt(start + offset));
      const isOperator = sign === '*' && /^[\w)\]][\w(]$/.test(`${before}${after}`);
      const isName = sign === '_' && /^__[a-z_]+__/.test(this.src.slice(start, start + 40));
      return isOperator || isName ? { ...run, can_open: false } : run;
    }
  };
}

function inlineFormula(state: StateInline, silent: boolean): boolean {
  FORMULA.lastIndex = state.pos;
  const [formula] = FORMULA.exec(state.src) ?? [];
  if (formula === undefined || state.pos + formula.length > state.posMax) return false;
  if (!silent) state.pending += formula;
  state.pos += formula.length;
  return true;
}

/** The lines of a displayed formula may look like a list's items, or like the line under a heading. */
function blockFormula(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  const lineAt = (line: number): string => state.getLines(line, line + 1, state.blkIndent, false).trim();
  const opener = lineAt(first);
  const closer = opener.startsWith('$$') ? '$$' : opener.startsWith('\\[') ? '\\]' : undefined;
  if (closer === undefined || opener.includes(closer, 2)) return false;
  for (let last = first + 1; last < Math.min(end, first + MOST_LINES); last++) {
    const line = lineAt(last);
    const hasLeftList = line !== '' && (state.sCount[last] ?? 0) < state.blkIndent;
    if (hasLeftList || line.startsWith('```')) return false;
    if (!line.includes(closer)) continue;
    if (!line.endsWith(closer)) return false;
    if (silent) return true;
    state.push('code_block', 'code', 0).content = state.getLines(first, last + 1, state.blkIndent, false);
    state.line = last + 1;
    return true;
  }
  return false;
}

function keepInert(parser: Parser): void {
  parser.validateLink = (url): boolean => /^(?:https?:\/\/|mailto:)/i.test(url);
  parser.core.ruler.push('inert', ({ tokens }) => {
    for (const token of tokens.flatMap((block) => [block, ...(block.children ?? [])])) {
      if (token.type === 'link_open') token.attrSet('rel', 'noreferrer noopener');
      // The page's policy forbids style attributes, and a reply's headings rank below the page's own.
      if (token.attrGet('style')) token.attrs = [['class', String(token.attrGet('style')).replace('text-align:', '')]];
      if (/^h\d$/.test(token.tag)) token.tag = `h${Math.min(6, Number(token.tag[1]) + 2)}`;
    }
  });
}
