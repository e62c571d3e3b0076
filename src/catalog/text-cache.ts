// The caches that hold text from sessions.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Cache } from '../base/cache.js';
import { unlessFileFault } from '../base/diagnostics.js';
import { sha256 } from '../base/input-file.js';
import { listDir, userFolder } from '../base/paths.js';
import { ruleIdsOf } from '../redact/rule.js';

const KINDS = ['summaries', 'activity'] as const;

/** What was cached under other rules may hold text that these remove, so none of it is left behind. */
export function openTextCache<Value>(
  kind: (typeof KINDS)[number],
  redact: readonly string[],
  scope: unknown,
): Cache<Value> {
  const rules = sha256(JSON.stringify(ruleIdsOf(redact))).slice(0, 16);
  const dir = userFolder('cache');
  const isOutdated = (name: string): boolean =>
    KINDS.some((each) => name.startsWith(`${each}-`) && !name.startsWith(`${each}-${rules}`));
  unlessFileFault(() => {
    for (const { name } of listDir(dir)) if (isOutdated(name)) rmSync(join(dir, name), { force: true });
  });
  return new Cache(`${kind}-${rules}`, scope);
}
