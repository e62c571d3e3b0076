// Puts a session into a Kimi home, wherever it was found.
import { basename, join } from 'node:path';
import type { ContainerName } from '../../archive/manifest.js';
import { readOneVersion } from '../../archive/one-version.js';
import { Snapshot } from '../../archive/snapshot.js';
import { sum } from '../../base/collections.js';
import { diagnostic, fromError, isFileFault, UsageError, type Diagnostic } from '../../base/diagnostics.js';
import { asObject, tryParse } from '../../base/json.js';
import { makeWorkDir } from '../../base/output-file.js';
import { realPath } from '../../base/paths.js';
import { asAbsolutePath } from '../../base/recorded-path.js';
import { shellWord } from '../../base/shell-words.js';
import { remove } from '../../base/system.js';
import { qualifiedId, type StoredCopy } from '../../catalog/bundle/stored-copy.js';
import type { SessionSource } from '../../catalog/reader.js';
import { homeOf, type Container } from '../../kimi/home/container.js';
import { defaultHome, desktopHome, readIndex } from '../../kimi/home/home-files.js';
import { isDefaultHome } from '../../kimi/home/placement.js';
import { readState } from '../../kimi/home/state-file.js';
import { stateCwd } from '../../kimi/state.js';
import { doctor } from '../doctor/doctor.js';
import { folderIn } from '../doctor/examine.js';
import { exportBundle } from '../export/export.js';
import { moveSession } from '../move.js';
import { restoreBundle, type RestoreOptions } from '../restore/restore.js';

export interface SessionInHome {
  home: string;
  dir: string;
  /** Where the home has the session under another project than its archive does. */
  project?: string;
  restoredFrom?: string;
  /** The home had the beginning of the session, and has been given the rest. */
  wasBehind?: boolean;
  secrets: number;
  /** Provider signatures that the archive did not keep. */
  signatures?: number;
  diagnostics: Diagnostic[];
}

/** The home has another version of the session than the one that was to be put there. */
export class OtherVersionError extends UsageError {
  constructor(
    id: string,
    readonly home: string,
    /** The command that puts it there all the same, where one command can. */
    readonly replace: string | undefined,
    diagnostics: Diagnostic[],
  ) {
    const own = `go on with that by kimi-asr resume ${shellWord(id)} --from ${shellWord(home)}`;
    const choice = replace === undefined ? own : `${own}, or replace it by ${replace}`;
    super(`session ${id} could not be restored into ${home}, which has another version of it; ${choice}`, diagnostics);
  }
}

type Options = Pick<RestoreOptions, 'redact' | 'notSecret' | 'signal' | 'superseded'> & {
  from?: readonly string[];
  /** These two are set where `from` has only been filled in from the settings. */
  ownHomes?: readonly string[];
  sources?: readonly string[];
};

/** The desktop app's home may be written only by whoever names it. */
const mayWriteTo = (home: string, { from = [], ownHomes, sources = [] }: Options): boolean =>
  home !== realPath(desktopHome()) || isDefaultHome(home) || (ownHomes ? sources : from).length > 0;

/** A session of a home stays there. Any other goes into the home that Kimi uses. */
export async function placeInHome(source: SessionSource, options: Options): Promise<SessionInHome> {
  if (source.format === 'bundle') {
    const [bundle, { container }] = [source.origin, source.place as StoredCopy];
    const placed = await restore(bundle, container, options);
    // The lines that the home had keep their signatures, and the archive counts only those of all lines together.
    if (placed.restoredFrom === undefined || placed.wasBehind) return placed;
    return { ...placed, signatures: sum(container.streams, ({ signatures }) => signatures) };
  }
  const { dir, zip } = (source.place as Container).parts?.[0] ?? (source.place as Container);
  const home = zip === undefined ? homeOf(dir) : undefined;
  if (home !== undefined && mayWriteTo(home, options)) return { home, dir, secrets: 0, diagnostics: [] };

  // A zip or a loose folder goes by way of a bundle, so that one piece of code writes sessions into a home.
  const work = makeWorkDir('kimi-asr-resume-');
  try {
    const bundle = join(work, 'bundle');
    await exportBundle({ sources: [zip ?? dir], output: bundle, verbatim: true, signal: options.signal });
    const placed = await restore(bundle, { id: source.nativeId }, options, { isTemporary: true });
    return { ...placed, restoredFrom: placed.restoredFrom && (zip ?? dir) };
  } finally {
    remove(work, { recursive: true, force: true });
  }
}

/** A bundle that several machines share may have one session from each of them. */
const nameIn = (bundle: string, name: ContainerName): Promise<string> =>
  readOneVersion((attempt) => {
    const containers = [...new Snapshot(realPath(bundle), attempt).manifest.containers.values()];
    return containers.filter(({ id }) => id === name.id).length > 1 ? qualifiedId(name) : name.id;
  });

async function restore(
  bundle: string,
  name: ContainerName,
  { redact, notSecret, signal, superseded }: Options,
  { isTemporary = false } = {},
): Promise<SessionInHome> {
  const [{ id }, wanted] = [name, await nameIn(bundle, name)];
  const asked = { bundle, output: defaultHome(), sessions: [wanted], redact, notSecret, signal, superseded };
  const { home, sessions, diagnostics } = await restoreBundle(asked, { bringsForward: true });
  const [session] = sessions;
  if (!session) {
    if (!diagnostics.some(({ code }) => code === 'restore-conflict'))
      throw new UsageError(`session ${id} could not be restored into ${home}`, diagnostics);
    const version = superseded === undefined ? [] : ['--superseded', String(superseded)];
    const words = ['kimi-asr', 'restore', '--force', bundle, '--session', wanted, ...version, '-o', home];
    throw new OtherVersionError(id, home, isTemporary ? undefined : words.map(shellWord).join(' '), diagnostics);
  }
  const { dir, written, redactions, movedTo } = session;
  const restoredFrom = written > 0 ? bundle : undefined;
  const wasBehind = written > 0 && session.replacedIn !== null;
  if (wasBehind)
    diagnostics.unshift(
      diagnostic('brought-forward', dir, 'had only the beginning of the session, and now has the rest'),
    );
  return { home, dir, wasBehind, project: movedTo ?? undefined, restoredFrom, secrets: redactions, diagnostics };
}

/** Each move adds a row to the index, so the rows name the projects that a session has belonged to. */
export const readPastProjects = ({ home, dir }: SessionInHome): string[] =>
  readIndex(home, [])
    .filter(({ sessionId }) => sessionId === basename(dir))
    .flatMap(({ bytes }) => asAbsolutePath(asObject(tryParse(bytes.toString()))?.workDir) ?? []);

/** Reads the project as the home has it, with nothing redacted. */
export const readRealProject = (placed: SessionInHome): string | undefined =>
  stateCwd(readState(placed.dir).value) ?? readPastProjects(placed).at(-1);

export function moveInHome(placed: SessionInHome, cwd: string): SessionInHome {
  const { home, dir } = placed;
  try {
    const { folder, keptIn } = moveSession(home, folderIn(home, dir), cwd);
    const kept =
      keptIn === null ? [] : [diagnostic('replaced', keptIn, 'keeps the files as they were before the move')];
    return { ...placed, dir: join(home, folder), diagnostics: [...placed.diagnostics, ...kept] };
  } catch (error) {
    if (!isFileFault(error)) throw error;
    throw new UsageError('the session could not be moved', [fromError('unwritable', dir, error)]);
  }
}

/** What doctor finds in the session, apart from a project that is gone, which has another cure. */
export async function doctorWarnings({ home, dir }: SessionInHome, { redact, signal }: Options): Promise<Diagnostic[]> {
  const id = basename(dir);
  const { sessions } = await doctor({ sources: [home], sessions: [id], redact, signal });
  const cure = `kimi-asr doctor --fix --session ${shellWord(id)}${isDefaultHome(home) ? '' : ` ${shellWord(home)}`}`;
  const problems = sessions.flatMap((session) => (session.dir === dir ? session.problems : []));
  return problems
    .filter(({ code }) => code !== 'project-missing')
    .map(({ file, line, message, fixable }) => {
      // `resume` moves a session with --map alone, and has no --fix.
      const advice = fixable ? `${message}; first run ${cure}` : message.replace('add --fix --map', 'add --map');
      return diagnostic('needs-repair', file, advice, line ?? undefined);
    });
}
