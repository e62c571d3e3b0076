// The files in which a session's secrets can stand.
import { stampOf } from '../base/cache.js';
import { sha256 } from '../base/input-file.js';
import { withRemnants, type SessionSource } from './reader.js';
import { readerOf } from './readers.js';

export const filesOf = (source: SessionSource): string[] =>
  withRemnants(source).flatMap((copy) => readerOf(copy).filesOf(copy));

/** Changes when any of them does. Nothing if that cannot be told. */
export function sessionStamp(source: SessionSource): string | undefined {
  const stamp = readerOf(source).contextStamp(source) === undefined ? undefined : stampOf(filesOf(source));
  return stamp && sha256(stamp).slice(0, 32);
}
