import { compare } from '../base/collections.js';
import { pathKey } from '../base/recorded-path.js';
import { cwdOf, type SessionSummary } from '../session/summary.js';

/** Gives all spellings of one folder the same name: the first of them in code-unit order. */
export function projectNames(sessions: readonly SessionSummary[]): (session: SessionSummary) => string | undefined {
  const [byKey, byCwd] = [new Map<string, string>(), new Map<string | undefined, string>()];
  for (const cwd of [...new Set(sessions.flatMap((session) => cwdOf(session) ?? []))].sort(compare)) {
    const key = pathKey(cwd);
    if (!byKey.has(key)) byKey.set(key, cwd);
    byCwd.set(cwd, byKey.get(key) ?? cwd);
  }
  return (session) => byCwd.get(cwdOf(session));
}
