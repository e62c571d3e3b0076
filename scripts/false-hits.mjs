// Prints what redaction hits in a tree that holds no secrets, as if tools had printed all its files in one session:
// first the built-in rules, then each value that they found, wherever else it stands.
// Usage: false-hits.mjs <folder>
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FingerprintSearch, fingerprintsOf } from '../dist/redact/fingerprint.js';
import { publicMarker } from '../dist/redact/marking.js';
import { builtInHits, settle } from '../dist/redact/text.js';
import { isDistinctive } from '../dist/redact/words.js';
import { filesIn } from '../test/support/files.js';

const [root] = process.argv.slice(2);

function* texts() {
  for (const path of filesIn(root)) {
    const content = readFileSync(join(root, path));
    if (!content.includes(0) && isUtf8(content)) yield { path, text: content.toString(), size: content.length };
  }
}

const values = new Set();
for (const { text } of texts())
  for (const { start, end, identity } of settle(text, builtInHits(text)))
    values.add(identity ?? text.slice(start, end));
const distinctive = [...values].filter(isDistinctive);
const known = new FingerprintSearch(distinctive.flatMap((value) => fingerprintsOf(value, publicMarker(value))));

let [files, bytes, byRule, bare] = [0, 0, 0, 0];
for (const { path, text, size } of texts()) {
  files++;
  bytes += size;
  for (const { kind, start, end } of settle(text, [...builtInHits(text), ...known.hits(text)])) {
    if (kind === 'known-value') bare++;
    else byRule++;
    console.log(kind, path, JSON.stringify(text.slice(Math.max(0, start - 30), Math.min(end, start + 50))));
  }
}
console.log(`${byRule} hits by rule in ${files} text files of ${(bytes / 1e6).toFixed(0)} MB`);
console.log(`${bare} more by value, for the ${distinctive.length} of ${values.size} values that are distinctive`);
