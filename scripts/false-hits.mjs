// Prints what the built-in redaction rules hit in a tree that holds no secrets, as if a tool had printed each file.
// Usage: false-hits.mjs <folder>
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtInHits, settle } from '../dist/bundle/secrets/text.js';
import { filesIn } from '../test/support/files.js';

const [root] = process.argv.slice(2);
let [files, bytes, hits] = [0, 0, 0];
for (const path of filesIn(root)) {
  const content = readFileSync(join(root, path));
  if (content.includes(0) || !isUtf8(content)) continue;
  const text = content.toString();
  files++;
  bytes += content.length;
  for (const { kind, start, end } of settle(text, builtInHits(text))) {
    hits++;
    console.log(kind, path, JSON.stringify(text.slice(Math.max(0, start - 30), Math.min(end, start + 50))));
  }
}
console.log(`${hits} hits in ${files} text files of ${(bytes / 1e6).toFixed(0)} MB`);
