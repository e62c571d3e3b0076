// Redaction for summaries, which skip tool output and keep little text. They look the other way round:
// only text with a word that could be a secret needs to know the secrets of its session.
import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../../base/input-file.js';
import type { Redactor } from '../../redact/redactor.js';
import { mayHoldSecret } from '../../redact/words.js';
import type { KeptText } from '../../session/summariser.js';
import type { LaneCheckpoints } from '../lane-checkpoints.js';
import type { SessionSource } from '../reader.js';
import { rulesFor, secretsIn } from '../secrets-scan.js';
import { sessionStamp } from '../session-files.js';

/** More than an excerpt shows, and then enough of the word in which its cut falls. */
const OPENING = /^(?:\s*\S){0,200}\S{0,16}/;

export interface Consultation {
  /** The session's, from before it was read. */
  stamp?: string;
  /** Some text held a secret that only the rest of the session gives away. */
  heldSecret: boolean;
}

export class ExcerptRedactor implements KeptText {
  /** Set once a result has depended on the rest of the session. */
  consulted?: Consultation;
  #known?: { redactor: Redactor; digest: string };

  constructor(
    private readonly source: SessionSource,
    private readonly rules: Redactor,
    private readonly checkpoints?: LaneCheckpoints,
  ) {}

  /** A digest of the session's secrets, if any text so far has depended on them. */
  get basis(): string | undefined {
    return this.#known?.digest;
  }

  /** Whether text that was redacted on that basis would come out the same now. */
  stillHolds(basis: string | undefined): boolean {
    return basis === undefined || basis === this.#consult().digest;
  }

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
    return rulesFor(this.source).value(models);
  }

  #redacted<T>(redact: (redactor: Redactor) => T, original: T, kept: (value: T) => string): T {
    const byRules = redact(this.rules);
    // A marker can be shorter than its secret, and so bring later words into the excerpt.
    if (!mayHoldSecret(kept(original)) && !mayHoldSecret(kept(byRules))) return byRules;
    const redacted = redact(this.#consult().redactor);
    if (this.consulted && !isDeepStrictEqual(redacted, byRules)) this.consulted.heldSecret = true;
    return redacted;
  }

  #consult(): { redactor: Redactor; digest: string } {
    if (this.#known) return this.#known;
    const { source, rules, checkpoints } = this;
    const stamp = sessionStamp(source);
    // A lane that was opened earlier is read as it was then.
    this.consulted = { stamp: checkpoints?.touched ? undefined : stamp, heldSecret: false };
    const known = secretsIn(source, rules, { checkpoints });
    const digest = sha256(JSON.stringify([known.values.toSorted(), known.markers.toSorted()]));
    return (this.#known = { redactor: rules.knowing(known), digest });
  }
}
