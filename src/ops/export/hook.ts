// An export after one of Kimi Code's hook events.
import { existsSync } from 'node:fs';
import { UsageError } from '../../base/diagnostics.js';
import { asName, asObject, tryParse } from '../../base/json.js';
import { isDelegating } from '../../kimi/home/delegating.js';
import { defaultHome } from '../../kimi/home/home-files.js';
import { exportBundle, type ExportOptions } from './export.js';
import type { ExportReport } from './report.js';

/** `event` is the JSON that Kimi passes to a hook. Nothing is exported when a later event is sure to do that. */
export async function exportAfterHook(event: string, options: ExportOptions): Promise<ExportReport | undefined> {
  const { session_id: named, hook_event_name: name } = asObject(tryParse(event)) ?? {};
  const sessionId = asName(named);
  if (sessionId === undefined) throw new UsageError("--hook needs Kimi's JSON, with a session_id, on standard input");
  if (name === 'Stop' && isDelegating(sessionId)) return undefined;
  // Whatever else the settings name, the session is in the home of the Kimi that runs the hook.
  const sources = [...(options.sources ?? []), ...[defaultHome()].filter(existsSync)];
  return exportBundle({ ...options, sources, sessions: [sessionId], recall: false });
}
