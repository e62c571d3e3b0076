// What a joined `Edit` or `Write` did, and what Kimi's file history says of the file before it.
import type { FileChange, FileState, SeenFile, ToolResult } from '../../asr/model.js';
import { asName, asObject, type JsonObject } from '../../base/json.js';
import { pathKey, resolveRecorded } from '../../base/recorded-path.js';
import { HIDDEN_DIGEST } from '../../redact/marker.js';
import type { Baseline, OpenCall } from './pending.js';
import type { Body, Slot } from './slot.js';
import type { Handler, LaneState } from './state.js';

export const isEdit = ({ name }: OpenCall): boolean => name === 'Edit' || name === 'Write';

/** Written before a turn's first edit of a file. Under `main`, it also stands for a subagent's edit. */
export const fileTracked: Handler = (record, slot, lane) => {
  const [path, entry] = [asName(record.path), asObject(record.entry)];
  if (path === undefined || !entry) return;
  expectCopy(entry, lane);
  noteSeen(path, entry, slot, lane);
  const existed = typeof entry.key === 'string' || entry.oversize === true;
  if (!existed && entry.key !== null) return;
  lane.baselines.set(pathKey(resolveRecorded(path, lane.cwd)), { existed, sha256: digestOf(entry) });
};

export const fileCheckpoint: Handler = (record, slot, lane) => {
  for (const [path, value] of Object.entries(asObject(record.entries) ?? {})) {
    const entry = asObject(value) ?? {};
    expectCopy(entry, lane);
    noteSeen(path, entry, slot, lane);
  }
};

function noteSeen(recorded: string, entry: JsonObject, slot: Slot, lane: LaneState): void {
  const [path, key, sha256] = [resolveRecorded(recorded, lane.cwd), asName(entry.key), digestOf(entry)];
  let file: SeenFile | undefined;
  if (key !== undefined && (sha256 !== undefined || entry.contentHash === HIDDEN_DIGEST))
    file = { path, sha256, copy: `agents/${lane.context.agentId}/${key}` };
  else if (entry.key === null && entry.oversize !== true) file = { path };
  if (file) (slot.notes.files ??= []).push(file);
}

const digestOf = ({ contentHash }: JsonObject): string | undefined =>
  typeof contentHash === 'string' && /^[0-9a-f]{64}$/.test(contentHash) ? contentHash : undefined;

function expectCopy(entry: JsonObject, lane: LaneState): void {
  const key = asName(entry.key);
  if (key === undefined || lane.losses.has('file_history')) return;
  lane.named.expect(`agents/${lane.context.agentId}/${key}`, 'file_history');
  // Once Kimi has pruned a file's copies, it gives their names to new ones.
  const digest = digestOf(entry);
  if ((lane.copies.get(key) ?? digest) !== digest) lane.losses.add('file_history');
  lane.copies.set(key, digest);
}

/** Kimi looks at a step's files before it runs any of its calls, so an earlier call may have changed this one since. */
export function takeBaseline(call: OpenCall, lane: LaneState): Baseline | undefined {
  if (lane.baselines.size === 0 || call.path === undefined || !isEdit(call)) return undefined;
  const key = pathKey(call.path);
  const baseline = lane.baselines.get(key);
  lane.baselines.delete(key);
  const leavesItAlone = (other: OpenCall): boolean =>
    isEdit(other)
      ? other.path !== undefined && pathKey(other.path) !== key
      : other.record?.kind !== 'execute' && other.record?.kind !== 'other';
  return baseline && call.step?.calls.every(leavesItAlone) ? baseline : undefined;
}

/** Kimi flags these as errors, though it does not know whether the tool had done its work. */
const CUT_SHORT = /^(?:Tool execution was interrupted|The user manually interrupted|Tool "\w+" (?:was )?aborted)/;

export const isCutShort = (text: string): boolean => CUT_SHORT.test(text);

export function fileChangeOf(call: OpenCall, result: ToolResult['status'], text: string): Body<FileChange> | undefined {
  const { id, name, args, path, baseline } = call;
  if (path === undefined || !isEdit(call)) return undefined;
  const status = result === 'completed' ? 'applied' : isCutShort(text) ? 'unknown' : result;
  const before: FileState | undefined =
    baseline?.sha256 === undefined ? undefined : { objectId: baseline.sha256, objectIdType: 'sha256' };
  const { old_string: oldText, new_string: newText, content } = args;
  if (name === 'Edit') {
    const edits = typeof oldText === 'string' && typeof newText === 'string' ? [{ oldText, newText }] : undefined;
    return { type: 'file_change', path, op: 'modify', status, callId: id, before, edits };
  }
  // `Write` itself does not say whether the file existed, and an append holds all of it only if it did not.
  const op = baseline === undefined ? 'unknown' : baseline.existed ? 'modify' : 'add';
  const whole = status === 'applied' && (args.mode !== 'append' || op === 'add');
  const after = whole && typeof content === 'string' ? { text: content } : undefined;
  return { type: 'file_change', path, op, status, callId: id, before, after };
}

/** Output that is not the file's lines as they are: a line was cut, or its characters were changed for display. */
const INEXACT_READ = /were truncated\.|Line \d+ fragment: |carriage-return line endings|Detected file encoding/;

/** What a successful call tells of its file, and a `file_change` has no field for. */
export function noteFileFacts({ name, args }: OpenCall, text: string, note: string | undefined, slot: Slot): void {
  if (name === 'Write' && args.mode === 'append') slot.notes.appended = true;
  else if (name === 'Edit') {
    const count = Number(/^Replaced (\d{1,9}) occurrences /.exec(text)?.[1]);
    if (count > 1) slot.notes.replaced = count;
  } else if (name === 'Read') {
    // Before results had a `note`, it was the last line.
    const notice = note ?? text.slice(text.lastIndexOf('\n') + 1);
    const total = /^<system>.*?Total lines in file: (\d{1,9})\./.exec(notice)?.[1];
    if (total !== undefined && !INEXACT_READ.test(notice)) slot.notes.read = { totalLines: Number(total) };
  }
}

/** A lone `cat` of one file, with a name that the shell takes as it stands. */
const CAT = /^\s*cat +(?:'([^'-][^']*)'|"([^"$`\\-][^"$`\\]*)"|([\p{L}\p{N}_./][\p{L}\p{N}_./-]*))\s*$/u;

/** Notes the file that a lone `cat` printed. The command must have succeeded, with all its output there. */
export function notePrinted({ cwd }: OpenCall, command: string, text: string, slot: Slot): void {
  const path = CAT.exec(command)?.slice(1).join('');
  // For no output, Kimi has a line of its own.
  if (path && text.includes('\n'))
    slot.notes.printed = { path: resolveRecorded(path, cwd), totalLines: text.replace(/\n$/, '').split('\n').length };
}
