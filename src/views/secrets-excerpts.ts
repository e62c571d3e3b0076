// Redaction for summaries, which skip tool output and keep little text. They look the other way round:
// only text with a word that could be a secret needs to know the secrets of its session.
import { isDeepStrictEqual } from 'node:util';
import { kimiRedactor } from '../kimi/redaction/redactor.js';
import type { Redactor } from '../redact/redactor.js';
import { mayHoldSecret } from '../redact/words.js';
import { sessionStamp } from './secrets-files.js';
import { redactorFor } from './secrets-scan.js';
import type { SessionSource } from './shelf.js';

/** More than an excerpt shows, and then enough of the word in which its cut falls. */
const OPENING = /^(?:\s*\S){0,200}\S{0,16}/;

export interface Consultation {
  /** The session's, from before it was read. */
  stamp?: string;
  /** Some text held a secret that only the rest of the session gives away. */
  heldSecret: boolean;
}

const BUILT_IN = kimiRedactor();

export class ExcerptRedactor {
  /** Set once a result has depended on the rest of the session. */
  consulted?: Consultation;
  #knowing?: Redactor;

  constructor(
    private readonly source: SessionSource,
    private readonly rules: Redactor,
  ) {}

  /** The texts of a prompt, of which only the start is kept. */
  opening(texts: readonly string[]): readonly string[] {
    const start = (all: readonly string[]): string => OPENING.exec(all.join('\n').trimStart())?.[0] ?? '';
    return this.#redacted((redactor) => texts.map((text) => redactor.text(text)), texts, start);
  }

  title(title: string): string {
    return this.#redacted((redactor) => redactor.value({ title }).title, title, String);
  }

  path(cwd: string): string {
    const names = (path: string): string => path.replace(/[/\\]/g, ' ');
    return this.#redacted((redactor) => redactor.value({ cwd }).cwd, cwd, names);
  }

  /** A model's name is no person's text, and prices go by it. */
  models<T>(models: T): T {
    return BUILT_IN.value(models);
  }

  #redacted<T>(redact: (redactor: Redactor) => T, original: T, kept: (value: T) => string): T {
    const byRules = redact(this.rules);
    // A marker can be shorter than its secret, and so bring later words into the excerpt.
    if (!mayHoldSecret(kept(original)) && !mayHoldSecret(kept(byRules))) return byRules;
    this.consulted ??= { stamp: sessionStamp(this.source), heldSecret: false };
    const redacted = redact((this.#knowing ??= redactorFor(this.source, this.rules)));
    this.consulted.heldSecret ||= !isDeepStrictEqual(redacted, byRules);
    return redacted;
  }
}
