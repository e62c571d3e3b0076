// All that Kimi's footer shows. Kimi runs this every second and kills it after 300 ms, so it must load and read little.
import { homedir } from 'node:os';
import { FileFacts } from '../../base/cache.js';
import { UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { asName, asObject, tryParse } from '../../base/json.js';
import { textHider } from '../../catalog/safe-messages.js';
import { statusFigures, type StatusFigures } from '../../query/status-line/figures.js';
import type { StatusLineSettings } from '../../query/status-line/snapshot.js';
import { knownBeforehand, rememberedFile } from '../../redact/remembered.js';
import { readExportRecord } from '../status/record.js';
import { claimCatchUp } from './claim.js';

export interface StatusLineOptions extends StatusLineSettings {
  /** The JSON that Kimi gives its status line. */
  input: string;
  /** With `false`, the background process ignores the settings too. */
  config?: boolean;
}

export interface StatusLine extends Omit<StatusFigures, 'needsCatchUp'> {
  /** These are as Kimi gave them, with the home folder as `~`. */
  permissionMode: string | null;
  planMode: boolean;
  model: string | null;
  folder: string | null;
  branch: string | null;
  /** The last export into the archive failed. */
  isArchiveFailing: boolean;
  diagnostics: Diagnostic[];
}

export async function statusLine({ input, config, ...settings }: StatusLineOptions): Promise<StatusLine> {
  const given = asObject(tryParse(input));
  if (!given)
    throw new UsageError("statusline needs Kimi's JSON on standard input; kimi-asr setup --status-line installs it");
  const [sessionId = '', cwd] = [asName(given.sessionId), asName(given.cwd)];
  const { needsCatchUp, window, ...figures } = statusFigures(sessionId, cwd, settings);
  const claim = needsCatchUp ? claimCatchUp() : undefined;
  if (claim !== undefined) {
    const { startInBackground } = await import('../../base/background.js');
    const flags = [`--claim=${claim}`, `--catch-up=${sessionId}`, ...(config === false ? ['--no-config'] : [])];
    startInBackground(['statusline', ...flags]);
  }

  const [permissionMode = null, model = null, folder = null, branch = null, provider = null] = redacted(
    [given.permissionMode, given.model, cwd, given.gitBranch, window?.provider].map((text) => asName(text) ?? null),
    sessionId,
    settings,
  );
  return {
    permissionMode,
    planMode: given.planMode === true,
    model,
    folder: withTilde(folder),
    branch,
    ...figures,
    window: window && { ...window, provider },
    isArchiveFailing: settings.archive !== undefined && readExportRecord(settings.archive)?.failure !== undefined,
    diagnostics: [],
  };
}

/** The rules take long to set up, and these texts seldom change. */
function redacted(texts: (string | null)[], sessionId: string, settings: StatusLineSettings): (string | null)[] {
  const facts = new FileFacts(['status-line', sessionId]);
  const question = JSON.stringify([texts, settings.redact, settings.notSecret]);
  const answer = facts.answer(sessionId, rememberedFile(), question, () => {
    const hide = textHider(knownBeforehand(settings));
    return texts.map((text) => text && hide(text));
  });
  facts.save();
  return answer;
}

function withTilde(folder: string | null): string | null {
  const rest = folder?.startsWith(homedir()) ? folder.slice(homedir().length) : undefined;
  return rest !== undefined && /^(?:$|[\\/])/.test(rest) ? `~${rest}` : folder;
}
