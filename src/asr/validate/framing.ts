// ASR-001 and ASR-005: from the bytes of a file to its records.
import { isUtf8 } from 'node:buffer';
import { visit } from 'jsonc-parser';
import type { InputFile, RawLine } from '../../base/input-file.js';
import { isObject, tryParse, type JsonObject } from '../../base/json.js';
import { countKeys, outline, trimEnd } from '../../base/json-scan.js';
import { MiB } from '../../base/limits.js';
import { STREAM_DEPTH, STREAM_LINE_BYTES } from '../stream.js';
import type { Findings } from './findings.js';
import { pointerTo } from './shape.js';

/** Reports and skips what is not a record. Returns the number of complete lines. */
export function eachRecord(
  file: InputFile,
  findings: Findings,
  take: (record: JsonObject, line: number) => void,
): number {
  let count = 0;
  for (const line of file.lines({ limit: STREAM_LINE_BYTES })) {
    const record = parse(line, findings);
    if (record) take(record, line.number);
    count = line.number;
  }
  if (file.committedSize() < file.size) findings.breach('incomplete-line', count + 1);
  return count;
}

function parse({ number, bytes, overflow }: RawLine, findings: Findings): JsonObject | undefined {
  const refuse = (code: string, message: string): undefined => {
    findings.error('ASR-001', code, number, '', message);
  };
  if (overflow) return refuse('limit', `the line is longer than the limit of ${STREAM_LINE_BYTES / MiB} MiB`);
  if (trimEnd(bytes) === 0) return refuse('blank-line', 'the line is blank');
  if (!isUtf8(bytes)) return refuse('invalid-utf8', 'the line is not valid UTF-8');
  const text = bytes.toString();
  const { keys, depth } = outline(text);
  if (depth > STREAM_DEPTH)
    return refuse('limit', `the line is nested deeper than the limit of ${STREAM_DEPTH} levels`);
  const value = tryParse(text);
  if (value === undefined)
    return refuse(
      'invalid-json',
      text.startsWith('\uFEFF') ? 'the line starts with a byte order mark' : 'the line is not valid JSON',
    );
  if (!isObject(value)) return refuse('not-object', 'the line is not a JSON object');
  if (countKeys(value) !== keys) {
    for (const pointer of repeatedKeys(text))
      findings.error('ASR-001', 'duplicate-key', number, pointer, 'the key is repeated');
  }
  return value;
}

function repeatedKeys(text: string): string[] {
  const pointers: string[] = [];
  const open: Set<string>[] = [];
  visit(text, {
    onObjectBegin: () => void open.push(new Set()),
    onObjectEnd: () => void open.pop(),
    onObjectProperty(key, _offset, _length, _line, _column, path) {
      if (open.at(-1)?.has(key)) pointers.push(pointerTo([...path(), key]));
      open.at(-1)?.add(key);
    },
  });
  return pointers;
}
