// What a shell command did to files, as far as its own words say. Blame, patches, briefs and searches all ask here.
import { textOf, type ToolCall, type ToolResult } from '../../asr/model.js';
import { asObject, asString } from '../../base/json.js';
import { movesBy } from '../../base/shell/moves.js';
import { printedBy } from '../../base/shell/printed-text.js';
import { discardsBy, forwardFormOf, reachOf, type Discarded } from '../../base/shell/reach.js';
import { operandsOf, pathFrom, stepsOf, type Step } from '../../base/shell/steps.js';
import { exitCodeOf } from '../status.js';
import type { CommandChange } from './activity.js';
import { changesByDiff } from './diffs.js';

export interface CommandEffects {
  /** The changes whose text it spells out, in order. A command that is not known to have succeeded has none. */
  changes: CommandChange[];
  /** Where else it may have written lines: in a file or folder, or with no path anywhere in the work tree of `dir`. */
  reach: { dir?: string; path?: string }[];
  /** `changesBefore` is the number of the changes that precede it. */
  discards: (Discarded & { dir?: string; changesBefore: number })[];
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
  const succeeded = stepsThatSucceeded(steps, exitCode, COMPLAINT.test(textOf(result.content)));
  const script = new Script();
  for (const step of steps) {
    const dir = step.dir ?? cwd;
    // A step that only may have run is reason enough to doubt the lines that it would throw away.
    for (const each of [...script.reversedBy(step), ...discardsBy(step, steps)])
      effects.discards.push({ ...each, dir: step.dir, changesBefore: effects.changes.length });
    const { changes, unknown } = script.run(step, exitCode === 0 && succeeded.has(step));
    for (const change of changes) effects.changes.push(change);
    for (const path of unknown) effects.reach.push({ dir, path });
  }
  return effects;
}

/** These seldom fail, so what follows them with `&&` is taken to have run. */
const PREPARES = /^(?::|cat|cd|chmod|echo|export|mkdir|printf|set|tee|touch)$/;

/** The shell could not open a file or a folder, or one of the programs whose changes we follow has failed. */
const COMPLAINT =
  /^(?:\S{0,40}sh: .{0,400}: (?:No such file|No space|Not a dir|Is a dir|Permission denied|Read-only|cannot overwrite|command not found)|(?:cat|fatal|mv|patch|rm|tee): |error: .{0,400}(?:patch|pathspec|already exists|No such file|index)|Hunk #\d+ FAILED|\d+ out of \d+ hunks? |No file to patch)/m;

/** Whether it could fail with no message in the command's output. `patch` prints its failures as ordinary output. */
function hidesFailure({ name, args, errors, captured, then }: Step): boolean {
  if (errors === 'elsewhere' || (name === 'git apply' && args.some((word) => /^(?:-\w*q|--quiet)/.test(word ?? ''))))
    return true;
  return (errors === 'with-output' || name === 'patch') && (captured || then === '|');
}

/** What these hide concerns other steps: they end a group, or stand for `exec` or another shell. */
const AFFECTS_OTHERS = /^(?:|:|\})$/;

/**
 * A script's exit code speaks only for its last list of commands, and there only for the end of each pipeline. Any other
 * step has succeeded if it was sure to be reached, its failure would have shown, and the output has no complaint.
 */
function stepsThatSucceeded(steps: readonly Step[], exitCode: number | undefined, hasComplaint: boolean): Set<Step> {
  const succeeded = new Set<Step>();
  if (exitCode === undefined) return succeeded;
  const lastList = steps.findLastIndex(({ before, isNested }) => !isNested && before !== '&&' && before !== '|');
  const isInLastList = (index: number): boolean => exitCode === 0 && index >= lastList;
  const isProven = ({ isNested, then }: Step, index: number): boolean =>
    isInLastList(index) && !isNested && then !== '|';
  const hidesAll = steps.some((step) => AFFECTS_OTHERS.test(step.name) && hidesFailure(step));
  let isConditional = false;
  for (const [index, step] of steps.entries()) {
    const [{ name, args, before, then, isOptional }, previous] = [step, steps[index - 1]];
    if (before === '&&') isConditional ||= !previous || !PREPARES.test(previous.name) || hidesFailure(previous);
    else if (before !== '|') isConditional = false;
    const isReached = isInLastList(index) || !isConditional;
    const isUnopposed = isReached && !hasComplaint && !hidesAll && !hidesFailure(step);
    if (!isOptional && then !== '&' && (isProven(step, index) || isUnopposed)) succeeded.add(step);
    if (name === 'exit' && (exitCode !== 0 || !/^[1-9]/.test(args[0] ?? ''))) break;
    // The steps after it may have run in either folder.
    if (name === 'cd' && hidesFailure(step) && !isProven(step, index)) break;
  }
  return succeeded;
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

  /** The files of a diff that the step takes back. A diff whose text is unknown may name any file. */
  reversedBy(step: Step): Discarded[] {
    const forward = forwardFormOf(step);
    if (!forward) return [];
    const changes = this.#ownChanges(forward, this.#inputOf(step));
    return changes.length === 0 ? [{}] : changes.map(({ kind, path }) => ({ path, removes: kind === 'write' }));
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
