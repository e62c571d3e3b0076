import { join } from 'node:path';
import { PARTS } from '../../archive/parts.js';
import { BUNDLE_MANIFEST } from '../../asr/model.js';
import { isFileFault } from '../../base/diagnostics.js';
import { InputFile, readWhole, withoutBom } from '../../base/input-file.js';
import { asObject, asString, tryParse } from '../../base/json.js';
import { PRODUCER } from '../../base/version.js';
import type { Visited } from '../../kimi/home/sources.js';

export const isBundleFolder = ({ isNamed, has }: Visited): boolean =>
  has !== undefined && (has(PARTS) || (has(BUNDLE_MANIFEST) && (isNamed || has('sessions'))));

/** One whose manifest cannot be read is taken for ours, so that our reader says what is wrong with it. */
export function isOurBundle(visited: Visited): boolean {
  if (!isBundleFolder(visited)) return false;
  try {
    using file = new InputFile(join(visited.path, BUNDLE_MANIFEST));
    // A manifest can be large, and ours name their producer first.
    const start = file.read(0, Math.min(file.size, 200)).toString();
    if (/"producer":\s*\{\s*"name":\s*"([^"]*)"/.exec(start)?.[1] === PRODUCER) return true;
    const manifest = asObject(tryParse(withoutBom(readWhole(file.path)).toString()));
    // Other programs have a file of this name too.
    if (manifest && !manifest.sessions && !manifest.formatVersion && Object.keys(manifest).length > 0) return false;
    return (asString(asObject(manifest?.producer)?.name) ?? PRODUCER) === PRODUCER;
  } catch (error) {
    if (isFileFault(error)) return true;
    throw error;
  }
}
