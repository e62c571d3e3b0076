// Starts the archive and its hooks, or installs the status line, or takes them away again.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { removeIfEmpty, requireEmpty } from '../../archive/folder.js';
import { isBundle, readBundleOptions } from '../../archive/parts.js';
import { BundleWriter } from '../../archive/writer.js';
import { causeOf, diagnostic, FileError, isFileFault, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { realPath } from '../../base/paths.js';
import { parseToml, tomlString } from '../../base/toml.js';
import { filesBelow } from '../../catalog/loose-files.js';
import { defaultHome } from '../../kimi/home/home-files.js';
import { isOfFirstEngine } from '../../kimi/home/placement.js';
import { readState, STATE_FILE } from '../../kimi/home/state-file.js';
import { readSettings, settingsFile } from '../../query/settings.js';
import { bundleOptionsFor, type ExportOptions } from '../export/options.js';
import { NothingToExport, type ExportReport } from '../export/report.js';
import { forHook } from '../hook/after-event.js';
import { awayMessage, isAway, writeExportRecord } from '../status/record.js';
import { exportAndRecord, type RecordedOptions } from '../status/recorded-export.js';
import { kimiConfigFile, wantedHooks, withHooks } from './hooks.js';
import { isOurSkill, skillFile, skillText } from './skill.js';
import { ownerOfStatusLine, tuiFile, withoutStatusLine, withStatusLine } from './status-line.js';
import { readTextFile, writeTextFile } from './text-file.js';

export interface SetupOptions extends Pick<ExportOptions, 'verbatim' | 'onProgress' | 'jobs' | 'signal'> {
  /** By default that of the settings, or else `kimi-archive` in the person's home folder. */
  archive?: string;
  /** Make the changes. Without it, they are only listed. */
  yes?: boolean;
  /** Undo the changes, and leave the archive. */
  remove?: boolean;
  /** Install or remove the status line. The archive is then set up too only if `archive` or `verbatim` is given. */
  statusLine?: boolean;
  /** Let it take the place of someone else's status line. `yes` alone does not. */
  replace?: boolean;
}

export interface SetupChange {
  what: 'archive' | 'settings' | 'hooks' | 'skill' | 'status-line';
  path: string;
  /** In words. It never quotes the file. */
  description: string;
}

export interface SetupReport {
  archive: string;
  /** Empty if all is as it should be. */
  changes: SetupChange[];
  /** Whether they have been made. */
  applied: boolean;
  /** Of the first export. */
  exported?: ExportReport;
  diagnostics: Diagnostic[];
}

interface FileChange extends SetupChange {
  before?: string;
  after?: string;
}

const OUR_LINE = /^(\ufeff?)archive = .* # added by kimi-asr setup\r?\n/m;

/** Throws `UsageError` before it changes any file, if one of them cannot be changed safely. */
export async function setup(options: SetupOptions = {}): Promise<SetupReport> {
  const { yes = false, remove = false, verbatim } = options;
  if (remove && verbatim)
    throw new UsageError('--remove leaves the archive as it is, so it cannot be combined with --verbatim');
  if (options.replace && !options.statusLine) throw new UsageError('--replace is for use with --status-line');
  const { diagnostics, ...settings } = await readSettings();
  if (!remove && !existsSync(defaultHome()))
    throw new UsageError(`there is no Kimi home at ${defaultHome()}; start Kimi once, or set KIMI_CODE_HOME`);
  const archive = resolve(options.archive ?? settings.archive ?? join(homedir(), 'kimi-archive'));
  const isChanged = ({ before, after }: FileChange): boolean => before !== after;
  const isOfArchive = !options.statusLine || options.archive !== undefined || verbatim === true;
  const ofArchive = isOfArchive
    ? [
        await settingsChange(settings.archive, remove ? undefined : archive),
        await hooksChange(remove),
        skillChange(remove, diagnostics),
      ].filter(isChanged)
    : [];
  const files = [...ofArchive, ...(await statusLineChanges(options)).filter(isChanged)];
  const first = isOfArchive && !remove ? await archiveChange(archive, options, ofArchive.length > 0) : undefined;
  const changes = [
    ...(first ? [first] : []),
    ...files.map(({ what, path, description }) => ({ what, path, description })),
  ];
  const report: SetupReport = { archive, changes, applied: yes && changes.length > 0, diagnostics };
  if (!yes) return report;
  if (first)
    report.exported = await exportFirst({
      ...settings,
      ...options,
      archive,
      output: archive,
      redact: verbatim ? [] : settings.redact,
    });
  diagnostics.push(...(report.exported?.diagnostics.filter(({ severity }) => severity !== 'notice') ?? []));
  for (const change of files) apply(change, diagnostics);
  return report;
}

async function archiveChange(
  archive: string,
  { verbatim, archive: named }: SetupOptions,
  isAnythingNew: boolean,
): Promise<SetupChange | undefined> {
  if (named === undefined && (await isAway(archive))) throw new UsageError(awayMessage(archive));
  const has = isBundle(archive) ? readBundleOptions(archive) : undefined;
  if (!has) requireEmpty(realPath(archive));
  if (has && verbatim && !has.verbatim)
    throw new UsageError(`${archive} is a redacted archive; a verbatim one needs a new folder`);
  if (has && !isAnythingNew) return undefined;
  const kind =
    (has?.verbatim ?? verbatim) ? 'a verbatim archive, which keeps secrets' : 'an archive, with secrets redacted';
  return { what: 'archive', path: archive, description: `export every session into ${kind}` };
}

async function exportFirst(options: RecordedOptions): Promise<ExportReport | undefined> {
  try {
    return await exportAndRecord(forHook(options));
  } catch (error) {
    if (!(error instanceof NothingToExport)) throw error;
  }
  // Kimi has no session yet, and the hooks need a bundle to go by.
  await using writer = await BundleWriter.open(options.output, { create: bundleOptionsFor(options.output, options) });
  await writer.commit();
  writer.sweep();
  writeExportRecord(options.output, { succeededAt: Date.now() });
  return undefined;
}

/** With no `wanted`, the line that `setup` added goes. One that the person wrote stays. */
async function settingsChange(has: string | undefined, wanted: string | undefined): Promise<FileChange> {
  const path = settingsFile();
  const before = readTextFile(path);
  const change = { what: 'settings', path, before } as const;
  if (wanted === undefined)
    return {
      ...change,
      description: 'no longer name the archive',
      after: unlessEmptied(before, before?.replace(OUR_LINE, '$1')),
    };
  const line = `archive = ${tomlString(wanted)}`;
  const after =
    has === wanted
      ? before
      : has === undefined
        ? (before ?? '').replace(
            /^\ufeff?/,
            (mark) => `${mark}${line} # added by kimi-asr setup${before?.includes('\r\n') ? '\r\n' : '\n'}`,
          )
        : before?.replace(/(?<=^\ufeff?[ \t]*)(["']?)archive\1[ \t]*=[ \t]*(?:"(?:[^"\\]|\\.)*"|'[^']*')/m, () => line);
  if (after !== before && (await parseToml(path, after ?? '')).archive !== wanted)
    throw new UsageError(`${path} cannot be changed safely; set \`archive\` in it by hand`);
  return {
    ...change,
    description: has === undefined ? 'name the archive' : `name the archive, in place of ${has}`,
    after,
  };
}

const unlessEmptied = (before: string | undefined, after: string | undefined): string | undefined =>
  after === '' && before !== '' ? undefined : after;

async function hooksChange(remove: boolean): Promise<FileChange> {
  const path = kimiConfigFile();
  const before = readTextFile(path);
  const hooks = remove ? [] : await wantedHooks(hasSecondEngineSession);
  const after =
    before === undefined && remove ? undefined : unlessEmptied(before, await withHooks(path, before ?? '', hooks));
  const description = remove
    ? 'take out the hooks'
    : `export in the background after ${hooks.map(({ event }) => event).join(', ')}`;
  return { what: 'hooks', path, description, before, after };
}

/** Unless it is asked for, a status line of ours is only mended or removed, and a file that cannot be read is passed over. */
async function statusLineChanges({ statusLine, remove, yes, replace }: SetupOptions): Promise<FileChange[]> {
  const path = tuiFile();
  try {
    const before = readTextFile(path);
    const owner = await ownerOfStatusLine(path, before ?? '');
    if (owner !== 'us' && (remove || !statusLine)) return [];
    if (owner === 'another' && yes && !replace)
      throw new UsageError(`${path} has another status line, and nothing was changed; add --replace to replace it`);
    const after = await (remove ? withoutStatusLine : withStatusLine)(path, before ?? '');
    const description = remove ? 'take out the status line' : STATUS_LINE_CHANGES[owner];
    return [{ what: 'status-line', path, description, before, after: unlessEmptied(before, after) }];
  } catch (error) {
    if (statusLine || !(error instanceof UsageError)) throw error;
    return [];
  }
}

const STATUS_LINE_CHANGES = {
  nobody: "show tokens, cost and the five-hour window in Kimi's footer",
  us: 'let the status line run this installation',
  another: 'replace the status line that you have, and keep its command as a comment',
};

function hasSecondEngineSession(): boolean {
  const states = filesBelow(defaultHome(), ['sessions']).filter(
    (path) => path.split('/').length === 4 && path.endsWith(STATE_FILE),
  );
  return states.some((path) => !isOfFirstEngine(readState(dirname(join(defaultHome(), path))).value ?? {}));
}

function skillChange(remove: boolean, diagnostics: Diagnostic[]): FileChange {
  const path = skillFile();
  const before = readTextFile(path);
  const isTheirs = before !== undefined && !isOurSkill(before);
  if (isTheirs)
    diagnostics.push(
      diagnostic('left-alone', path, 'was not installed by setup, or has been edited, and is left as it is'),
    );
  const description = remove ? 'take out the skill' : 'add a skill with which Kimi can search its earlier sessions';
  return { what: 'skill', path, description, before, after: isTheirs ? before : remove ? undefined : skillText() };
}

function apply({ what, path, before, after }: FileChange, diagnostics: Diagnostic[]): void {
  try {
    // Kimi writes its settings too, as when it renews a login, and the export may have taken minutes.
    if (readTextFile(path) !== before)
      throw new FileError(path, 'changed meanwhile, and is left as it is; run setup again');
    writeTextFile(path, after);
    if (what === 'skill' && after === undefined && removeIfEmpty(dirname(path))) removeIfEmpty(dirname(dirname(path)));
  } catch (error) {
    if (!isFileFault(error)) throw error;
    diagnostics.push(diagnostic('unwritable', path, causeOf(error)));
  }
}
