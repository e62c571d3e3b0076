import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import yazl from 'yazl';
import { scratch } from './files.js';
import { journal, turn } from './journal.js';

/** An archive as `kimi export` makes it, with further entries: `[name, data, options]`. */
export async function makeZip(entries = [], id = 'zipped') {
  const all = [
    ['manifest.json', JSON.stringify({ sessionId: id })],
    ['state.json', JSON.stringify({ title: 'From a zip' })],
    ['agents/main/wire.jsonl', journal(turn(0, 'Zipped question', 'Zipped answer'))],
    ...entries,
  ];
  const [zip, path] = [new yazl.ZipFile(), scratch('export.zip')];
  for (const [name, data, options] of all) zip.addBuffer(Buffer.from(data), name, options);
  zip.end();
  await pipeline(zip.outputStream, createWriteStream(path));
  return path;
}
