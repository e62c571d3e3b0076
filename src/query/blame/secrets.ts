// The secrets that bear on an answer: those of every session, and those that the repository's own text gives away.
import type { KnownSession } from '../../catalog/activity/footprints.js';
import { rulesFor, secretsIn } from '../../catalog/secrets-scan.js';
import { streamRedactor } from '../../catalog/stream/grammar.js';
import { redactPlain, secretsByMarker } from '../../redact/plain-text.js';
import type { Redactor } from '../../redact/redactor.js';
import { isDistinctive } from '../../redact/words.js';

export class Secrets {
  readonly #values = new Set<string>();
  /** By these, the secrets of a session are known without opening it. */
  readonly #markers: string[];
  #redactor?: Redactor;

  constructor(
    sessions: readonly KnownSession[],
    private readonly patterns: readonly string[] | undefined,
  ) {
    this.#markers = [...new Set(sessions.flatMap(({ markers }) => markers))];
  }

  /** For a session whose text is read unredacted. A marker alone does not find a secret of several words. */
  learnFromSession({ source, markers }: KnownSession): void {
    if (markers.length > 0) this.#learn(secretsIn(source, rulesFor(source, this.patterns)).values);
  }

  /** Returns the secrets in these texts by their markers. From now on they are also redacted where they stand bare. */
  learnFromTexts(texts: Iterable<string>): Map<string, string> {
    const found = secretsByMarker(texts, this.#current());
    this.#learn([...found.values()].filter(isDistinctive));
    return found;
  }

  redact(text: string, options?: { keepLines: boolean }): string {
    return redactPlain(text, this.#current(), options);
  }

  #learn(values: readonly string[]): void {
    for (const value of values) this.#values.add(value);
    if (values.length > 0) this.#redactor = undefined;
  }

  #current(): Redactor {
    return (this.#redactor ??= streamRedactor(this.patterns).knowing({
      values: [...this.#values],
      markers: this.#markers,
    }));
  }
}
