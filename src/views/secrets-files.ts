// The files in which a session's secrets can be found. Quick commands ask this without loading the rules.
import { join } from 'node:path';
import { pathsOf } from '../archive/manifest.js';
import { stampOf } from '../base/cache.js';
import { sha256 } from '../base/input-file.js';
import { inputsOf } from '../catalog/inventory.js';
import type { SessionSource } from './shelf.js';

export function filesOf({ live, stored }: SessionSource): string[] {
  if (live) return inputsOf(live, false).map((path) => join(live.dir, path));
  return pathsOf(stored.container).map((path) => join(stored.root, path));
}

/** Changes when any of them does. Nothing if that cannot be told. */
export function sessionStamp(source: SessionSource): string | undefined {
  // An archive is unpacked anew each time.
  const stamp = source.live?.zip ? undefined : stampOf(filesOf(source));
  return stamp && sha256(stamp).slice(0, 32);
}
