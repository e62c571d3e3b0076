// What a shell command did to files, as far as its own words say. Blame, patches, briefs and searches all ask here.
import { textOf, type ToolCall, type ToolResult } from '../../asr/model.js';
import { asObject, asString } from '../../base/json.js';
import { movesBy } from '../../base/shell/moves.js';
import { printedBy } from '../../base/shell/printed-text.js';
import { discardsBy, reachOf, type Discarded } from '../../base/shell/reach.js';
import { operandsOf, pathFrom, stepsOf, type Step } from '../../base/shell/steps.js';
import { exitCodeOf } from '../status.js';
import type { CommandChange } from './activity.js';
import { changesByDiff } from './diffs.js';

export interface CommandEffects {
  /** The changes whose text it spells out, in order. A command that is not known to have succeeded has none. */
  changes: CommandChange[];
  /** Where else it may have written lines: in a file or folder, or with no path anywhere in the work tree of `dir`. */
  reach: { dir?: string; path?: string }[];
  discards: (Discarded & { dir?: string })[];
}

/** `cwd` is the session's folder. */
export function effectsOfCommand(
  call: Pick<ToolCall, 'kind' | 'input'> | undefined,
  result: ToolResult | undefined,
  cwd: string | undefined,
): CommandEffects {
  const effects: CommandEffects = { changes: [], reach: [], discards: [] };
  const input = asObject(call?.input);
  const command = result?.exec?.command ?? asString(input?.command);
  const wasRefused = result?.local?.callOutcome === 'rejected' || result?.local?.callOutcome === 'blocked';
  if (call?.kind !== 'execute' || typeof command !== 'string' || !result || wasRefused) return effects;
  const exitCode = exitCodeOf({ result });
  const steps = stepsOf(command, result.exec?.cwd ?? pathFrom(cwd, asString(input?.cwd) ?? '.'));
  const hasRun = stepsThatRan(steps, exitCode, COMPLAINT.test(textOf(result.content)));
  const script = new Script();
  for (const step of steps) {
    const dir = step.dir ?? cwd;
    const { changes, unknown } = script.run(step, exitCode === 0 && hasRun.has(step));
    for (const change of changes) effects.changes.push(change);
    for (const path of unknown) effects.reach.push({ dir, path });
    for (const each of hasRun.has(step) ? discardsBy(step) : []) effects.discards.push({ ...each, dir: step.dir });
  }
  return effects;
}

/** These seldom fail, so what follows them with `&&` is taken to have run. */
const PREPARES = /^(?::|cat|cd|chmod|echo|export|mkdir|printf|set|tee|touch)$/;

/** The shell could not open a file or a folder, or one of the programs whose changes we follow has failed. */
const COMPLAINT =
  /^(?:\S{0,40}sh: .{0,400}: (?:No such file|No space|Not a dir|Is a dir|Permission denied|Read-only|cannot overwrite)|(?:cat|mv|patch|rm|tee): |error: .{0,400}(?:patch|pathspec|already exists)|Hunk #\d+ FAILED)/m;

/** A script's exit code is that of its last list of commands, and says nothing of the conditions or failures in earlier ones. */
function stepsThatRan(steps: readonly Step[], exitCode: number | undefined, hasComplaint: boolean): Set<Step> {
  const ran = new Set<Step>();
  if (exitCode === undefined) return ran;
  const lastList = steps.findLastIndex(({ before, isNested }) => !isNested && before !== '&&' && before !== '|');
  let isConditional = false;
  for (const [index, step] of steps.entries()) {
    const { name, args, before, then, isOptional } = step;
    if (before === '&&') isConditional ||= !PREPARES.test(steps[index - 1]?.name ?? '');
    else if (before !== '|') isConditional = false;
    const isProven = exitCode === 0 && index >= lastList;
    if (!isOptional && then !== '&' && (isProven || !(isConditional || hasComplaint))) ran.add(step);
    if (name === 'exit' && (exitCode !== 0 || !/^[1-9]/.test(args[0] ?? ''))) break;
  }
  return ran;
}

/** Follows text through pipes, and through the files that the script itself writes. */
class Script {
  readonly #files = new Map<string | undefined, string>();
  #piped?: string;

  /** `unknown` are the places that the step may have changed in another way. An entry without a path is anywhere. */
  run(step: Step, isSure: boolean): { changes: CommandChange[]; unknown: (string | undefined)[] } {
    const { name, args, dir, output } = step;
    const input = this.#inputOf(step);
    const printed = name === 'tee' ? input : name === 'cat' ? this.#joinedBy(step, input) : printedBy(step);
    this.#piped = output || !isSure ? undefined : printed;

    const sentTo = (word: string | undefined, appends: boolean): [string | undefined, boolean][] =>
      word?.startsWith('/dev/') ? [] : [[pathFrom(dir, word), appends]];
    const teeAppends = args.some((word) => /^(?:-i?ai?|--append)$/.test(word ?? ''));
    const targets = [
      ...(name === 'tee' ? operandsOf(step).flatMap((word) => sentTo(word, teeAppends)) : []),
      ...(output ? sentTo(output.path, output.appends) : []),
    ];
    const own = isSure ? this.#ownChanges(step, input) : [];
    const changes = [...own];
    const unknown = own.length > 0 || name === 'tee' ? [] : [...(reachOf(step) ?? [undefined])];
    for (const [path, appends] of targets) {
      if (path === undefined || printed === undefined || !isSure) unknown.push(path);
      else changes.push(appends ? { kind: 'append', path, text: printed } : written(path, printed));
    }
    for (const change of changes) this.#follow(change);
    for (const path of unknown)
      if (path === undefined) this.#files.clear();
      else this.#files.delete(path);
    return { changes, unknown };
  }

  #inputOf({ input, dir, before }: Step): string | undefined {
    if (input) return input.text ?? this.#files.get(pathFrom(dir, input.path));
    return before === '|' ? this.#piped : undefined;
  }

  #joinedBy({ args, dir }: Step, input: string | undefined): string | undefined {
    const texts = (args.length > 0 ? args : ['-']).map((word) =>
      word === '-' ? input : this.#files.get(pathFrom(dir, word)),
    );
    const length = texts.reduce((all, text) => all + (text?.length ?? Infinity), 0);
    return length > MOST_JOINED ? undefined : texts.join('');
  }

  #ownChanges(step: Step, input: string | undefined): CommandChange[] {
    if (step.name === 'git apply' || step.name === 'patch')
      return changesByDiff(step, (word) => (word === '-' ? input : this.#files.get(pathFrom(step.dir, word))));
    return movesBy(step).flatMap(({ oldPath: from, path }): CommandChange[] => {
      // A text that was only staged in a temporary file is a write of its target.
      const text = this.#files.get(from);
      return text === undefined
        ? [{ kind: 'move', from, path }]
        : [{ kind: 'delete', path: from }, written(path, text)];
    });
  }

  #follow(change: CommandChange): void {
    const earlier = change.kind === 'write' ? '' : this.#files.get(change.path);
    if ('text' in change && earlier !== undefined) this.#files.set(change.path, earlier + change.text);
    else this.#files.delete(change.path);
  }
}

/** A few steps that each double a file would otherwise fill the memory. */
const MOST_JOINED = 16_000_000;

/** An agent that has not seen a file cannot repeat it, and what it has seen of one is on record. */
const written = (path: string, text: string): CommandChange => ({
  kind: 'write',
  path,
  text,
  mayRepeatOnlyKnown: true,
});
