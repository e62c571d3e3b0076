// The values that a run knows to be secrets: those that any copy of any session gives away, and those remembered.
import { CACHES_WITH_TEXT, clearCaches } from '../base/cache.js';
import { upsert } from '../base/collections.js';
import { causeOf, diagnostic, isFileFault, unlessFileFault, type Diagnostic } from '../base/diagnostics.js';
import { contains, realPath } from '../base/paths.js';
import type { RunOptions } from '../base/pool.js';
import { privateKey } from '../base/private-key.js';
import { markerOfFingerprint } from '../redact/fingerprint.js';
import { knowing, NOTHING_KNOWN, rulesOf, type Known, type RedactOptions } from '../redact/known.js';
import { keyedMarker } from '../redact/marking.js';
import { keepSealed, knownBeforehand, remember, rememberedFile } from '../redact/remembered.js';
import { needsScan, type SessionSource } from './reader.js';
import { Rows } from './rows/rows.js';
import { hideInMessages } from './safe-messages.js';
import { joinScans, scanForValues, scanLooseFiles, type Scan } from './secrets-scan.js';

export class KnownValues {
  readonly rows: Rows;
  readonly #beforehand: Known;
  readonly #remembered: Set<string>;
  readonly #usesCache: boolean;
  #hasWarned = false;

  constructor(options: RedactOptions & RunOptions & { cache?: boolean }) {
    this.#beforehand = knownBeforehand(options);
    this.#remembered = new Set(this.#beforehand.fingerprints);
    this.#usesCache = options.cache !== false;
    this.rows = new Rows({ ...rulesOf(options), swaps: this.#beforehand.swaps }, options);
  }

  /**
   * Scans the copies, as far as their rows do not tell already, and summarises some in the same pass.
   * What the sessions of the person's own homes give away is remembered. A bundle, a stream or a zip may be anyone's.
   */
  async learn(
    copies: readonly SessionSource[],
    toSummarise: readonly SessionSource[],
    ownHomes: readonly string[],
    diagnostics: Diagnostic[],
  ): Promise<Known> {
    const before = this.#beforehand;
    const mustScan = needsScan(before);
    const toScan = copies.filter(mustScan);
    await this.rows.update(toScan, toSummarise);

    const homes = ownHomes.map(realPath);
    const [own, others]: [Scan[], Scan[]] = [[], []];
    const listed = copies.flatMap(({ redacted }) => redacted?.markers ?? []);
    const markersIn = new Map<string, string[]>();
    const guessable = new Set<string>();
    for (const source of toScan) {
      const { found, passing, markers, random } = this.rows.of(source).row?.scan ?? {};
      if (!(found ?? passing ?? markers)) continue;
      const isIn = (home: string): boolean => (source.zip ? home === source.origin : contains(home, source.dir));
      const isOwn = source.format === 'home' && homes.some(isIn);
      (isOwn ? own : others).push({ found, passing });
      if (source.redacted?.isBeforeKeys)
        for (const marker of markers ?? []) if (!random?.includes(marker)) guessable.add(marker);
      // A bundle lists those of its markers that are worth looking for, unless it has layout 1.
      if (markers && !source.redacted) upsert(markersIn, source.nativeId, () => []).push(...markers);
      else if (markers && !source.redacted?.markers) listed.push(...markers);
    }
    const origins = new Set(copies.map(({ format, zip, origin }) => (format === 'home' && !zip ? origin : undefined)));
    for (const home of new Set([...homes, ...origins]))
      if (home !== undefined)
        (homes.some((each) => contains(each, home)) ? own : others).push(scanLooseFiles(home, before, this.#usesCache));
    const { found = [], passing = [] } = joinScans([...own, ...others]);
    for (const fingerprint of [...before.fingerprints, ...found]) guessable.delete(markerOfFingerprint(fingerprint));
    const swaps = {
      ...Object.fromEntries([...guessable].map((marker) => [marker, keyedMarker(marker)])),
      ...before.swaps,
    };
    const known = {
      ...knowing({ ...before, swaps }, [...found, ...passing], listed),
      markersIn: Object.fromEntries(markersIn),
    };

    const kept = new Set(known.fingerprints);
    const fresh = (joinScans(own).found ?? []).filter((each) => kept.has(each) && !this.#remembered.has(each));
    for (const each of fresh) this.#remembered.add(each);
    this.#remember(fresh, diagnostics);
    if (this.rows.clean(known)) {
      await this.rows.update([], toSummarise);
      this.rows.clean(known);
    }
    hideInMessages(known);
    return known;
  }

  /** With the text of each false hit that one of the scanned copies still has, to put back where only a marker is left. */
  withFalseHits(known: Known, copies: readonly SessionSource[]): Known {
    const swaps = { ...known.swaps };
    for (const marker of known.exempt.filter((each) => !Object.hasOwn(swaps, each))) {
      const hasIt = (fingerprint: string): boolean => markerOfFingerprint(fingerprint) === marker;
      const source = copies.find((copy) => this.rows.of(copy).row?.scan?.found?.some(hasIt));
      const found = source && scanForValues(source, NOTHING_KNOWN).values.get(marker);
      if (!found) continue;
      swaps[marker] = found.value;
      unlessFileFault(() => keepSealed([[marker, found]]));
    }
    return { ...known, swaps };
  }

  /** For an answer that shows no text. */
  async summariseOnly(sources: readonly SessionSource[]): Promise<void> {
    await this.rows.update([], sources);
    this.rows.clean(this.#beforehand, { onlyNew: true });
  }

  #remember(fingerprints: readonly string[], diagnostics: Diagnostic[]): void {
    const { path, fault } = privateKey();
    const warn = (file: string, cause: string, effect: string): void => {
      if (!this.#hasWarned) diagnostics.push(diagnostic('state-unwritable', file, `${cause}; ${effect}`));
      this.#hasWarned = true;
    };
    if (fault !== undefined)
      warn(path, fault, 'this run uses a key of its own, so its markers differ from others and it remembers no secret');
    else if (fingerprints.length > 0) {
      try {
        remember(fingerprints);
      } catch (error) {
        if (!isFileFault(error)) throw error;
        warn(rememberedFile(), causeOf(error), 'the secrets that this run found are not remembered');
      }
      // These may hold a value from before it was known, also in the rows of sources that this run does not read.
      this.rows.detach();
      unlessFileFault(() => clearCaches(undefined, CACHES_WITH_TEXT));
    }
  }
}
