// A real terminal, which tmux provides, with a shell in it that has `kimi-asr` on its PATH.
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BIN } from './command.js';
import { scratch, write } from './files.js';

/** It needs tmux, which Windows lacks, and which elsewhere may have to be installed. */
export const testInTerminal = test.skipIf(spawnSync('tmux', ['-V']).status !== 0);

/** Writes a script for `sh`, and gives a PATH that has it. */
export function pathWith(name, script, path = process.env.PATH) {
  const file = write(scratch(name), `#!/bin/sh\n${script}\n`);
  chmodSync(file, 0o755);
  return dirname(file) + delimiter + path;
}

export const pathWithUs = (path) => pathWith('kimi-asr', `exec '${process.execPath}' '${BIN}' "$@"`, path);

let servers = 0;

export function openTerminal({ env: own = {}, cwd = '/', columns = 100, rows = 24, shell = 'sh' } = {}) {
  const unset = { NO_COLOR: undefined, PAGER: undefined, KIMI_ASR_PAGER: undefined, LESS: undefined, TMUX: undefined };
  const env = {
    ...process.env,
    ...unset,
    LC_ALL: 'C.UTF-8',
    PS1: '$ ',
    SHELL: '/bin/sh',
    ...own,
    PATH: pathWithUs(own.PATH),
  };
  const server = ['-u', '-f', '/dev/null', '-L', `kimi-asr-${process.pid}-${servers++}`];
  const tmux = (...args) => execFileSync('tmux', [...server, ...args], { env, encoding: 'utf8' });
  tmux('new-session', '-d', '-x', String(columns), '-y', String(rows), '-c', cwd, shell);
  onTestFinished(() => tmux('kill-server'));
  const screen = () => tmux('capture-pane', '-p');
  // What is typed before the first prompt would stand in front of it.
  for (let tries = 0; tries < 2000 && screen().trim() === ''; tries++);
  return {
    tmux,
    screen,
    /** With what has scrolled away. */
    all: () => tmux('capture-pane', '-p', '-J', '-S', '-'),
    press: (...keys) => tmux('send-keys', ...keys),
    type: (text) => tmux('send-keys', '-l', '--', text),
    enter: (line) => tmux('send-keys', '-l', '--', `${line}\n`),
    ask: (name) => tmux('display-message', '-p', `#{${name}}`).trim(),
    async shows(pattern) {
      await vi.waitFor(() => expect(screen()).toMatch(pattern), { timeout: 60_000, interval: 100 });
      return screen();
    },
  };
}
