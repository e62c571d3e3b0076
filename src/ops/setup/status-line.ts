// Our status line in Kimi's tui.toml. Someone else's command may hold a key, so it is never shown.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { commandFile } from '../../base/background.js';
import { UsageError } from '../../base/diagnostics.js';
import { asName, asObject, type JsonObject } from '../../base/json.js';
import { IS_WINDOWS } from '../../base/system.js';
import { parseToml, tomlString } from '../../base/toml.js';
import { defaultHome } from '../../kimi/home/home-files.js';
import { ownCommand, quoted, unquoted, WORD } from './own-command.js';

export const tuiFile = (): string => join(defaultHome(), 'tui.toml');

/** With the flags that the person has added. A pipe or a second command makes it theirs. */
const CALL = new RegExp(String.raw`^(?:(?:${WORD}) (${WORD})|kimi-asr) statusline((?: [\w=,'"-]+)*)$`);

/** Nothing if the command is someone else's. Other programs have a `statusline` command too. */
function flagsOfOurs(command: string): string | undefined {
  const [, script = 'kimi-asr', flags] = CALL.exec(command) ?? [];
  return script.includes('kimi-asr') || unquoted(script) === commandFile() ? flags : undefined;
}

function wantedCommand(): string {
  const words = ownCommand();
  if (!IS_WINDOWS) return `${words.map(quoted).join(' ')} statusline`;
  // Kimi lets Node escape this command's quotes, in a way that `cmd.exe` does not understand.
  return `${words.some((word) => /[\s&^()%]/.test(word)) ? 'kimi-asr' : words.join(' ')} statusline`;
}

const commandIn = (config: JsonObject): string | undefined =>
  asName(asObject(config.status_line)?.command)?.trim() || undefined;

export async function ownerOfStatusLine(file: string, text: string): Promise<'nobody' | 'us' | 'another'> {
  const command = commandIn(await parseToml(file, text));
  return command === undefined ? 'nobody' : flagsOfOurs(command) === undefined ? 'another' : 'us';
}

const HEADING = String.raw`^\ufeff?[ \t]*\[[ \t]*status_line[ \t]*\].*`;
/** The table up to its command, and then that line with the line end before it. */
const COMMAND_LINE = new RegExp(String.raw`(${HEADING}(?:\r?\n(?![ \t]*\[).*)*?)(\r?\n[ \t]*command[ \t]*=.*)`, 'm');
const EMPTY_TABLE = /(?:(?:\r?\n){2}|^)\[status_line\](?=\s*$)/;
const SET_ASIDE = '# Before kimi-asr setup: ';

/** The file's text with our command, and every other byte as it was. Another's command becomes a comment. */
export async function withStatusLine(file: string, text: string): Promise<string> {
  const had = commandIn(await parseToml(file, text));
  const flags = had === undefined ? undefined : flagsOfOurs(had);
  const command = wantedCommand() + (flags ?? '');
  if (command === had) return text;
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  const line = `${lineEnd}command = ${tomlString(command)}`;
  const setAside = (old: string): string => (flags === undefined ? old.replace('\n', `\n${SET_ASIDE}`) : '');
  const heading = new RegExp(HEADING, 'm');
  const changed = COMMAND_LINE.test(text)
    ? text.replace(COMMAND_LINE, (_all, start: string, old: string) => start + setAside(old) + line)
    : heading.test(text)
      ? text.replace(heading, (start) => start + line)
      : text === ''
        ? `[status_line]${line}`
        : text.replace(/(?:\r?\n)?$/, (last) => `${lineEnd}${lineEnd}[status_line]${line}${last}`);
  return checked(file, text, changed, (has) => has === command);
}

/** Takes our command out, and puts back the one that it replaced. */
export async function withoutStatusLine(file: string, text: string): Promise<string> {
  const had = commandIn(await parseToml(file, text));
  if (had === undefined || flagsOfOurs(had) === undefined) return text;
  const changed = text
    .replace(COMMAND_LINE, (_all, start: string) => start.replace(`\n${SET_ASIDE}`, '\n'))
    .replace(EMPTY_TABLE, '');
  return checked(file, text, changed, (has) => has !== had);
}

/** Kimi drops all of its preferences if it cannot read the file. */
async function checked(
  file: string,
  text: string,
  changed: string,
  isRight: (command: string | undefined) => boolean,
): Promise<string> {
  const otherKeys = (config: JsonObject): unknown =>
    structuredClone({ ...config, status_line: { ...asObject(config.status_line), command: null } });
  const after = await parseToml(file, changed).catch(() => undefined);
  if (after && isRight(commandIn(after)) && isDeepStrictEqual(otherKeys(after), otherKeys(await parseToml(file, text))))
    return changed;
  throw new UsageError(
    `${file} has its status line in a form that cannot be changed safely; give it a [status_line] table with its command on one line, and try again`,
  );
}
