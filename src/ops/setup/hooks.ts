// Our hooks in Kimi's config.toml. The file also holds the person's keys, so nothing of it is ever shown or copied.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { UsageError } from '../../base/diagnostics.js';
import { asList, asObject, asString, type Json, type JsonObject } from '../../base/json.js';
import { askVersion, findPrograms, isProgram } from '../../base/programs.js';
import { parseToml, tomlString } from '../../base/toml.js';
import { isNewerVersion } from '../../base/version.js';
import { defaultHome } from '../../kimi/home/home-files.js';
import { ownCommand, quoted, unquoted, WORD } from './own-command.js';

export interface Hook {
  event: string;
  command: string;
}

const EVENTS = ['Stop', 'StopFailure', 'Interrupt', 'SessionEnd'];
/** An event that Kimi does not know stops it from starting. */
const LAST_WITHOUT_INTERRUPT = '0.13.99';
const TIMEOUT_SECONDS = 30;
const ARGUMENTS = 'export --hook --detach';

/** As `setup` writes it, or as the manual gave it before there was a `setup`. */
const OURS = new RegExp(
  String.raw`^(?:(${WORD}) (${WORD}) ${ARGUMENTS}|kimi-asr export --hook(?: --detach| --wait \d+)?)$`,
);

export const kimiConfigFile = (): string => join(defaultHome(), 'config.toml');

/** `isSecondEngine` is what the home's sessions show, for when Kimi cannot be asked. */
export async function wantedHooks(isSecondEngine: () => boolean): Promise<Hook[]> {
  const kimi =
    findPrograms('kimi')[0] ?? ['kimi', 'kimi.exe'].map((name) => join(defaultHome(), 'bin', name)).find(isProgram);
  const version =
    kimi === undefined
      ? undefined
      : await askVersion(kimi, { KIMI_CODE_NO_AUTO_UPDATE: '1', KIMI_DISABLE_TELEMETRY: '1' });
  const hasInterrupt = version === undefined ? isSecondEngine() : isNewerVersion(version, LAST_WITHOUT_INTERRUPT);
  return EVENTS.filter((event) => hasInterrupt || event !== 'Interrupt').map((event) => ({
    event,
    command: `${ownCommand().map(quoted).join(' ')} ${ARGUMENTS}`,
  }));
}

const isOurs = (hook: Json): boolean => OURS.test(asString(asObject(hook)?.command) ?? '');

/** Any that exports after a turn, also one that the person wrote. */
export const exportHooksIn = (config: JsonObject): Hook[] =>
  asList(config.hooks).flatMap((hook) => {
    const [event, command] = [asString(asObject(hook)?.event), asString(asObject(hook)?.command)];
    return event !== undefined && command?.includes(' export ') && command.includes('--hook') ? { event, command } : [];
  });

/** The program or file of a hook's command that is not there. Of a command that the person wrote, nothing is known. */
export function missingPartOf({ command }: Hook): string | undefined {
  const [matched, node, script] = OURS.exec(command) ?? [];
  if (matched === undefined) return undefined;
  if (node === undefined || script === undefined) return findPrograms('kimi-asr').length > 0 ? undefined : 'kimi-asr';
  return isProgram(unquoted(node)) ? [unquoted(script)].find((path) => !existsSync(path)) : unquoted(node);
}

/** The file's text with these hooks in place of ours, and every other byte as it was. */
export async function withHooks(file: string, text: string, hooks: readonly Hook[]): Promise<string> {
  const { hooks: had, ...before } = await parseToml(file, text);
  const entries = hooks.map((hook) => ({ ...hook, timeout: TIMEOUT_SECONDS }));
  const isSame = (one: unknown, other: unknown): boolean =>
    isDeepStrictEqual(structuredClone(one), structuredClone(other));
  if (isSame(asList(had).filter(isOurs), entries)) return text;
  const changed = withAdded(await withoutOurs(file, text), entries);
  // A file that Kimi cannot read would stop it from starting.
  const { hooks: has, ...after } = await parseToml(file, changed).catch((): JsonObject => ({ hooks: [null] }));
  if (
    isSame(after, before) &&
    isSame(asList(has).filter(isOurs), entries) &&
    isSame(
      asList(has).filter((hook) => !isOurs(hook)),
      asList(had).filter((hook) => !isOurs(hook)),
    )
  )
    return changed;
  throw new UsageError(
    `${file} has its hooks in a form that cannot be changed safely; give each a [[hooks]] block of its own, and try again`,
  );
}

/** A block with the line end before it, up to its last key. The comments that follow are about what comes next. */
const BLOCK =
  /(?:\r?\n|^)?(?<![^\n\ufeff])[ \t]*\[\[\s*hooks\s*\]\].*(?:(?:\r?\n[ \t]*(?:#.*)?)*\r?\n[ \t]*[\w"'].*)*/g;
const INLINE_ENTRY = / \{ event = "\w+", command = "(?:[^"\\]|\\.)* export --hook --detach", timeout = \d+ \},/g;
const INLINE_LIST = /^[ \t]*hooks[ \t]*=[ \t]*\[/m;

async function withoutOurs(file: string, text: string): Promise<string> {
  let left = text;
  for (const { 0: block, index } of [...text.matchAll(BLOCK)].reverse()) {
    const { hooks } = await parseToml(file, block).catch((): JsonObject => ({}));
    if (!asList(hooks).some(isOurs)) continue;
    // The blank line before a block goes with it, and the person's comments inside it stay.
    const start = index - (/\r?\n$/.exec(left.slice(0, index))?.[0].length ?? 0);
    const comments = block.match(/\r?\n[ \t]*#.*/g) ?? [];
    left = left.slice(0, start) + comments.join('') + left.slice(index + block.length);
  }
  return left.replace(INLINE_ENTRY, '');
}

/** What is added can be taken out again to the byte, whether or not the file ends in a line end. */
function withAdded(text: string, hooks: readonly (Hook & { timeout: number })[]): string {
  const keysOf = ({ event, command, timeout }: Hook & { timeout: number }): string[] => [
    `event = ${tomlString(event)}`,
    `command = ${tomlString(command)}`,
    `timeout = ${timeout}`,
  ];
  if (INLINE_LIST.test(text))
    return text.replace(
      INLINE_LIST,
      (start) => start + hooks.map((hook) => ` { ${keysOf(hook).join(', ')} },`).join(''),
    );
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  const blocks = hooks.map((hook) => ['', '', '[[hooks]]', ...keysOf(hook)].join(lineEnd)).join('');
  return text.replace(/(?:\r?\n)?$/, (last) => blocks + last);
}
