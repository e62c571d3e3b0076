// Where a container may have secrets: in all that an export of it would hold.
import { join } from 'node:path';
import type { Redaction } from '../../asr/model.js';
import type { Diagnostic } from '../../base/diagnostics.js';
import { InputFile, withoutBom } from '../../base/input-file.js';
import { asNumber } from '../../base/json.js';
import { toMillis } from '../../base/time.js';
import { journalPath, type Container } from '../../kimi/home/container.js';
import { findState, STATE_FILE } from '../../kimi/home/state-file.js';
import { readLine } from '../../kimi/lines/journal.js';
import { isUntouched, isWholeJson } from '../../kimi/redaction/files.js';
import type { Redactor } from '../../redact/redactor.js';
import { inputsOf } from '../inventory.js';
import { inJson, inText, type Marked, type Part, type Passage } from '../passage.js';

export function partsOfContainer(container: Container, diagnostics: Diagnostic[]): Part[] {
  const state = findState(container.dir);
  return inputsOf(container, false, diagnostics).map((path): Part => {
    const file = join(container.dir, path);
    const agentId = /^agents\/([^/]+)\/wire\.jsonl(?:\.bak)?$/.exec(path)?.[1];
    const superseded = agentId !== undefined && path !== journalPath(agentId);
    function* lines(redactor: Redactor | undefined, input: InputFile, offset: number): Generator<Passage> {
      for (const { bytes, overflow } of input.lines({ from: { number: 1, offset } })) {
        const marked = overflow ? inText(overflow(), redactor) : inJournalLine(withoutBom(bytes), redactor);
        if (marked.markers.size > 0) yield { path: journalPath(agentId as string), agentId, superseded, ...marked };
      }
    }
    return {
      file,
      *read(redactor) {
        using input = new InputFile(file);
        if (agentId !== undefined) yield* lines(redactor, input, 0);
        else yield { path: path === state ? STATE_FILE : path, ...inFile(path, input, redactor) };
      },
      growing: agentId === undefined || superseded || container.zip ? undefined : { agentId, read: lines },
    };
  });
}

export function inJournalLine(original: Buffer, redactor: Redactor | undefined, earlier?: Redaction): Marked {
  const marked = inJson(original, redactor, earlier);
  if (marked.markers.size === 0) return marked;
  const time = (): number | undefined => {
    const line = readLine({ number: 0, bytes: marked.bytes ?? original });
    return toMillis(asNumber(line?.problem === undefined ? line?.records[0]?.time : undefined));
  };
  return { ...marked, time };
}

export function inFile(path: string, file: InputFile, redactor: Redactor | undefined, earlier?: Redaction): Marked {
  if (isUntouched(path, file)) return { markers: new Set() };
  return isWholeJson(path, file)
    ? { ...inJson(withoutBom(file.read(0, file.size)), redactor, earlier), bytes: undefined }
    : inText(file.chunks(), redactor, earlier);
}
