import { basename } from 'node:path';
import { withoutBom, type InputFile } from '../../base/input-file.js';
import { asObject, tryParse } from '../../base/json.js';

/** Whether a file of JSON lines is a journal or the index of Kimi's own, by its first line and its name. */
export function isNativeFile(file: InputFile): boolean {
  const head = withoutBom(file.read(0, Math.min(file.size, 4096))).toString();
  const first = asObject(tryParse(head.split('\n', 1)[0] ?? ''));
  if (first?.type === 'metadata' && first.protocol_version !== undefined) return true;
  const isNamedSo = ['wire.jsonl', 'session_index.jsonl'].includes(basename(file.path));
  return isNamedSo && first !== undefined && first.id === undefined;
}
