// Markdown, code and diffs from a journal, as inert markup.
import hljs from 'highlight.js/lib/common';
import { printable } from '../../base/printable.js';
import { escapeHtml, Markup, markup } from './markup.js';
import { replyRenderer } from './reply-markdown.js';

/** Highlighting multiplies the number of elements, so a page gets only so many characters of it. */
const PAGE_BUDGET = 1_500_000;
const BLOCK_BUDGET = 30_000;
/** Some grammars take time by the square or cube of a line's length. */
const LONG_LINE = /^(.{1000,})$/m;

export const languageOf = (path: string | undefined): string | undefined =>
  /\.(\w+)$/.exec(path ?? '')?.[1]?.toLowerCase();

export class RichText {
  #budget = PAGE_BUDGET;
  readonly #render = replyRenderer((code, language) => this.#highlight(code, language));

  prose(text: string): Markup {
    return markup`<div class="prose">${new Markup(this.#render(text))}</div>`;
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
      if (/^[^ +-]/.test(line)) return markup`<span class="muted">${line}\n</span>`;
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
