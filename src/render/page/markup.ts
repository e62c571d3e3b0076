// HTML in which text is escaped unless it is known to be markup.
import { printable } from '../../base/printable.js';

export class Markup {
  constructor(readonly source: string) {}
}

type Piece = Markup | string | number | false | undefined | readonly Piece[];

export const escapeHtml = (text: string): string =>
  printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function render(piece: Piece): string {
  if (piece instanceof Markup) return piece.source;
  if (typeof piece === 'object') return piece.map(render).join('');
  return piece === false || piece === undefined ? '' : escapeHtml(String(piece));
}

/** This tag is not named `html`, because the formatter would then put white space into `<pre>`. */
export const markup = (strings: TemplateStringsArray, ...pieces: Piece[]): Markup =>
  new Markup(strings.reduce((source, next, index) => source + render(pieces[index - 1]) + next));

/** An element ID that is also a URL fragment. */
export const anchorOf = (agentId: string, recordId: string): string =>
  `${agentId}/${recordId}`.replace(/[^\w./-]/g, (character) => `~${character.charCodeAt(0).toString(16)}~`);
