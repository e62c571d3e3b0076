// What the user does, and what must hold after every step. It reads the bundle's files itself, not through the library.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import * as library from '../../dist/index.js';
import { cacheText } from '../support/caches.js';
import { allText, copyOf, digests, scratch, textOf, write } from '../support/files.js';
import { expectValid } from '../support/home.js';
import { stateWith } from '../support/secrets.js';
import { during, killed, nthUse } from './interference.js';
import { API_KEY, Kimi, passwordOf, REVEALS, REVEALS_SHARED, SHARED, TICKET } from './kimi.js';
import { PowerCut } from './power-cut.js';

const RULE = 'ACME-[0-9]{8}';
const wordsIn = (text) => new Set(text.match(/w-s\d+-\d+-/g));
const sessionOf = (word) => word.split('-')[1];
const lacking = (wanted, held) => [...wanted].filter((word) => !held.has(word));

/** A wrong call, such as an export with nothing to read, is a step like any other. */
const orRefused = (promise) =>
  promise.catch((error) => {
    if (!(error instanceof library.UsageError)) throw error;
    return { refused: error.message };
  });

async function expectDamageTold(options, id) {
  const ofSession = { ...options, sessions: [id] };
  const answers = {
    list: await library.listSessions(ofSession),
    usage: await library.usageReport(ofSession),
    search: await library.searchSessions({ ...ofSession, text: 'w-' }),
    secrets: await library.findSecrets(ofSession),
    show: await library.readTranscript({ ...options, ref: id }),
  };
  const isSilent = ({ diagnostics }) => diagnostics.every(({ severity }) => severity === 'notice');
  expect(
    Object.keys(answers).filter((name) => isSilent(answers[name])),
    'damage in silence',
  ).toEqual([]);
}

export class World {
  kimi = new Kimi();
  bundle = scratch('bundle');
  /** Every line and plan that was ever in the bundle, and not forgotten. */
  #exported = new Set();
  #forgotten = new Set();
  #manifests = [];
  #rules = [];
  /** False from a kill, or from an old manifest, until the next run that finishes. */
  #settled = true;
  #rolledBack = false;
  /** It loses the notes by which leftovers are known, so those are set aside. */
  #hasHadPowerCut = false;
  /** Whether an export has met the line that gives the shared password away. */
  #isSharedKnown = false;
  /** Passwords that the cache may hold, because a source was read in which nothing gave them away. */
  #unknownToCache = new Set();

  constructor(options) {
    this.options = options;
    process.env.XDG_CACHE_HOME = this.cache = scratch('cache');
    process.env.XDG_STATE_HOME = this.state = stateWith();
  }

  dispose() {
    for (const dir of [...this.kimi.homes, this.bundle, this.cache, this.state])
      rmSync(dirname(dir), { recursive: true });
  }

  get #exists() {
    return existsSync(join(this.bundle, 'bundle.json'));
  }

  get #manifest() {
    return readFileSync(join(this.bundle, 'bundle.json'), 'utf8');
  }

  get #entries() {
    const { _meta } = JSON.parse(this.#manifest);
    return _meta['local.kimi-asr/containers'] ?? _meta['local.kimi-asr'].containers;
  }

  /** The streams and blobs that the manifest names, of one session or of all. */
  #listedText(id) {
    const { sessions } = JSON.parse(this.#manifest);
    const entries = this.#entries.filter((entry) => (id ?? entry.id) === entry.id);
    const paths = [
      ...sessions.filter(({ namespace }) => id === undefined || namespace === id || namespace.endsWith(`"${id}"]`)),
      ...entries.flatMap(({ superseded }) => superseded),
    ].map(({ path }) => path);
    const blobs = JSON.stringify(entries).match(/(?<=sha256:)[0-9a-f]{64}/g) ?? [];
    return [...paths, ...blobs.map((hex) => `blobs/sha256/${hex}`)]
      .map((path) => textOf(join(this.bundle, path)))
      .join('\n');
  }

  async #run({ powerCut, ...interference }, call) {
    if (!powerCut || !this.#exists) return this.#runUntilKilled(interference, call);
    const disk = new PowerCut(this.bundle);
    const result = await disk.watch(() => this.#runUntilKilled(interference, call));
    // What a finished run has removed may come back, but all that it has added must stay.
    if (result) for (const word of wordsIn(this.#listedText())) this.#exported.add(word);
    disk.strike();
    this.#settled = false;
    this.#hasHadPowerCut = true;
    return undefined;
  }

  async #runUntilKilled({ killAt, event, eventAt }, call) {
    if (killAt === undefined)
      return event
        ? during(
            nthUse(eventAt),
            () => this.kimi.act(event),
            () => orRefused(call()),
          )
        : orRefused(call());
    const result = await killed(killAt, () => orRefused(call()));
    if (result) return result;
    this.#settled = false;
    this.#clearLock();
    return undefined;
  }

  /** A killed process's lock is known by its process ID, and this process lives on. */
  #clearLock() {
    for (const name of existsSync(this.bundle) ? readdirSync(this.bundle) : [])
      if (name.startsWith('.lock-')) rmSync(join(this.bundle, name));
  }

  async export({ homes, session, cache, compress, withoutRules, ...interference }) {
    const sources = [...new Set(homes.map(this.kimi.home))];
    const all = [...new Set(sources.flatMap(this.kimi.sessionsIn))];
    const sessions = session === undefined || all.length === 0 ? [] : [all[session % all.length]];
    const ids = sessions.length > 0 ? sessions : all.filter((id) => !this.#forgotten.has(id));
    const inSources = () =>
      wordsIn(sources.flatMap((home) => ids.map((id) => this.kimi.committedText(home, id))).join('\n'));
    const before = sources.flatMap((home) => ids.map((id) => [home, id, wordsIn(this.kimi.committedText(home, id))]));
    const redact = withoutRules ? [] : this.#rules;
    const call = () =>
      library.exportBundle({ ...this.options, sources, output: this.bundle, sessions, cache, compress, redact });
    for (const id of sessions) this.#forgotten.delete(id);
    const reveals = sources.some((home) =>
      all.some((id) => this.kimi.committedText(home, id).includes(REVEALS_SHARED)),
    );

    const report = await this.#run(interference, call);
    if (!report || report.refused) return;
    const codes = report.diagnostics.map(({ code }) => code);
    expect(
      codes.filter(
        (code) => /damaged|unwritable|unreadable/.test(code) || (code === 'set-aside' && !this.#hasHadPowerCut),
      ),
    ).toEqual([]);
    await this.#finished();
    this.#isSharedKnown ||= reveals && !interference.event;
    if (this.#isSharedKnown && !this.options.verbatim)
      expect(allText(this.bundle), 'a password of another session').not.toContain(SHARED);
    if (codes.includes('redaction-rule-missing')) return;
    // What Kimi removed or moved in the middle of the run need not have been seen.
    const moved = ['repair', 'delete', 'plan'].includes(interference.event?.action);
    const due = before.flatMap(([, , words]) => [...words]).filter((word) => !moved && inSources().has(word));
    const left = new Set(
      report.diagnostics.flatMap(({ code, file }) => (code === 'forgotten' ? file.split('/').at(-1) : [])),
    );
    expect(
      lacking(
        due.filter((word) => !left.has(sessionOf(word))),
        wordsIn(this.#listedText()),
      ),
      'not exported',
    ).toEqual([]);
    if (redact.length > 0) expect(allText(this.bundle)).not.toContain(TICKET);
    if (!interference.event) await this.#expectNoDifference(sources, sessions, codes);
  }

  /** `verify` must raise no false alarm: only a copy that is older than the bundle's may differ from it. */
  async #expectNoDifference(sources, sessions, codes) {
    if (codes.includes('older-copy')) return;
    const { lanes = [], files = [] } = await orRefused(
      library.verifyBundle({ bundle: this.bundle, sources, sessions, installation: this.options.installation }),
    );
    expect([...lanes, ...files].filter(({ status }) => status === 'differs')).toEqual([]);
  }

  async forget({ session, killAt }) {
    const ids = this.#exists ? this.#entries.map(({ id }) => id) : [];
    if (ids.length === 0) return;
    const id = ids[session % ids.length];
    this.#exported = new Set([...this.#exported].filter((word) => sessionOf(word) !== id));
    // A session of another machine may have been restored here, and exported under this one's name too.
    const owners = this.#entries.filter((entry) => entry.id === id).map(({ installation }) => installation);
    const names = owners.map((owner) => (owners.length > 1 ? `${id}@${owner}` : id));
    const wasSettled = this.#settled;
    const report = await this.#run({ killAt }, () => library.forgetSessions(this.bundle, names));
    // A manifest that is out of date may lack one of the owners, or list what has been forgotten.
    if (!report || (!wasSettled && /is ambiguous|holds no session/.test(report.refused))) return;
    expect(report.forgotten).toEqual(owners.map(() => id));
    if (owners.includes(this.options.installation)) this.#forgotten.add(id);
    await this.#finished();
    expect(cacheText(this.cache)).not.toContain(`w-${id}-`);
  }

  async restore({ home: pick, force, superseded, killAt }) {
    if (!this.#exists) return;
    const output = this.kimi.home(pick);
    const [before, live] = [wordsIn(allText(output)), allText(join(output, 'sessions'))];
    const call = () => library.restoreBundle({ bundle: this.bundle, output, force, superseded, redact: this.#rules });
    const report = await killed(killAt ?? Infinity, () => orRefused(call()));
    expect(lacking(before, wordsIn(allText(output))), 'lost from the home').toEqual([]);
    if (report?.diagnostics && !this.#rolledBack)
      expect(
        report.diagnostics.filter(({ code, file }) => /damaged|unwritable/.test(code) && !this.#isCutShort(file)),
      ).toEqual([]);
    // A line that had its real text has it still, or is gone from `sessions` altogether.
    const after = allText(join(output, 'sessions'));
    for (const [, word] of live.matchAll(/(w-s\d+-\d+-) use ghp_/g))
      expect(after.includes(`${word} use ghp_`) || !after.includes(word), 'a marker over real text').toBe(true);
    // This process lives on, so the next restore would take a killed one's folder for a running one's.
    for (const name of readdirSync(output))
      if (name.startsWith('.kimi-asr-restore-')) rmSync(join(output, name), { recursive: true });
  }

  /** A power cut can take the note of a commit that was under way, and readers then say that the manifest is behind. */
  #isCutShort(file) {
    return this.#hasHadPowerCut && !this.#settled && file === join(this.bundle, 'bundle.json');
  }

  async prune({ home: pick, killAt, writeAt }) {
    if (!this.#exists || !this.#settled) return;
    const home = this.kimi.home(pick);
    const inHome = () =>
      wordsIn(
        this.kimi
          .sessionsIn(home)
          .map((id) => this.kimi.committedText(home, id))
          .join(),
      );
    const before = inHome();
    const options = {
      bundle: this.bundle,
      sources: [home],
      installation: this.options.installation,
      olderThan: '2999-01-01',
    };
    const call = () => library.pruneSessions({ ...options, yes: true, acceptRedacted: true });
    const kimiWrites = () => {
      this.kimi.act({ action: 'append', home: pick, session: 0, text: 'plain' });
      for (const word of inHome()) before.add(word);
    };
    if (killAt === undefined) await during(nthUse(writeAt ?? Infinity), kimiWrites, call);
    else if (!(await killed(killAt, call))) this.#clearLock();
    // The next run, which has nothing to delete, puts back what this one had only moved.
    await library.pruneSessions({ ...options, olderThan: '1970-01-01', yes: true });
    expect(
      lacking(before, new Set([...inHome(), ...wordsIn(this.#listedText())])),
      'pruned, and not in the bundle',
    ).toEqual([]);
  }

  /** Another machine adds a session to its clone, this one exports, and the two are merged as Git merges binary files. */
  async merge({ home, kept, forget }) {
    if (!this.#exists || !this.#settled) return;
    const [base, theirs, theirHome] = [digests(this.bundle), copyOf(this.bundle), scratch('home')];
    this.kimi.startIn(theirHome);
    const installation = this.options.installation && 'laptop';
    const held = wordsIn(allText(theirs));
    await library.exportBundle({
      ...this.options,
      installation,
      sources: [theirHome],
      output: theirs,
      redact: this.#rules,
    });
    await (forget === undefined ? this.export({ homes: [home] }) : this.forget({ session: forget }));
    const [ours, changed] = [digests(this.bundle), digests(theirs)];
    const [ourManifest, theirManifest] = [this.#manifest, readFileSync(join(theirs, 'bundle.json'), 'utf8')];
    for (const path of Object.keys({ ...base, ...changed }).filter(
      (each) => changed[each] !== base[each] && ours[each] === base[each],
    )) {
      if (changed[path] === undefined) rmSync(join(this.bundle, path));
      else write(join(this.bundle, path), readFileSync(join(theirs, path)));
    }
    const both = `<<<<<<<\n${ourManifest}=======\n${theirManifest}>>>>>>>\n`;
    write(join(this.bundle, 'bundle.json'), { ours: ourManifest, theirs: theirManifest, both }[kept]);
    for (const word of lacking(wordsIn(allText(theirHome)), held)) this.#exported.add(word);
    const { sessions, diagnostics } = await library.listSessions({ from: [this.bundle] });
    expect(sessions.map(({ id }) => id)).toContain(this.kimi.sessionsIn(theirHome)[0]);
    if (kept !== 'theirs')
      expect(
        diagnostics.map(({ code }) => code),
        'a merge in silence',
      ).toContain('bundle-damaged');
    for (const dir of [theirs, theirHome]) rmSync(dirname(dir), { recursive: true });
    [this.#settled, this.#rolledBack] = [false, true];
    await this.export({ homes: [home] });
  }

  addRule() {
    if (!this.options.verbatim) this.#rules = [RULE];
  }

  putBackManifest({ version }) {
    // An old manifest takes a replaced stream that a power cut has brought back for a damaged one of its own.
    if (this.#manifests.length === 0 || (this.#hasHadPowerCut && !this.#settled)) return;
    write(join(this.bundle, 'bundle.json'), this.#manifests[version % this.#manifests.length]);
    [this.#settled, this.#rolledBack] = [false, true];
  }

  async read({ home: pick }) {
    if (pick === undefined && (!this.#exists || !this.#settled)) return;
    const from = [pick === undefined ? this.bundle : this.kimi.home(pick)];
    const options = { from, redact: this.#rules };
    const { sessions = [], ...list } = await orRefused(library.listSessions(options));
    for (const { id, ...row } of sessions) {
      const shown = JSON.stringify([
        list,
        row,
        await library.usageReport({ ...options, sessions: [id], by: 'turn' }),
        (await library.searchSessions({ ...options, sessions: [id], text: 'w-' })).hits,
        [...(await library.renderTranscript(await library.readTranscript({ ...options, ref: id })))],
      ]);
      if (pick !== undefined && this.kimi.isDamaged(from[0], id)) await expectDamageTold(options, id);
      const source = pick === undefined ? this.#listedText(id) : this.kimi.committedText(from[0], id);
      const isKnown = source.includes(REVEALS + passwordOf(id)) || (pick === undefined && source.includes(REVEALS));
      const secrets = [
        API_KEY,
        ...(this.#isSharedKnown ? [SHARED] : []),
        ...(isKnown ? [passwordOf(id)] : []),
        ...(this.#rules.length > 0 ? [TICKET] : []),
      ];
      expect(
        secrets.filter((secret) => shown.includes(secret)),
        'shown',
      ).toEqual([]);
      if (!isKnown) this.#unknownToCache.add(id);
    }
  }

  async #finished() {
    [this.#settled, this.#rolledBack] = [true, false];
    await expectValid(this.bundle);
    // The person deletes what was set aside, and must lose nothing by that.
    for (const name of this.#hasHadPowerCut ? readdirSync(this.bundle) : [])
      if (name.startsWith('unlisted-')) rmSync(join(this.bundle, name), { recursive: true });
    expect(readdirSync(this.bundle).filter((name) => /^(?:unlisted-|\.staging|\.lock)/.test(name))).toEqual([]);
    expect(lacking(wordsIn(allText(this.bundle)), wordsIn(this.#listedText())), 'left behind').toEqual([]);
    for (const { id } of this.#entries) expect([...this.#forgotten]).not.toContain(id);
    this.#manifests.push(this.#manifest);
  }

  /** After every step. */
  check() {
    if (!this.#exists) return;
    const onDisk = allText(this.bundle);
    const held = wordsIn(this.#rolledBack ? onDisk : this.#listedText());
    expect(lacking(this.#exported, held), 'lost from the bundle').toEqual([]);
    if (this.#settled) for (const word of held) this.#exported.add(word);
    const cached = cacheText(this.cache);
    expect(cached).not.toContain(API_KEY);
    if (this.options.verbatim) return;

    expect(onDisk).not.toContain(API_KEY);
    for (const { id } of this.#settled ? this.#entries : []) {
      if (!this.#listedText(id).includes(REVEALS)) continue;
      expect(onDisk, 'a password in the bundle').not.toContain(passwordOf(id));
      if (!this.#unknownToCache.has(id)) expect(cached, 'a password in the cache').not.toContain(passwordOf(id));
    }
  }
}
