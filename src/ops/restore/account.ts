// What a restore says of each session.
import { join } from 'node:path';
import { kimiCommand } from '../../agents/kimi.js';
import type { BundleOptions, StoredContainer } from '../../archive/manifest.js';
import { sum } from '../../base/collections.js';
import { diagnostic, plural, type Diagnostic } from '../../base/diagnostics.js';
import { shellLine, shellWord } from '../../base/shell-words.js';
import type { SupersededOption } from '../../catalog/superseded.js';
import { journalPath } from '../../kimi/home/container.js';
import { hasWrongHomedirs, isDefaultHome, isOfFirstEngine } from '../../kimi/home/placement.js';
import { readState } from '../../kimi/home/state-file.js';
import { otherFolders } from '../../kimi/repair/agent-folder.js';
import { isFolderHere, PARTLY_REDACTED } from '../move.js';
import type { RestorePlan } from './plan.js';

export interface RestoredSession {
  id: string;
  dir: string;
  written: number;
  /** Files that were already there, with the same content or the text that was redacted from it. */
  identical: number;
  /** Files that were left alone, because the home's have more than the bundle's, or are later. */
  ahead: number;
  /** The folder that keeps the files that were replaced. */
  replacedIn: string | null;
  /** Whether every file is as it was, to the byte. Only a verbatim bundle can tell. */
  exact: boolean;
  /** Secrets that stand as markers in the restored files. */
  redactions: number;
  /** What the bundle did not hold, in words. */
  leftOut: string[];
  /** The shell command that resumes the session. */
  resume: string;
  /** What would make that command fail on this machine, and what to do about it, in words. */
  obstacles: string[];
  /** The project's folder, where that is not the one that the bundle records. */
  movedTo: string | null;
}

export function account(
  { container, cwd, movedTo, isStatePlaced, writes, identical, ahead }: RestorePlan,
  { verbatim }: BundleOptions,
  { home, dir, replacedIn }: { home: string } & Pick<RestoredSession, 'dir' | 'replacedIn'>,
  hide: (text: string) => string,
): RestoredSession {
  const { streams, id } = container;
  const written = streams.filter(({ agentId }) => writes.some(({ path }) => path === journalPath(agentId)));
  const signatures = sum(written, (stream) => stream.signatures);
  const tail = sum(written, (stream) => stream.uncommittedBytes);
  const leftOut = [
    ...(signatures > 0 ? [plural(signatures, 'provider signature')] : []),
    ...(tail > 0 ? [`${plural(tail, 'byte')} of unfinished last lines`] : []),
    'logs and other working files',
  ];

  const shown = cwd && hide(cwd);
  const isHidden = cwd !== undefined && shown !== cwd && isFolderHere(cwd);
  return {
    id,
    dir,
    written: writes.length,
    identical,
    ahead,
    replacedIn,
    exact: verbatim && container.fingerprint !== undefined && ahead === 0 && !isStatePlaced,
    redactions: sum(writes, ({ markers }) => markers),
    leftOut: verbatim || writes.length === 0 ? [] : leftOut,
    resume: shellLine(kimiCommand(id, shown ?? null, isDefaultHome(home) ? undefined : home)),
    obstacles: [...obstaclesTo(home, dir, cwd).map(hide), ...(isHidden ? [`${shown} ${PARTLY_REDACTED}`] : [])],
    movedTo: movedTo === undefined ? null : hide(movedTo),
  };
}

function obstaclesTo(home: string, dir: string, cwd: string | undefined): string[] {
  const obstacles: string[] = [];
  if (cwd !== undefined && !isFolderHere(cwd))
    obstacles.push(`${cwd} is not on this machine; if the project has moved, add --map ${shellWord(cwd)}=<its folder>`);
  const state = readState(dir).value ?? {};
  const untilMended = (effect: string): number =>
    obstacles.push(`Kimi before 0.33 would ${effect}; run kimi-asr doctor --fix ${shellWord(home)} first`);
  if (hasWrongHomedirs(state, dir)) untilMended("use the journals in the session's earlier place");
  else if (cwd !== undefined && isOfFirstEngine(state) && otherFolders(dir, cwd).length > 0)
    untilMended('resume a subagent in its earlier folder, or crash if that is gone');
  return obstacles;
}

/** Damage comes back as it was, and Kimi will meet it. */
export function flawsOf(
  { streams, state, superseded }: StoredContainer,
  dir: string,
  asked: SupersededOption,
): Diagnostic[] {
  const flaws = streams.flatMap(({ agentId, gaps }) => {
    const message = `has ${plural(gaps, 'damaged line')}, as the original had; Kimi may drop all that follows the first when it resumes, unless doctor --fix mends it first`;
    return gaps > 0 ? [diagnostic('damage', join(dir, journalPath(agentId)), message)] : [];
  });
  if (state?.sound === false) {
    const message =
      'is not valid JSON, as in the original; Kimi may not resume the session until doctor --fix mends it';
    flaws.push(diagnostic('damage', join(dir, state.path), message));
  }
  if (superseded.length > 0 && asked.superseded === undefined)
    flaws.push(diagnostic('superseded', dir, 'has an earlier version in the archive, which --superseded 1 restores'));
  return flaws;
}
