// A measure of text that is near to four times its tokens: an ASCII character weighs 1, and any other 4.

const weightOfCharacter = (character: string): number => (character <= '\x7f' ? 1 : 4);

export function weightOf(text: string): number {
  if (Buffer.byteLength(text) === text.length) return text.length;
  let weight = 0;
  for (const character of text) weight += weightOfCharacter(character);
  return weight;
}

/** Gives the characters that lie wholly between two weights, each counted from the text's start. */
export function sliceByWeight(text: string, from: number, to: number): string {
  let [weight, start, end] = [0, 0, 0];
  for (const character of text) {
    if (weight < from) start += character.length;
    weight += weightOfCharacter(character);
    if (weight > to) break;
    end += character.length;
  }
  return text.slice(start, end);
}
