// Digests of the source, which stand in for version numbers of the cache, the streams and the redaction rules.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';

const PARTS = {
  all: /^/,
  streams:
    /^(?:wasm\/|asr\/(?!validate)|redact\/|kimi\/|base\/(?:json|limits|recorded-path|time)|ops\/export\/(?:side-files|stream-sink))/,
  rules: /^(?:redact\/|kimi\/redaction\/|wasm\/clue)/,
};

export function buildDigests() {
  const files = ['src', 'wasm']
    .flatMap((dir) => readdirSync(dir, { recursive: true }).map((path) => join(dir, path).replaceAll(sep, '/')))
    .filter((path) => path.endsWith('.ts'))
    .sort();
  const digestOf = (pattern) => {
    const hash = createHash('sha256');
    // A checkout on Windows may have other line ends.
    for (const path of files.filter((each) => pattern.test(each.replace(/^src\//, ''))))
      hash.update(`${path}\n${readFileSync(path, 'utf8').replaceAll('\r\n', '\n')}`);
    return hash.digest('hex').slice(0, 12);
  };
  return Object.fromEntries(Object.entries(PARTS).map(([name, pattern]) => [name, digestOf(pattern)]));
}
