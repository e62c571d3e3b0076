// The secrets that bear on an answer: those of every session, and those that the repository's own text gives away.
import { streamRedactor } from '../../catalog/stream/grammar.js';
import type { Known } from '../../redact/known.js';
import { redactPlain, secretsByMarker } from '../../redact/plain-text.js';
import type { Redactor } from '../../redact/redactor.js';
import { isDistinctive } from '../../redact/words.js';

export class Secrets {
  readonly #redactor: Redactor;

  constructor(known: Known) {
    this.#redactor = streamRedactor(known);
  }

  /** Returns the secrets in these texts by their markers. From now on they are also redacted where they stand bare. */
  learnFromTexts(texts: Iterable<string>): Map<string, string> {
    const found = secretsByMarker(texts, this.#redactor);
    this.#redactor.hideValues([...found.values()].filter(isDistinctive));
    return found;
  }

  redact(text: string, options?: { keepLines: boolean }): string {
    return redactPlain(text, this.#redactor, options);
  }
}
