// Opens the pages of `show` in Chromium: the one that CHROMIUM names, else the one on PATH.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((name) => `--disable-${name}`);

export function launch() {
  const onPath = process.env.PATH.split(delimiter).map((dir) => join(dir, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('chromium is not on PATH; install it, or set CHROMIUM');
  return chromium.launch({ executablePath, args: [...QUIET, '--no-first-run'] });
}
