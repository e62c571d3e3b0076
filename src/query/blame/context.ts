// What `blame` and `log` both start from: a repository, and the sessions that may have worked in it.
import { uniqueBy, upsert } from '../../base/collections.js';
import { diagnostic, type Diagnostic } from '../../base/diagnostics.js';
import type { Repository } from '../../base/git/repository.js';
import { workTreesOf } from '../../base/git/worktrees.js';
import type { PathMap } from '../../base/path-map.js';
import { isAbsolutePath } from '../../base/recorded-path.js';
import { shellWord } from '../../base/shell-words.js';
import type { Catalog, SummaryOptions } from '../../catalog/catalog.js';
import { touchedFilesIn, type KnownSession } from '../../catalog/edits/touched-files.js';
import type { Known } from '../../redact/known.js';
import type { Author } from '../../session/edits/activity.js';
import type { Origin } from '../../session/edits/line.js';
import { Commands } from './commands.js';
import { Secrets } from './secrets.js';
import { WorkTrees } from './work-trees.js';

export interface BlameContextOptions extends SummaryOptions {
  /** Maps a folder as the sessions record it to that folder here. */
  map?: PathMap;
}

/**
 * How we know.
 * - `replay`: the edit, applied to a known text of the file, gives this line.
 * - `match`: the text before the edit is unknown, but what the edit wrote is distinctive, new and there once.
 * - `command`: a shell command that succeeded spells the line out, and a later text of the file has it.
 * - `reformatted`: the line has the tokens of what the edit wrote, in another layout.
 * - `commit-id`: the session recorded the commit's ID.
 * - `commit-time`: the commit was made while a command of the session's ran that makes just such a commit.
 * - `commit-rewrite`: the session made a commit that a record shows to have been rewritten into this one.
 */
export type Evidence = Origin['evidence'] | 'commit-id' | 'commit-time' | 'commit-rewrite';

export interface Credit extends Author {
  evidence: Evidence;
}

export class BlameContext {
  readonly secrets: Secrets;
  readonly commands: Commands;
  readonly #selected: Set<string>;
  readonly #notes: Diagnostic[] = [];
  readonly #reliedOn = new Set<KnownSession>();
  readonly #credits = new Map<string, Credit | null>();
  readonly #unmappedFolders = new Set<string>();
  #leavesOut = false;

  private constructor(
    readonly repository: Repository,
    readonly workTrees: WorkTrees,
    readonly sessions: KnownSession[],
    private readonly catalog: Catalog,
    readonly options: BlameContextOptions,
    known: Known,
  ) {
    this.secrets = new Secrets(known);
    this.commands = new Commands(sessions, workTrees);
    this.#selected = new Set(sessions.flatMap(({ source, isSelected }) => (isSelected ? source.id : [])));
  }

  static async open(repository: Repository, catalog: Catalog, options: BlameContextOptions): Promise<BlameContext> {
    const [trees, known] = [workTreesOf(repository.root), await catalog.known()];
    const sessions = await touchedFilesIn(catalog, known, options);
    return new BlameContext(repository, new WorkTrees(trees, options.map), sessions, catalog, options, known);
  }

  /** An author as an answer may give it. One outside the selection gets null. Call this only once the secrets are known. */
  shown(author: Author): Author | null {
    const { ts, sessionId, prompt, answered } = author;
    if (!this.#selected.has(sessionId) || !this.catalog.selection.covers(ts === null ? undefined : Date.parse(ts))) {
      this.#leavesOut = true;
      return null;
    }
    return {
      ...author,
      prompt: prompt && this.secrets.redact(prompt),
      answered: answered && endOf(this.secrets.redact(answered)),
    };
  }

  creditOf(author: Author, evidence: Evidence): Credit | null {
    return upsert(this.#credits, `${evidence} ${author.ref}`, () => {
      const shown = this.shown(author);
      return shown && { ...shown, evidence };
    });
  }

  editorOf(origin: Origin | undefined): Credit | null {
    return !origin || origin.isUndecided ? null : this.creditOf(origin.author, origin.evidence);
  }

  /** All edits that fit a line, unless exactly one does and nothing speaks against it. */
  candidatesOf(origin: Origin | undefined): Credit[] {
    if (!origin || !(origin.isUndecided || origin.others)) return [];
    const authors = uniqueBy([origin.author, ...(origin.others ?? [])], ({ ref }) => ref);
    return authors.flatMap((author) => this.creditOf(author, origin.evidence) ?? []);
  }

  /** The answer rests on this session, wherever it ran. */
  relyOn(session: KnownSession): void {
    this.#reliedOn.add(session);
  }

  /** A commit of the repository was made in this recorded folder, which is none of its work trees. */
  addUnmappedFolder(folder: string): void {
    this.#unmappedFolders.add(folder);
  }

  note(entry: Diagnostic): void {
    this.#notes.push(entry);
  }

  warn(file: string, message: string): void {
    this.note(diagnostic('repository', file, message));
  }

  /** A damaged line of any session that ran in the repository may have been an edit or a commit. */
  diagnostics(): Diagnostic[] {
    const { workTrees } = this;
    const isRelevant = (session: KnownSession): boolean =>
      this.#reliedOn.has(session) ||
      (session.isSelected && (session.cwd === undefined || workTrees.treeOf(session.cwd) !== undefined));
    const damage = this.sessions.flatMap((session) =>
      session.damage.length > 0 && isRelevant(session) ? session.damage : [],
    );
    const here = this.sessions.filter((session) => isRelevant(session) || workTrees.treeOf(session.cwd) !== undefined);
    const notes = [...this.#notes, ...this.#hints(here)].map((entry) => ({
      ...entry,
      file: this.secrets.redact(entry.file),
      message: this.secrets.redact(entry.message),
    }));
    return [...this.catalog.diagnostics, ...damage, ...notes];
  }

  /** Why credits may be missing, given the sessions that ran in the repository. */
  #hints(here: readonly KnownSession[]): Diagnostic[] {
    const { root } = this.repository;
    if (here.length === 0) return [diagnostic('repository', root, this.#noSessionHint())];
    const hints = Array.from(this.#unmappedFolders, (folder) => {
      const why = `a session made one of these commits in ${folder}, which is no work tree of this repository now`;
      return diagnostic('repository', root, `${why}; to credit its edits, add --map ${shellWord(`${folder}=${root}`)}`);
    });
    if (!here.some(({ isSelected }) => isSelected))
      hints.push(diagnostic('repository', root, 'no selected session ran in this repository'));
    if (this.#leavesOut) hints.push(diagnostic('unselected', root, 'credits outside the selection are left out'));
    return hints;
  }

  #noSessionHint(): string {
    const { root } = this.repository;
    const folders = [
      ...new Set(this.sessions.flatMap(({ cwd }) => (cwd !== undefined && isAbsolutePath(cwd) ? cwd : []))),
    ];
    const nameOf = (path: string): string | undefined => path.split(/[\\/]/).findLast(Boolean)?.toLowerCase();
    const [unmapped] = this.#unmappedFolders;
    const named = folders.length === 1 ? folders[0] : folders.find((folder) => nameOf(folder) === nameOf(root));
    const pair = shellWord(`${named ?? unmapped ?? '<recorded folder>'}=${root}`);
    return `no session ran in this repository; if it was elsewhere then, add --map ${pair}`;
  }
}

const LONGEST_REPLY = 300;

/** A reply ends with what it proposes or asks. */
function endOf(reply: string): string {
  const line = reply.replace(/\s+/g, ' ');
  return line.length <= LONGEST_REPLY ? line : `…${line.slice(-LONGEST_REPLY).replace(/^\S{0,40} |^\p{Cs}/u, '')}`;
}
