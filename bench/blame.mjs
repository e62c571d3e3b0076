// A repository for the file that the most sessions of a benchmark home edited.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { remove } from './measure.mjs';

function editsIn(home) {
  const byFile = new Map();
  for (const wire of readdirSync(home, { recursive: true }).filter((path) => path.endsWith('wire.jsonl')))
    for (const [line] of readFileSync(join(home, wire), 'utf8').matchAll(/^.*"name":"Edit","args".*$/gm)) {
      const { event, time } = JSON.parse(line);
      const edit = { ...event.args, time, session: dirname(dirname(dirname(wire))) };
      byFile.set(event.display.path, [...(byFile.get(event.display.path) ?? []), edit]);
    }
  return byFile;
}

/** Its first commit holds all that the edits replace, and each edit has a commit. Returns the arguments of `blame`. */
export function repositoryFor(home, repo) {
  const sessionsOf = (edits) => new Set(edits.map(({ session }) => session)).size;
  const [[recorded, edits]] = [...editsIn(home)].sort(
    ([a, x], [b, y]) => sessionsOf(y) - sessionsOf(x) || (a < b ? -1 : 1),
  );
  const [{ path, time: start }] = edits.sort((a, b) => a.time - b.time);
  const file = join(repo, path);
  const git = (time, ...args) => {
    const date = `${Math.floor(time / 1000)} +0000`;
    const env = { PATH: process.env.PATH, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    execFileSync('git', ['-C', repo, '-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', ...args], { env });
  };
  const commit = (text, time) => {
    writeFileSync(file, text);
    git(time, 'add', '.');
    git(time, 'commit', '-qm', 'Change');
    return text;
  };

  remove(repo);
  mkdirSync(dirname(file), { recursive: true });
  git(start, 'init', '-qb', 'main');
  let text = commit(edits.map(({ old_string }) => `${old_string}\n\n`).join(''), start - 86_400_000);
  for (const edit of edits)
    text = commit(
      text.replace(edit.old_string, () => edit.new_string),
      edit.time + 60_000,
    );
  return { args: [file, '--map', `${recorded.slice(0, -path.length - 1)}=${repo}`], sessions: sessionsOf(edits) };
}
