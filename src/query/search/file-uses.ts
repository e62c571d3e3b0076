// What a lane did with one file.
import type { AsrRecord, FileChange, Outcome, ToolCall } from '../../asr/model.js';
import { stringsIn } from '../../base/json.js';
import { ignoresCase, isAbsolutePath, pathKey, resolveWithHome } from '../../base/recorded-path.js';
import type { CommandChange } from '../../session/edits/activity.js';
import { effectsOfCommand } from '../../session/edits/command-effects.js';
import { callOutcome } from '../../session/status.js';
import { WaitingCalls, type KnownCall } from '../../session/waiting-calls.js';
import type { FileUse, Hit } from './hit.js';
import { escapeRegExp } from './pattern.js';

export interface Use {
  /** It is set when the call's outcome is known. */
  use: FileUse;
  /** The path, or the command that names it. */
  text: string;
  span: Hit['match'];
}

const FILE_TOOLS = new Set<string | undefined>(['read', 'edit', 'delete', 'move']);
const FAILURES = new Set<string>(['failed', 'rejected', 'blocked', 'denied']);

export const nameOf = (file: string): string => file.split(/[\\/]/).at(-1) ?? '';

export class FileUses {
  /** Whether the lane read or changed the file, or tried to. A shell command counts only if it spells the change out. */
  isTouched = false;
  readonly #callsOnFile = new Set<string>();
  readonly #waiting = new WaitingCalls<Use | undefined>((known) => this.#settle(known));
  readonly #wanted: string;
  readonly #mention: RegExp;
  #cwd?: string;

  constructor(private readonly file: string) {
    this.#wanted = pathKey(isAbsolutePath(file) ? file : file.replaceAll('\\', '/'));
    this.#mention = new RegExp(
      String.raw`(?<![\p{L}\p{N}_.-])${escapeRegExp(nameOf(file))}(?![\p{L}\p{N}_/-]|\.\w)`,
      'gu',
    );
  }

  /** It must be given every record, in order. */
  of(record: AsrRecord): Use | undefined {
    if (record.type === 'session') this.#cwd = record.cwd;
    if (record.type !== 'tool_call') this.#waiting.add(record);
    const use =
      record.type === 'tool_call'
        ? this.#call(record)
        : record.type === 'file_change'
          ? this.#change(record)
          : undefined;
    this.isTouched ||= use !== undefined && use.use !== 'possible';
    return use;
  }

  /** After the last record. */
  end(): void {
    this.#waiting.end();
  }

  #call(call: ToolCall): Use | undefined {
    const path = FILE_TOOLS.has(call.kind)
      ? call.locations?.find((location) => this.#isFile(location.path))?.path
      : undefined;
    const use = path === undefined ? undefined : whole(call.kind === 'read' ? 'read' : 'unconfirmed-edit', path);
    if (use) this.#callsOnFile.add(call.callId);
    const mention =
      call.kind === 'execute' ? this.#command(call.inputText ?? stringsIn(call.input).join('\n')) : undefined;
    this.#waiting.open(call, use ?? mention);
    return use ?? mention;
  }

  #settle(known: KnownCall<Use | undefined>): void {
    const { call, result, extra: use } = known;
    if (!use) return;
    const outcome = callOutcome(known, undefined);
    if (call.kind === 'read') use.use = FAILURES.has(outcome) ? 'failed-read' : 'read';
    else if (call.kind !== 'execute') use.use = editUse(outcome);
    else if (effectsOfCommand(call, result, this.#cwd).changes.some(this.#isChanged)) use.use = 'applied-edit';
    this.isTouched ||= use.use !== 'possible';
  }

  readonly #isChanged = (change: CommandChange): boolean =>
    this.#isFile(change.path) || (change.kind === 'move' && this.#isFile(change.from));

  /** Another agent may record a change with no call that names the file. */
  #change({ callId, path, status }: FileChange): Use | undefined {
    if (this.#callsOnFile.has(callId) || !this.#isFile(path)) return undefined;
    return whole(editUse(status === 'applied' ? 'completed' : status), path);
  }

  /** A command may have changed its folder, so a name counts unless the folders written before it are other ones. */
  #command(text: string): Use | undefined {
    for (const { 0: name, index } of text.matchAll(this.#mention)) {
      const before =
        text
          .slice(Math.max(0, index - 500), index)
          .split(/[\s'"`=<>|;&(:]/)
          .at(-1) ?? '';
      const known = before.replaceAll('\\', '/').replace(/^.*(?:[$~*})][^/]*|(?:^|\/)\.\.?)\//, '');
      const [named, wanted] = [`/${known}${name}`.replace(/^\/+/, '/').toLowerCase(), `/${this.#wanted}`.toLowerCase()];
      if (wanted.endsWith(named) || named.endsWith(wanted))
        return { use: 'possible', text, span: { start: index - before.length, end: index + name.length } };
    }
    return undefined;
  }

  /** A relative path matches the end of a recorded one, at a separator. */
  #isFile(path: string): boolean {
    const resolved = resolveWithHome(path, this.#cwd);
    const recorded = pathKey(resolved);
    if (isAbsolutePath(this.file)) return recorded === this.#wanted;
    return `/${recorded}`.endsWith(`/${ignoresCase(resolved) ? this.#wanted.toLowerCase() : this.#wanted}`);
  }
}

const whole = (use: FileUse, text: string): Use => ({ use, text, span: { start: 0, end: text.length } });

const editUse = (outcome: Outcome): FileUse =>
  outcome === 'completed' ? 'applied-edit' : FAILURES.has(outcome) ? 'failed-edit' : 'unconfirmed-edit';
