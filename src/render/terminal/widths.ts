// Text measured in a terminal's columns, of which a Chinese character or an emoji takes two.
export type Measure = (text: string) => number;

const isNarrow = (text: string): boolean => !/[^\x20-\x7e…—█░]/.test(text);

/** The tables of widths take a while to load, and most texts do not need them. */
export async function measureFor(texts: readonly string[]): Promise<Measure> {
  if (texts.every(isNarrow)) return (text) => text.length;
  const { default: wide } = await import('string-width');
  return (text) => (isNarrow(text) ? text.length : wide(text));
}

/** Cuts or pads a text to exactly `width`. */
export function fit(
  text: string,
  { right, cut, width }: { right?: boolean; cut?: 'end' | 'start'; width: number },
  widthOf: Measure,
): string {
  let shown = text;
  if (widthOf(text) > width) {
    const kept = cut === 'start' ? Array.from(text).slice(-width) : Array.from(text).slice(0, width);
    while (kept.length > 0 && widthOf(kept.join('')) >= width) kept.splice(cut === 'start' ? 0 : -1, 1);
    shown = cut === 'start' ? `…${kept.join('')}` : `${kept.join('')}…`;
  }
  const padding = ' '.repeat(Math.max(0, width - widthOf(shown)));
  return right ? padding + shown : shown + padding;
}

/** Breaks a line at its spaces, or anywhere in a run that has none, as Chinese has none. */
export function wrapToWidth(line: string, width: number, widthOf: Measure): string[] {
  const pieces = (line.match(/\s*\S+/g) ?? []).flatMap((word) => (widthOf(word) > width / 2 ? Array.from(word) : word));
  const lines = [''];
  for (const piece of pieces) {
    const longer = `${lines.at(-1)}${piece}`;
    if (widthOf(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(piece.trimStart());
  }
  return lines;
}
