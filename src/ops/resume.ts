// Has a session stand in a Kimi home, wherever it was found.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { kimiCommand } from '../asr/kimi-command.js';
import { MAIN } from '../asr/reference.js';
import { UsageError, type Diagnostic } from '../base/diagnostics.js';
import { makeWorkDir } from '../base/output-file.js';
import { realPath } from '../base/paths.js';
import type { Invocation } from '../base/shell-words.js';
import type { StoredCopy } from '../catalog/bundle/stored-copy.js';
import type { SessionSource } from '../catalog/reader.js';
import { homeOf, journalPath, type Container } from '../kimi/home/container.js';
import { defaultHome } from '../kimi/home/home-files.js';
import { exportBundle } from './export/export.js';
import { restoreBundle, type RestoreOptions } from './restore/restore.js';

export interface Placed {
  home: string;
  dir: string;
  restoredFrom?: string;
  secrets: number;
  diagnostics: Diagnostic[];
}

type Options = Pick<RestoreOptions, 'redact' | 'signal' | 'superseded'>;

/** A session of a home stays there. Any other goes into the home that Kimi uses. */
export async function placeInHome(source: SessionSource, options: Options): Promise<Placed> {
  if (source.format === 'bundle') return restore((source.place as StoredCopy).bundle, source.nativeId, options);
  const { dir, zip } = source.place as Container;
  const home = zip === undefined ? homeOf(dir) : undefined;
  if (home !== undefined) return { home, dir, secrets: 0, diagnostics: [] };

  // A zip or a loose folder goes by way of a bundle, so that one piece of code writes sessions into a home.
  const work = makeWorkDir('kimi-asr-resume-');
  try {
    const bundle = join(work, 'bundle');
    await exportBundle({ sources: [zip ?? dir], output: bundle, verbatim: true, signal: options.signal });
    return { ...(await restore(bundle, source.nativeId, options)), restoredFrom: zip ?? dir };
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

async function restore(bundle: string, id: string, { redact, signal, superseded }: Options): Promise<Placed> {
  const asked = { bundle, output: defaultHome(), sessions: [id], redact, signal, superseded };
  const { home, sessions, diagnostics } = await restoreBundle(asked);
  const [session] = sessions;
  if (!session) throw new UsageError(`session ${id} could not be restored into ${home}`, diagnostics);
  const { dir, written, redactions } = session;
  return { home, dir, restoredFrom: written > 0 ? bundle : undefined, secrets: redactions, diagnostics };
}

export const commandFor = ({ home, dir }: Placed, id: string, cwd: string | null): Invocation & { file: string } => ({
  ...kimiCommand(id, cwd, home === realPath(defaultHome()) ? undefined : home),
  file: join(dir, journalPath(MAIN)),
});
