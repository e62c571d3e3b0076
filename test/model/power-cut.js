// A disk that keeps only what was flushed: a file's bytes, and a folder's entries, as they were at their last fsync.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';

// The test's own looks at the disk must not count as the product's.
const { fstatSync, lstatSync, mkdirSync, openSync, readdirSync, readSync, closeSync, rmSync, writeFileSync } = fs;

/** The number of a deleted file may be given to a new one. */
const identityOf = ({ ino, birthtimeNs }) => `${ino} ${birthtimeNs}`;
const statsOf = (path) => lstatSync(path, { bigint: true });

function bytesOf(path) {
  const [fd, bytes] = [openSync(path, 'r'), Buffer.alloc(Number(statsOf(path).size))];
  readSync(fd, bytes, 0, bytes.length, 0);
  closeSync(fd);
  return bytes;
}

export class PowerCut {
  #flushed = new Map();

  /** All that the folder holds now is on the disk. */
  constructor(root) {
    this.root = root;
    for (const path of this.#paths()) this.#keep(path);
  }

  async watch(work) {
    const { fsync, fsyncSync } = fs;
    const note = (fd) => {
      const wanted = identityOf(fstatSync(fd, { bigint: true }));
      const path = this.#paths().find((each) => identityOf(statsOf(each)) === wanted);
      if (path) this.#keep(path);
    };
    Object.assign(fs, { fsync: (fd, done) => (note(fd), setImmediate(done, null)), fsyncSync: note });
    syncBuiltinESMExports();
    try {
      return await work();
    } finally {
      Object.assign(fs, { fsync, fsyncSync });
      syncBuiltinESMExports();
    }
  }

  /** A file that was never flushed is empty, and so is such a folder. */
  strike() {
    const restore = (dir, identity) => {
      mkdirSync(dir);
      for (const [name, entry, isFolder] of this.#flushed.get(identity) ?? []) {
        if (isFolder) restore(join(dir, name), entry);
        else writeFileSync(join(dir, name), this.#flushed.get(entry) ?? '');
      }
    };
    const identity = identityOf(statsOf(this.root));
    rmSync(this.root, { recursive: true });
    restore(this.root, identity);
  }

  #paths() {
    return [this.root, ...readdirSync(this.root, { recursive: true }).map((path) => join(this.root, path))];
  }

  #keep(path) {
    const entryOf = (name) => [name, identityOf(statsOf(join(path, name))), statsOf(join(path, name)).isDirectory()];
    const entries = () =>
      readdirSync(path)
        .filter((name) => !name.startsWith('.lock-'))
        .map(entryOf);
    this.#flushed.set(identityOf(statsOf(path)), statsOf(path).isDirectory() ? entries() : bytesOf(path));
  }
}
