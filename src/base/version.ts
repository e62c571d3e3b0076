import { createRequire } from 'node:module';

export const PRODUCER = 'kimi-asr';
export const VERSION: string = (createRequire(import.meta.url)('../../package.json') as { version: string }).version;

/** Whether a version is later than this release's. */
export function isNewerVersion(version: string): boolean {
  const numbers = (text: string): number[] => text.split('.', 3).map((part) => parseInt(part) || 0);
  const own = numbers(VERSION);
  return (
    (numbers(version)
      .map((part, index) => part - (own[index] ?? 0))
      .find(Boolean) ?? 0) > 0
  );
}
