// An export after one of Kimi Code's hook events.
import { existsSync } from 'node:fs';
import { UsageError } from '../../base/diagnostics.js';
import { asName, asObject, tryParse } from '../../base/json.js';
import { defaultHome, defaultHomes } from '../../kimi/home/home-files.js';
import { isDelegating } from '../../kimi/home/running.js';
import type { ExportReport } from '../export/report.js';
import { exportAndRecord, type RecordedOptions } from '../status/recorded-export.js';

/** `event` is the JSON that Kimi passes to a hook. Nothing is exported when a later event is sure to do that. */
export async function exportAfterHook(event: string, options: RecordedOptions): Promise<ExportReport | undefined> {
  const { session_id: named, hook_event_name: name } = asObject(tryParse(event)) ?? {};
  const sessionId = asName(named);
  if (sessionId === undefined) throw new UsageError("--hook needs Kimi's JSON, with a session_id, on standard input");
  if (name === 'Stop' && isDelegating(sessionId)) return undefined;
  return exportAndRecord({ ...forHook(options), sessions: [sessionId] });
}

export const forHook = (options: RecordedOptions): RecordedOptions => ({
  ...options,
  // Whatever else the settings name, the session is in the home of the Kimi that runs the hook.
  sources: [
    ...(options.sources ?? []),
    ...(options.sources?.length ? [defaultHome()] : defaultHomes()).filter(existsSync),
  ],
  recall: false,
  isUnattended: true,
});
