// The questions that we ask of a repository. All are answered from its objects and its index, and none changes it.
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../diagnostics.js';
import { LF } from '../input-file.js';
import { realPath } from '../paths.js';
import { git, GitError, gitOutput } from './run.js';

export interface Commit {
  id: string;
  parents: string[];
  /** In milliseconds, though Git counts whole seconds. */
  authoredAt: number;
  committedAt: number;
  subject: string;
}

/** A file at one commit. There is no `blob` where it is absent, a link or a submodule. */
export interface TreeFile {
  path: string;
  blob?: string;
}

/** What a commit did to one file. A merge has one only where the file differs from that of every parent. */
export interface FileDiff extends TreeFile {
  /** The file in each parent, under the name that it had there. */
  before: TreeFile[];
  /** The lines added, where they were asked for and the commit is no merge. */
  added?: number;
  /** Git did not count them, since the file is binary or marked `-diff`. */
  isUncounted?: boolean;
}

/** Names from the root, or a person's pathspecs as Git takes them in a folder. */
export type Paths = readonly string[] | { patterns: readonly string[]; dir: string };

/** Windows allows a command line of some 32,000 characters. */
const MOST_ARGUMENTS = 400;

const DIFF_OPTIONS = ['-r', '-z', '--raw', '--no-abbrev', '-M', '--no-ext-diff', '--no-textconv'];

export class Repository {
  private constructor(
    /** The real path of the work tree. */
    readonly root: string,
    /** Absent before the first commit. */
    readonly head: string | undefined,
    /** The oldest commits of a shallow clone, which seem to add all that they have. */
    readonly cutAt: ReadonlySet<string>,
    private readonly signal?: AbortSignal,
  ) {}

  /** The repository whose work tree holds a folder. Throws `UsageError` if there is none. */
  static async around(dir: string, signal?: AbortSignal): Promise<Repository> {
    const asked = ['rev-parse', '--show-toplevel', '--git-path', 'shallow', '--revs-only', 'HEAD'];
    const answer = await git(dir, asked, { signal }).catch((error: unknown) => {
      const isOutside =
        error instanceof GitError && /not a git repository|must be run in a work tree/.test(error.message);
      throw isOutside ? new UsageError(`${dir} is not in the work tree of a Git repository`) : error;
    });
    const [root = '', shallow = '', head] = answer.toString().trimEnd().split('\n');
    const cutAt = existsSync(resolve(dir, shallow)) ? readFileSync(resolve(dir, shallow), 'utf8').split('\n') : [];
    return new Repository(realPath(root), head, new Set(cutAt), signal);
  }

  /** The same repository, as if that revision were its last commit. */
  async at(revision: string): Promise<Repository> {
    const [id] = /^-|[\0\n]/.test(revision) ? [] : await this.#commitIds([revision]);
    if (id === undefined)
      throw new UsageError(
        `${JSON.stringify(revision)} is not a commit of this repository; the revision goes before the file`,
      );
    return new Repository(this.root, id, this.cutAt, this.signal);
  }

  /** What `git rev-list` selects, newest first and no parent before its child. */
  async commits(selection: readonly string[], paths: Paths = []): Promise<Commit[]> {
    const format = ['--date-order', '--encoding=UTF-8', '--format=%x00%H%x00%P%x00%at%x00%ct%x00%s'];
    const text = await this.#textAbout(paths, ['rev-list', ...format, ...selection]);
    return Array.from(text.matchAll(/\n\0(\w+)\0([\w ]*)\0(\d*)\0(\d*)\0([^\n]*)/g), (fields) => {
      const [, id = '', parents = '', authored, committed, subject = ''] = fields;
      const [authoredAt, committedAt] = [Number(authored) * 1000, Number(committed) * 1000];
      return { id, parents: parents.split(' ').filter(Boolean), authoredAt, committedAt, subject };
    });
  }

  /** These commits, without their ancestors. */
  async commitsById(ids: readonly string[]): Promise<Commit[]> {
    const commits: Commit[] = [];
    for (let at = 0; at < ids.length; at += MOST_ARGUMENTS)
      commits.push(...(await this.commits(['--no-walk', ...ids.slice(at, at + MOST_ARGUMENTS)])));
    return commits;
  }

  /** Whether any commit has had a file or a folder at this path. */
  async hasEverHad(path: string): Promise<boolean> {
    return (await this.commits(['--max-count=1', '--all'], [path])).length > 0;
  }

  /** By commit ID. With `paths`, a rename shows only if both of its names are among them. */
  async diffs(
    commits: readonly Commit[],
    { paths = [], counts = false }: { paths?: Paths; counts?: boolean } = {},
  ): Promise<Map<string, FileDiff[]>> {
    if (commits.length === 0) return new Map();
    const options = ['--stdin', '--root', '-c', '--combined-all-paths', ...(counts ? ['--numstat'] : [])];
    const input = commits.map(({ id }) => `${id}\n`).join('');
    return parseDiffs(await this.#textAbout(paths, ['diff-tree', ...DIFF_OPTIONS, ...options], input));
  }

  /** What is staged. */
  async staged(): Promise<FileDiff[]> {
    if (this.head === undefined) return [];
    return parseDiffs(await this.#text(['diff-index', '--cached', ...DIFF_OPTIONS, this.head, '--'])).get('') ?? [];
  }

  /** The files of the last commit: all, or the one at `path`. */
  async filesAtHead(path?: string): Promise<Required<TreeFile>[]> {
    if (this.head === undefined) return [];
    const text = await this.#text(['ls-tree', '-z', this.head, ...(path === undefined ? ['-r'] : ['--', path])]);
    const entries = text.matchAll(/(?:^|\0)100\d+ blob (\w+)\t([^\0]+)/g);
    return Array.from(entries, ([, blob = '', name = '']) => ({ path: name, blob }));
  }

  /** Gives each in turn, since all versions of a file may not fit in memory. One that the repository lacks is undefined. */
  async *blobs(ids: readonly string[]): AsyncGenerator<Buffer | undefined, undefined> {
    if (ids.length === 0) return;
    const input = ids.map((id) => `${id}\n`).join('');
    let [pieces, held, needed]: [Buffer[], number, number] = [[], 0, 1];
    for await (const piece of gitOutput(this.root, ['cat-file', '--batch'], { input, signal: this.signal })) {
      pieces.push(piece);
      if ((held += piece.length) < needed) continue;
      let bytes = Buffer.concat(pieces);
      for (;;) {
        const start = bytes.indexOf(LF) + 1;
        const size = Number(bytes.toString('latin1', 0, start).split(' ')[2] ?? -1);
        needed = start === 0 ? bytes.length + 1 : start + size + 1;
        if (bytes.length < needed) break;
        yield size < 0 ? undefined : bytes.subarray(start, start + size);
        bytes = bytes.subarray(needed);
      }
      [pieces, held] = [[bytes], bytes.length];
    }
  }

  async blob(id: string | undefined): Promise<Buffer | undefined> {
    let found: Buffer | undefined;
    for await (const bytes of this.blobs(id === undefined ? [] : [id])) found = bytes;
    return found;
  }

  /** Those of the IDs, whole or abbreviated, that mean exactly one commit. */
  async unambiguous(ids: readonly string[]): Promise<Set<string>> {
    const asked = ids.filter((id) => /^[0-9a-f]+$/.test(id));
    const answers = await this.#commitIds(asked);
    return new Set(asked.filter((id, index) => answers[index]?.startsWith(id)));
  }

  /** Those of the commits that no local branch or tag leads to. */
  async unreachable(ids: readonly string[]): Promise<Set<string>> {
    if (ids.length === 0) return new Set();
    const input = ids.map((id) => `${id}\n`).join('');
    return new Set((await this.#text(['rev-list', '--stdin', '--not', '--branches', '--tags'], input)).split('\n'));
  }

  /** For each path, what `.gitattributes` says of an attribute: `set`, `unset`, `unspecified` or its value. */
  async attribute(name: string, paths: readonly string[]): Promise<Map<string, string | undefined>> {
    if (paths.length === 0) return new Map();
    const input = paths.map((path) => `${path}\0`).join('');
    const fields = (await this.#text(['check-attr', '--stdin', '-z', name], input)).split('\0');
    return new Map(paths.map((path, index) => [path, fields[3 * index + 2]]));
  }

  /** For each line of a file in the last commit, the commit that `git blame` names. */
  async blame(path: string): Promise<string[]> {
    const options = ['--porcelain', '--no-textconv', '--no-ignore-revs-file'];
    const text = await this.#text(['blame', ...options, this.head ?? 'HEAD', '--', path]);
    return Array.from(text.matchAll(/(?:^|\n)([0-9a-f]{40,64}) \d+ \d+/g), ([, id = '']) => id);
  }

  async #commitIds(names: readonly string[]): Promise<(string | undefined)[]> {
    if (names.length === 0) return [];
    const input = names.map((name) => `${name}^{commit}\n`).join('');
    const answers = (await this.#text(['cat-file', '--batch-check=%(objectname)'], input)).split('\n');
    return answers.map((answer) => (/^[0-9a-f]+$/.test(answer) ? answer : undefined));
  }

  async #textAbout(paths: Paths, args: readonly string[], input?: string): Promise<string> {
    if (!('patterns' in paths)) return this.#text([...args, '--', ...paths], input);
    const options = { input, takesPatterns: true, signal: this.signal };
    return (await git(paths.dir, [...args, '--', ...paths.patterns], options)).toString();
  }

  async #text(args: readonly string[], input?: string): Promise<string> {
    return (await git(this.root, args, { input, signal: this.signal })).toString();
  }
}

/** Reads `--raw -z`, with any `--numstat`. What precedes the first commit's ID goes under the empty string. */
function parseDiffs(text: string): Map<string, FileDiff[]> {
  let files = new Map<string, FileDiff>();
  const byCommit = new Map([['', files]]);
  const fields = text.split('\0').reverse();
  const next = (): string => fields.pop() ?? '';
  while (fields.length > 1) {
    const field = next();
    const [, added, named] = /^(\d+|-)\t(?:\d+|-)\t(.*)$/s.exec(field) ?? [];
    if (field.startsWith(':')) {
      const diff = diffOf(field, next);
      files.set(diff.path, diff);
    } else if (added !== undefined) {
      // A rename has its two names in fields of their own.
      const diff = files.get(named || (next(), next()));
      if (diff?.before.length === 1) Object.assign(diff, { added: Number(added) || 0, isUncounted: added === '-' });
    } else byCommit.set(field, (files = new Map<string, FileDiff>()));
  }
  return new Map(Array.from(byCommit, ([id, diffs]) => [id, [...diffs.values()]]));
}

/** A colon for each parent, then the modes, the blobs and a status. The paths follow as fields. */
function diffOf(head: string, next: () => string): FileDiff {
  const parents = head.lastIndexOf(':') + 1;
  const words = head.slice(parents).split(' ');
  const hasAllNames = parents > 1 || /^[RC]/.test(words.at(-1) ?? '');
  const paths = Array.from({ length: hasAllNames ? parents + 1 : 1 }, next);
  const fileAt = (index: number): TreeFile => ({
    path: paths[hasAllNames ? index : 0] ?? '',
    blob: words[index]?.startsWith('100') ? words[parents + 1 + index] : undefined,
  });
  return { ...fileAt(parents), before: Array.from({ length: parents }, (_, index) => fileAt(index)) };
}
