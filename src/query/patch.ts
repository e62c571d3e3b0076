// The applied edits of a session or a turn, file by file, as far as its own records give the text before.
import { groupBy } from '../base/collections.js';
import { diagnostic, type Diagnostic } from '../base/diagnostics.js';
import { pathWithin } from '../base/path-map.js';
import { pathKey } from '../base/recorded-path.js';
import { withCatalog } from '../catalog/catalog.js';
import { readActivity } from '../catalog/edits/read-activity.js';
import { MARKER_START } from '../redact/marker.js';
import { isPlanFile } from '../session/changed-files.js';
import { isChange, type FileEvent } from '../session/edits/activity.js';
import { allEntries, entriesInFocus } from '../session/entry.js';
import { hunksBetween, type Hunk } from '../session/patch/hunks.js';
import { netChange, withMovesSpelledOut } from '../session/patch/net-change.js';
import { transcriptOf, type Transcript, type TranscriptOptions } from './transcript.js';

export type PatchOptions = Omit<TranscriptOptions, 'injected'>;

export interface PatchedFile {
  /** The path starts at the session's folder, and has `/` separators. */
  path: string;
  op: 'add' | 'modify' | 'delete';
  /** An empty file that is added or deleted has none. */
  hunks: Hunk[];
  /** Why the patch may not give the file as the session left it. */
  caveats: string[];
}

export interface UncoveredFile {
  path: string;
  reason: string;
}

export interface Patch {
  /** The session, agent or turn, in full. */
  ref: string;
  /** The folder in which the session ran, and the patch applies. */
  cwd: string | null;
  files: PatchedFile[];
  /** The files that it edited and that are not in the patch. */
  uncovered: UncoveredFile[];
  diagnostics: Diagnostic[];
}

const REASONS = {
  'text-unknown': 'the session does not show its text before the edit',
  interleaved: 'an edit builds on a change that something else made; the patch of a single turn may cover it',
  secret: 'a line that the patch would have to quote holds a secret',
  outside: "it is outside the session's folder",
  unsafe: 'Git does not apply a patch to such a path',
  unrecorded: 'the record does not say whether or how it was changed',
  moved: 'it was moved or copied from a file whose text the session does not show',
  binary: 'it is a binary file',
};

const CAVEATS = {
  inexact:
    'is known only from a read, so LF line ends are assumed; if it has others, try `git apply --ignore-whitespace`',
  interleaved: 'was also changed by something else between the edits, which is left out',
  unrecorded: 'had a further edit whose outcome or text is not recorded, which is left out',
  takenAsNew:
    'is taken to be new, as the session does not show it before a command wrote it; if it was there, give `git apply` an --exclude for it',
  secret: 'gets a marker in the place of a secret',
};

export const readPatch = (options: PatchOptions): Promise<Patch> =>
  withCatalog(options, async (catalog) => {
    const transcript = await transcriptOf(catalog, options);
    const { session, agentId, recordId } = transcript;
    const source = catalog.get(session.id);
    const { events, cwd } = readActivity(source, await catalog.known(), {});
    const isOwn = changesIn(transcript);
    const results = [...groupBy(withMovesSpelledOut(events), ({ path }) => pathKey(path)).values()]
      .flatMap((ofFile) => patchOf(ofFile, ofFile.filter(isOwn), cwd) ?? [])
      .sort((a, b) => (a.path < b.path ? -1 : 1));
    const messages = results.flatMap((file) =>
      ('reason' in file ? [`is not in the patch: ${file.reason}`] : file.caveats).map((message) =>
        diagnostic('patch', file.path, message),
      ),
    );
    return {
      ref: `${session.id}/${agentId}${recordId === undefined ? '' : `#${recordId}`}`,
      cwd: cwd ?? null,
      files: results.filter((file) => 'hunks' in file),
      uncovered: results.filter((file) => 'reason' in file),
      diagnostics: [...transcript.diagnostics, ...messages],
    };
  });

/** The changes of the entries that `show` would print. What a fork inherited counts only if that turn is asked for. */
function changesIn(transcript: Transcript): (event: FileEvent) => boolean {
  const refs = new Set<string | undefined>();
  for (const { agentId, records } of allEntries(entriesInFocus(transcript)))
    for (const { id } of records) refs.add(`${transcript.session.id}/${agentId}#${id}`);
  return (event) =>
    isChange(event) && refs.has(event.author?.ref) && (!event.isCopy || transcript.recordId !== undefined);
}

/** Gives nothing if the changes leave the file as it was. */
function patchOf(
  events: readonly FileEvent[],
  changes: readonly FileEvent[],
  cwd: string | undefined,
): PatchedFile | UncoveredFile | undefined {
  const recorded = changes[0]?.path;
  if (recorded === undefined || isPlanFile(recorded)) return undefined;
  const path = pathWithin(recorded, cwd);
  const uncovered = (why: keyof typeof REASONS): UncoveredFile => ({ path: path ?? recorded, reason: REASONS[why] });
  const known = changes.filter(({ kind }) => kind !== 'unknown');
  if (path === undefined) return uncovered('outside');
  if (/(?:^|[/\\])(?:\.git[. ]*|git~1)(?:[/\\:]|$)|\0/i.test(path) || path.includes(MARKER_START))
    return uncovered('unsafe');
  if (known.length === 0) return uncovered('unrecorded');
  if (known.some((change) => 'from' in change)) return uncovered('moved');
  if (events.some((event) => 'text' in event && event.text?.includes('\0'))) return uncovered('binary');

  // Kimi keeps no copy of a file that a command writes. Git refuses to add one that is there, so nothing is overwritten.
  const [first] = events;
  const isTakenAsNew = first?.kind === 'write' && first.byCommand === true;
  const start: FileEvent[] = isTakenAsNew ? [{ kind: 'absent', path: recorded, at: first.at, isCopy: false }] : [];
  const net = netChange([...start, ...events], new Set(known));
  if (typeof net === 'string') return uncovered(net);
  const { before, after, isInterleaved } = net;
  if (before.text === after.text) return undefined;
  const hunks = hunksBetween(before, after);
  if (typeof hunks === 'string') return uncovered(hunks);
  const caveats = [
    !before.isExact && CAVEATS.inexact,
    isTakenAsNew && before.text === null && CAVEATS.takenAsNew,
    isInterleaved && CAVEATS.interleaved,
    known.length < changes.length && CAVEATS.unrecorded,
    hunks.some(({ lines }) => lines.some((line) => line.includes(MARKER_START))) && CAVEATS.secret,
  ].filter((caveat) => caveat !== false);
  return { path, op: before.text === null ? 'add' : after.text === null ? 'delete' : 'modify', hunks, caveats };
}
