// A program that had a journal open when we replaced it goes on writing to the file that we kept. So we note how long
// each kept journal was, and whatever it has beyond that belongs to the session.
import { join } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { unlessFileFault } from '../../base/diagnostics.js';
import { InputFile, readWhole } from '../../base/input-file.js';
import { entryAt, inside, listDir } from '../../base/paths.js';
import { appendLines } from '../home/append.js';
import { REPLACED } from '../home/home-files.js';
import { countPresent } from '../home/split.js';
import { allLines, isWhole, piecesOf, type WholeRecord } from './whole-records.js';

/** Each of its lines is a size and a path. The last line for a path counts. */
const SIZES_FILE = 'sizes.txt';
const KEPT_JOURNAL = /^sessions\/[^/]+\/([^/]+)\/agents\/([^/]+)\/wire\.jsonl(?:\.\d+)?$/;

export interface GrownJournal {
  /** The folder of one run in `kimi-asr-replaced`, and the journal's path below it. */
  keptIn: string;
  path: string;
  id: string;
  agentId: string;
  notedSize: number;
  size: number;
}

/** Does nothing for a file that is no journal. */
export function noteSize({ keptIn, path, size }: Pick<GrownJournal, 'keptIn' | 'path' | 'size'>): void {
  if (KEPT_JOURNAL.test(path)) appendLines(join(keptIn, SIZES_FILE), [`${size} ${path}`]);
}

function grownIn(keptIn: string): GrownJournal[] {
  const notes = readWhole(join(keptIn, SIZES_FILE)).toString();
  const sizes = new Map(Array.from(notes.matchAll(/^(\d+) (.+)$/gm), ([, size, path = '']) => [path, Number(size)]));
  return [...sizes].flatMap(([path, notedSize]) => {
    const [, id, agentId] = KEPT_JOURNAL.exec(path) ?? [];
    const size = entryAt(inside(keptIn, path))?.size ?? 0;
    return id && agentId && size > notedSize ? { keptIn, path, id, agentId, notedSize, size } : [];
  });
}

/** Gives them by the ID of their session. */
export function findGrownJournals(home: string): Map<string, GrownJournal[]> {
  const runs = unlessFileFault(() => listDir(join(home, REPLACED))) ?? [];
  const grown = runs.flatMap(({ name }) => unlessFileFault(() => grownIn(join(home, REPLACED, name))) ?? []);
  return groupBy(grown, ({ id }) => id);
}

/** The whole records that were added to the kept file, and that the session's journal lacks. */
export function readLateRecords({ keptIn, path, notedSize }: GrownJournal, journal: string): Buffer[] {
  using kept = new InputFile(join(keptIn, path));
  using current = new InputFile(journal);
  const late: WholeRecord[] = [];
  for (const line of allLines(kept))
    if ((line.offset ?? kept.size) + line.bytes.length > notedSize) late.push(...piecesOf(line).filter(isWhole));
  return late.slice(countPresent(current, late)).map(({ bytes }) => bytes);
}
