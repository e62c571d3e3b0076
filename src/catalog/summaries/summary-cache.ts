// Lane summaries, kept for as long as the files behind them are untouched.
import { evictFromCaches, stampOf, type Cache } from '../../base/cache.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import type { LaneSummary } from '../../session/lane-summary.js';
import type { SessionSource } from '../reader.js';
import { readerOf } from '../readers.js';
import { sessionStamp } from '../session-files.js';
import { openTextCache } from '../text-cache.js';
import type { Summarised } from './summary-job.js';

interface Cached {
  lane: LaneSummary;
  /** Of the lane's file and its context. */
  stamp: string;
  /** The whole session's stamp, if a secret found anywhere in it could change the summary's text. */
  session?: string;
  /** The lane's size, if it has a checkpoint to go on from. */
  resumableAt?: number;
}

export interface Lookup {
  current: LaneSummary[];
  /** The lanes to read, each with the number of bytes that this is likely to take. */
  needed: { agentId: string; bytes: number }[];
  /** Those that were cached, and have been written to since. */
  changed: string[];
}

/** An entry holds its own stamp, because one that is out of date still tells how much has changed. */
const ANY = '';

const keyOf = (id: string, agentId: string): string => `${id}/${agentId}`;

export class SummaryCache {
  readonly #cache: Cache<Cached>;
  /** The lanes that are yet to be summarised, as they were before they were read. */
  readonly #pending = new Map<string, { stamp?: string; size: number }>();
  readonly #exposed: string[] = [];

  constructor(redact: readonly string[], scope: unknown) {
    this.#cache = openTextCache('summaries', redact, scope);
  }

  lookUp(source: SessionSource): Lookup {
    const lookup: Lookup = { current: [], needed: [], changed: [] };
    const context = readerOf(source).contextStamp(source);
    let whole: string | undefined;
    for (const { agentId, path, size } of source.lanes) {
      const own = context === undefined ? undefined : stampOf([path]);
      const [key, stamp] = [keyOf(source.id, agentId), own && `${own}${context}`];
      const cached = this.#cache.get(key, ANY);
      if (
        cached &&
        cached.stamp === stamp &&
        (cached.session === undefined || cached.session === (whole ??= sessionStamp(source)))
      ) {
        lookup.current.push(cached.lane);
        continue;
      }
      this.#pending.set(key, { stamp, size });
      const grown = size - (cached?.resumableAt ?? 0);
      lookup.needed.push({ agentId, bytes: grown < 0 ? size : grown });
      if (cached && (cached.resumableAt !== undefined || own === undefined || !cached.stamp.startsWith(own)))
        lookup.changed.push(agentId);
    }
    return lookup;
  }

  keep({ id }: SessionSource, { lanes, session, resumable, diagnostics }: Summarised): void {
    if (session?.heldSecret) this.#exposed.push(id);
    if (diagnostics.length > 0 || (session && session.stamp === undefined)) return;
    for (const lane of lanes) {
      const key = keyOf(id, lane.agentId);
      const { stamp, size } = this.#pending.get(key) ?? {};
      if (stamp === undefined) continue;
      const resumableAt = resumable.includes(lane.agentId) ? size : undefined;
      this.#cache.set(key, ANY, { lane, stamp, session: session?.stamp, resumableAt });
      this.#pending.delete(key);
    }
  }

  /** Writes it back, with no session but these. */
  save(ids: readonly string[]): void {
    const present = new Set(ids);
    // What was cached for other sources may be from before the secret was given away.
    unlessFileFault(() => evictFromCaches(this.#exposed));
    // An entry that is out of date and was not replaced may hold what has since turned out to be a secret.
    this.#cache.save((key) => !this.#pending.has(key) && present.has(key.slice(0, key.lastIndexOf('/'))));
  }
}
