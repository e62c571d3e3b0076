import { createHash } from 'node:crypto';
import { cpSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { constants, gunzipSync } from 'node:zlib';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const SAMPLE = join(ROOT, 'examples/home');
export const fixture = (path) => join(ROOT, 'test/fixtures', path);

/** A path in a new temporary folder. Nothing is at it yet. */
export const scratch = (name = 'out') => join(mkdtempSync(join(tmpdir(), 't')), name);

export const sha256 = (data) => createHash('sha256').update(data).digest('hex');
export const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
export const linesOf = (path) => readFileSync(path, 'utf8').split('\n').slice(0, -1);
export const readJsonl = (path) => linesOf(path).map((line) => JSON.parse(line));

export function write(path, data) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, data);
  return path;
}

export function edit(path, change) {
  writeFileSync(path, change(readFileSync(path, 'utf8')));
}

export function copyOf(dir, name) {
  const copy = scratch(name);
  // Without a filter, Node 22 for Windows crashes on a path that is not ASCII.
  cpSync(dir, copy, { recursive: true, filter: () => true });
  return copy;
}

/** A path as Linux and macOS spell it. */
export const slashed = (path) => path.replaceAll(sep, '/');

export const filesIn = (dir) =>
  readdirSync(dir, { recursive: true })
    .filter((path) => lstatSync(join(dir, path)).isFile())
    .map(slashed)
    .sort();

/** `<version>/<scenario>` for each capture. */
export const capturesIn = (root) =>
  readdirSync(root)
    .filter((version) => /^\d/.test(version))
    .flatMap((version) => readdirSync(join(root, version)).map((scenario) => `${version}/${scenario}`));

/** Each file's digest by its path, for comparing folders. */
export const digests = (dir) =>
  Object.fromEntries(filesIn(dir).map((path) => [path, sha256(readFileSync(join(dir, path)))]));

/** Compressed or not. A file that was cut short gives what it has. */
export function textOf(path) {
  const bytes = readFileSync(path);
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  return (isGzip ? gunzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH }) : bytes).toString();
}

export const allText = (dir) =>
  filesIn(dir)
    .map((path) => textOf(join(dir, path)))
    .join('\n');
