// What Kimi Code does to its homes. Every line and plan carries a word of its own, `w-<session>-<number>-`.
import { appendFileSync, copyFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { edit, filesIn, linesOf, scratch, write } from '../support/files.js';
import { dirOf, KEY, wireOf } from '../support/home.js';
import { journal, metadata, native, T0, turn } from '../support/journal.js';
import { markerOf } from '../support/secrets.js';

export const API_KEY = ['ghp', 'Mx72kQv5Rb8Nw3Zc6Ht1Jd4Ls9Fg0Ye2Ua7P'].join('_');
export const TICKET = 'ACME-20260301';
export const passwordOf = (id) => `Quince7-${id}-Harbour`;
/** It is used in every session, so that one gives it away for all. */
export const SHARED = 'Medlar5-Quay-Shared';
export const REVEALS_SHARED = `API_SECRET=${SHARED}`;
export const REVEALS = 'DB_PASSWORD=';

export const TEXTS = {
  plain: () => 'go on',
  bare: (id) => `log in with ${passwordOf(id)} please`,
  reveal: (id) => `\n${REVEALS}${passwordOf(id)}\n`,
  sharedBare: () => `try ${SHARED} there`,
  sharedReveal: () => `\n${REVEALS_SHARED}\n`,
  key: () => `use ${API_KEY}`,
  ticket: () => `see ${TICKET}`,
};

export const isJson = (line) => {
  try {
    return Boolean(JSON.parse(line));
  } catch {
    return false;
  }
};

export class Kimi {
  homes = [scratch('home')];
  #clock = T0;
  #count = 0;

  constructor() {
    this.start({ home: 0 });
  }

  home = (pick) => this.homes[pick % this.homes.length];
  sessionsIn = (home) =>
    readdirSync(join(home, 'sessions', KEY))
      .filter((name) => !name.startsWith('.'))
      .sort();

  /** Runs one of the methods below on the home and session that the numbers pick. */
  act({ action, home: homePick, session, ...rest }) {
    const home = this.home(homePick);
    const ids = this.sessionsIn(home).filter((id) => existsSync(wireOf(home, id)));
    if (action === 'start' || ids.length === 0) this.start({ home: homePick });
    else this[action](home, ids[session % ids.length], rest);
  }

  start({ home: pick }) {
    this.startIn(this.home(pick));
  }

  startIn(home) {
    const id = `s${++this.#count}`;
    write(wireOf(home, id), journal([metadata()]));
    this.append(home, id, { text: 'plain' });
  }

  append(home, id, { text, child }) {
    const path = wireOf(home, id, child ? 'agent-0' : 'main');
    if (!existsSync(path)) write(path, journal([metadata()]));
    const number = ++this.#count;
    const lines = turn(number, `${this.#word(id)} ${TEXTS[text](id)}`, this.#word(id));
    appendFileSync(path, journal(lines.map((line) => ({ ...line, time: (this.#clock += 1000) }))));
    this.#saveState(home, id);
  }

  tear(home, id) {
    appendFileSync(wireOf(home, id), '{"type":"context.append_mess');
  }

  /** Drops the first bad line and all after it. Only the first repair saves a backup. */
  repair(home, id) {
    const path = wireOf(home, id);
    const lines = linesOf(path);
    const bad = lines.findIndex((line) => !isJson(line));
    if (!existsSync(`${path}.bak`)) copyFileSync(path, `${path}.bak`);
    write(path, journal((bad < 0 ? lines : lines.slice(0, bad)).map((line) => `${line}\n`)));
  }

  /** A damaged line with work after it, which the next repair will cut off. */
  corrupt(home, id, options) {
    this.tear(home, id);
    this.append(home, id, { ...options, child: false });
  }

  migrate(home, id) {
    const number = ++this.#count;
    edit(wireOf(home, id), (all) => all.replaceAll('{"type":"context.', `{"v${number}":1,"type":"context.`));
  }

  fork(home, id) {
    const fork = `s${++this.#count}`;
    cpSync(dirOf(home, id), dirOf(home, fork), { recursive: true });
    // The fork gets words and a password of its own, also where a restore has left the password's marker.
    const renamed = (all) =>
      all.replaceAll(`-${id}-`, `-${fork}-`).replaceAll(markerOf(passwordOf(id)), markerOf(passwordOf(fork)));
    for (const path of filesIn(dirOf(home, fork))) edit(join(dirOf(home, fork), path), renamed);
    appendFileSync(wireOf(home, fork), journal([native('forked')]));
    this.#saveState(home, fork, { forkedFrom: id });
  }

  plan(home, id, { text }) {
    write(join(dirOf(home, id), 'agents/main/plans/plan.md'), `${this.#word(id)} ${TEXTS[text](id)}`);
  }

  delete(home, id) {
    rmSync(dirOf(home, id), { recursive: true });
  }

  loseState(home, id) {
    rmSync(join(dirOf(home, id), 'state.json'), { force: true });
  }

  jumpClock(_home, _id, { days }) {
    this.#clock += days * 86_400_000;
  }

  copyHome(home) {
    if (this.homes.length === 3) return;
    this.homes.push(scratch('home'));
    cpSync(home, this.homes.at(-1), { recursive: true });
  }

  /** Whether a reader of the session lacks something: a line cannot be read, the state is gone, or a repair cut lines off. */
  isDamaged(home, id) {
    const journals = filesIn(dirOf(home, id))
      .filter((path) => path.includes('wire.jsonl'))
      .map((path) => join(dirOf(home, id), path));
    const wasCut = (path) => linesOf(path).length > linesOf(path.slice(0, -'.bak'.length)).length;
    return (
      !existsSync(join(dirOf(home, id), 'state.json')) ||
      journals.some((path) => (path.endsWith('.bak') ? wasCut(path) : !linesOf(path).every(isJson)))
    );
  }

  /** All that a session's folder holds, but for what follows a journal's last line feed. */
  committedText(home, id) {
    return (existsSync(dirOf(home, id)) ? filesIn(dirOf(home, id)) : [])
      .map((path) => {
        const text = readFileSync(join(dirOf(home, id), path), 'utf8');
        return path.includes('wire.jsonl') ? text.slice(0, text.lastIndexOf('\n') + 1) : text;
      })
      .join('\n');
  }

  #word(id) {
    return `w-${id}-${++this.#count}-`;
  }

  #saveState(home, id, more) {
    const lanes = readdirSync(join(dirOf(home, id), 'agents'));
    const agents = Object.fromEntries(lanes.map((lane) => [lane, lane === 'main' ? {} : { parentAgentId: 'main' }]));
    const state = { id, cwd: '/home/dev/shop', createdAt: 0, updatedAt: this.#clock, agents, ...more };
    write(join(dirOf(home, id), 'state.json'), JSON.stringify(state));
  }
}
