// Each person has one random key. What is made with it tells nothing to whoever has only our output.
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { linkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { causeOf, errorCode, FileError, isFileFault } from './diagnostics.js';
import { readWhole } from './input-file.js';
import { makeDir, OutputFile, syncToDisk } from './output-file.js';
import { entryAt } from './paths.js';
import { userFolder } from './user-folder.js';

interface PrivateKey {
  path: string;
  secret: string;
  /** Why the key is not on the disk, and so lasts for this process only. */
  fault?: string;
}

const SHARED_AS = 'kimi-asr key';
let current = getEnvironmentData(SHARED_AS) as PrivateKey | undefined;

/** It is read or made on first need. Workers inherit it, since one that is not on the disk is the whole run's. */
export function privateKey(): PrivateKey {
  const path = join(userFolder('state'), 'key');
  if (current?.path === path) return current;
  try {
    if (!entryAt(path)) createKey(path);
    const secret = readWhole(path).toString().trim();
    if (!/^[0-9a-f]{64}$/.test(secret)) throw new FileError(path, 'is not a key');
    current = { path, secret };
  } catch (error) {
    if (!isFileFault(error)) throw error;
    current = { path, secret: newSecret(), fault: causeOf(error) };
  }
  setEnvironmentData(SHARED_AS, current);
  return current;
}

const newSecret = (): string => randomBytes(32).toString('hex');

function createKey(path: string): void {
  makeDir(dirname(path));
  using file = new OutputFile(dirname(path));
  file.write(`${newSecret()}\n`);
  file.end();
  syncToDisk(file.path);
  try {
    // A rename would replace the key that another run has just made and used.
    linkSync(file.path, path);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
}

/** A digest in hex that only the key's owner can make. `purpose` keeps one use from telling about another. */
export const keyedDigest = (purpose: string, text: string): string =>
  createHmac('sha256', privateKey().secret).update(`${purpose}\n${text}`).digest('hex');

const [IV_BYTES, TAG_BYTES] = [12, 16];
const cipherKey = (conditions: string): Buffer => Buffer.from(keyedDigest('seal', conditions), 'hex');

/** Encrypts bytes so that they open only with the key, and under the same `conditions`. */
export function seal(bytes: Uint8Array | string, conditions: string): Buffer[] {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv('aes-256-gcm', cipherKey(conditions), iv);
  const body = [cipher.update(bytes), cipher.final()];
  return [iv, cipher.getAuthTag(), ...body];
}

/** Nothing if the bytes are damaged, or were sealed with another key or under other conditions. */
export function unseal(sealed: Buffer, conditions: string): Buffer | undefined {
  if (sealed.length < IV_BYTES + TAG_BYTES) return undefined;
  const decipher = createDecipheriv('aes-256-gcm', cipherKey(conditions), sealed.subarray(0, IV_BYTES));
  decipher.setAuthTag(sealed.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
  const bytes = decipher.update(sealed.subarray(IV_BYTES + TAG_BYTES));
  try {
    decipher.final();
    return bytes;
  } catch {
    // This is its one way to fail, and the error has no code.
    return undefined;
  }
}
