import { createRequire } from 'node:module';

export const PRODUCER = 'kimi-asr';
export const VERSION: string = (createRequire(import.meta.url)('../../package.json') as { version: string }).version;

/** Digests of the source, which the build writes. Nobody has to remember to raise them. */
const DIGESTS = createRequire(import.meta.url)('../build.json') as Record<'all' | 'streams' | 'rules', string>;
/** What a cache or a checkpoint depends on: all of the code. */
export const BUILD = DIGESTS.all;
/** The code that decides what a stream holds. */
export const STREAM_BUILD = DIGESTS.streams;
/** The code that decides what is redacted. */
export const RULES_BUILD = DIGESTS.rules;

/** Whether a version is later than another, by default this release's. */
export function isNewerVersion(version: string, than = VERSION): boolean {
  const numbers = (text: string): number[] => text.split('.', 3).map((part) => parseInt(part) || 0);
  const own = numbers(than);
  return (
    (numbers(version)
      .map((part, index) => part - (own[index] ?? 0))
      .find(Boolean) ?? 0) > 0
  );
}
