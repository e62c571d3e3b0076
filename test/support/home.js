// Small Kimi homes, and the bundles made from them.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { exportBundle, validatePaths } from '../../dist/index.js';
import { readJson, readJsonl, scratch, write } from './files.js';
import { journal, T0 } from './journal.js';

export const KIMI = 'com.moonshot.kimi-code';
export const LOCAL = 'local.kimi-asr';
export const KEY = 'wd_shop_e828acfc792e';

export const dirOf = (home, id = 'one') => join(home, 'sessions', KEY, id);
export const wireOf = (home, id = 'one', agent = 'main') => join(dirOf(home, id), 'agents', agent, 'wire.jsonl');
export const append = (home, items, id, agent) => appendFileSync(wireOf(home, id, agent), journal(items));

/** Each session is the lines of `main`, or `{lanes, state, files}`. Agents other than `main` are its children. */
export function makeHome(sessions, home = scratch('home')) {
  for (const [id, session] of Object.entries(sessions)) {
    const { lanes = {}, state, files = {} } = Array.isArray(session) ? { lanes: { main: session } } : session;
    const agents = Object.fromEntries(
      Object.keys(lanes).map((agent) => [agent, agent === 'main' ? {} : { parentAgentId: 'main' }]),
    );
    const whole = { id, cwd: '/home/dev/shop', createdAt: T0, updatedAt: T0, agents, ...state };
    write(join(dirOf(home, id), 'state.json'), typeof state === 'string' ? state : JSON.stringify(whole));
    for (const [agent, lines] of Object.entries(lanes)) write(wireOf(home, id, agent), journal(lines));
    for (const [path, data] of Object.entries(files)) write(join(dirOf(home, id), path), data);
    const row = { sessionId: id, sessionDir: `/home/dev/.kimi-code/sessions/${KEY}/${id}`, workDir: whole.cwd };
    appendFileSync(join(home, 'session_index.jsonl'), `${JSON.stringify(row)}\n`);
  }
  return home;
}

export const manifestOf = (bundle) => readJson(join(bundle, 'bundle.json'));
export const streamPath = (bundle, id = 'one', agent = 'main') => join(bundle, 'sessions', id, `${agent}.jsonl`);
export const blobOf = (bundle, { blob }) => readFileSync(join(bundle, 'blobs', blob.replace(':', '/')));

export async function expectValid(path) {
  const { files } = await validatePaths([path]);
  expect(files.flatMap(({ diagnostics }) => diagnostics).filter(({ severity }) => severity === 'error')).toEqual([]);
}

/** Exports a home, and requires the bundle to validate. */
export async function exported(home, options) {
  const bundle = options?.output ?? scratch('bundle');
  const report = await exportBundle({ sources: [home], output: bundle, ...options });
  await expectValid(bundle);
  return { home, bundle, report, stream: (id, agent) => readJsonl(streamPath(bundle, id, agent)) };
}

/** One session's export, with the records of its `main`. */
export async function mapped(session, options) {
  const result = await exported(makeHome({ one: session }), options);
  const records = result.stream();
  return { ...result, records, all: (type) => records.filter((record) => record.type === type) };
}

export const lossesOf = (records) => records.flatMap(({ missing }) => missing ?? []).sort();
export const codesOf = ({ diagnostics }) => diagnostics.map(({ code }) => code);
