// Markdown, code and diffs from a journal, as inert markup.
import hljs from 'highlight.js/lib/common';
import MarkdownIt from 'markdown-it';
import { printable } from '../../base/printable.js';
import { escapeHtml, Markup, markup } from './markup.js';

/** Highlighting multiplies the number of elements, so a page gets only so many characters of it. */
const PAGE_BUDGET = 1_500_000;
const BLOCK_BUDGET = 30_000;
/** Some grammars take time by the square or cube of a line's length. */
const LONG_LINE = /^(.{1000,})$/m;

export const languageOf = (path: string | undefined): string | undefined =>
  /\.(\w+)$/.exec(path ?? '')?.[1]?.toLowerCase();

export class RichText {
  #budget = PAGE_BUDGET;
  readonly #markdown = new MarkdownIt({
    html: false,
    breaks: true,
    highlight: (code, language) => this.#highlight(code, language),
  }).disable('image');

  constructor() {
    this.#markdown.validateLink = (url): boolean => /^(?:https?:\/\/|mailto:)/i.test(url);
    this.#markdown.core.ruler.push('inert', ({ tokens }) => {
      for (const token of tokens.flatMap((block) => [block, ...(block.children ?? [])])) {
        if (token.type === 'link_open') token.attrSet('rel', 'noreferrer noopener');
        // The page's policy forbids style attributes, and a reply's headings rank below the page's own.
        if (token.attrGet('style'))
          token.attrs = [['class', String(token.attrGet('style')).replace('text-align:', '')]];
        if (/^h\d$/.test(token.tag)) token.tag = `h${Math.min(6, Number(token.tag[1]) + 2)}`;
      }
    });
  }

  prose(text: string): Markup {
    return markup`<div class="prose">${new Markup(this.#markdown.render(printable(text)))}</div>`;
  }

  typed(text: string): Markup {
    return markup`<div class="typed">${text}</div>`;
  }

  code(text: string, language?: string): Markup {
    return markup`<pre><code>${new Markup(this.#highlight(text, language))}</code></pre>`;
  }

  /** File contents that the model only read get highlighting while most of the budget is left. */
  output(text: string, language?: string): Markup {
    return this.code(text, this.#budget > PAGE_BUDGET * 0.7 ? language : undefined);
  }

  diff(lines: readonly string[], language?: string): Markup {
    const rows = lines.map((line) => {
      const code = markup`${line.charAt(0)}${new Markup(this.#highlight(line.slice(1), language))}\n`;
      return line.startsWith('+')
        ? markup`<ins>${code}</ins>`
        : line.startsWith('-')
          ? markup`<del>${code}</del>`
          : markup`<span>${code}</span>`;
    });
    return markup`<pre class="diff"><code>${rows}</code></pre>`;
  }

  #highlight(code: string, language: string | undefined): string {
    if (
      !language ||
      !Object.hasOwn(hljs.getLanguage(language) ?? {}, 'contains') ||
      code.length > Math.min(BLOCK_BUDGET, this.#budget)
    )
      return escapeHtml(code);
    this.#budget -= code.length;
    // Splitting puts the long lines at the odd places.
    return printable(code)
      .split(LONG_LINE)
      .map((piece, index) =>
        index % 2 ? escapeHtml(piece) : hljs.highlight(piece, { language, ignoreIllegals: true }).value,
      )
      .join('');
  }
}
