// A session file of Claude Code: lines that each name the one before them, among lines of bookkeeping.
import { isUtf8 } from 'node:buffer';
import { rawLines } from '../../asr/checked-lines.js';
import { asName, asObject, tryParse, type JsonObject } from '../../base/json.js';
import { asAbsolutePath } from '../../base/recorded-path.js';
import { toMillis } from '../../base/time.js';

export interface Line {
  number: number;
  uuid: string;
  /** It is absent where the conversation begins, or begins anew after a compaction. */
  parent?: string;
  json: JsonObject;
}

export interface SessionFile {
  sessionId?: string;
  title?: string;
  cwd?: string;
  createdAt?: number;
  updatedAt?: number;
  /** These are the main agent's, by their `uuid` and in the file's order. */
  lines: Map<string, Line>;
  faults: { number: number; cause: string }[];
}

export function readSessionFile(path: string): SessionFile {
  const file: SessionFile = { lines: new Map(), faults: [] };
  let madeTitle: string | undefined;
  for (const { number, bytes, overflow } of rawLines(path)) {
    const whole = overflow || !isUtf8(bytes) ? undefined : asObject(tryParse(bytes.toString()));
    if (!whole) {
      file.faults.push({ number, cause: overflow ? 'is too long to be read' : 'is not a JSON object in UTF-8' });
      continue;
    }
    // This is a second copy of a result, for the screen, and often the larger one.
    const { toolUseResult: _shown, ...json } = whole;
    file.title = asName(json.customTitle) ?? file.title;
    madeTitle = asName(json.aiTitle) ?? madeTitle;
    const uuid = asName(json.uuid);
    if (uuid === undefined || json.parentUuid === undefined || json.isSidechain === true) continue;
    if (!file.lines.has(uuid)) file.lines.set(uuid, { number, uuid, parent: asName(json.parentUuid), json });
    file.sessionId = asName(json.sessionId) ?? file.sessionId;
    // Later lines name whichever folder the shell has changed to.
    file.cwd ??= asAbsolutePath(json.cwd);
    file.createdAt ??= toMillis(json.timestamp);
    file.updatedAt = toMillis(json.timestamp) ?? file.updatedAt;
  }
  return { ...file, title: file.title ?? madeTitle };
}
