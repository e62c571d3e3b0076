// Holds an export to what the scripted model and its driver recorded. It shares no code with the mapper.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { PROFILES } from '../../dist/asr/meta.js';
import * as asr from '../../dist/index.js';
import { GROUPINGS, HIT_KINDS } from '../../dist/query/choices.js';
import { FORMATS } from '../../dist/render/transcript/index.js';
import { exceptionsOf } from './exceptions.js';
import { digests, filesIn, linesOf, readJson, readJsonl, scratch, write } from './files.js';
import { blobOf, exported, KIMI, LOCAL, manifestOf } from './home.js';

const journalsOf = (home) => filesIn(join(home, 'sessions')).filter((path) => path.endsWith('/wire.jsonl'));
const sum = (items, of) => items.reduce((total, item) => total + (of(item) ?? 0), 0);
const joined = (content, type) => content.flatMap((part) => (part.type === type ? part.text : [])).join('');

/** What is left of `items` when each of `others` is taken out once. */
function without(items, others) {
  const rest = [...items];
  for (const other of others) if (rest.includes(other)) rest.splice(rest.indexOf(other), 1);
  return rest.sort();
}

function totalsOf(usages) {
  const fields = ['inputTokens', 'cacheReadTokens', 'cacheWriteTokens', 'outputTokens'];
  return Object.fromEntries(fields.map((field) => [field, sum(usages, (usage) => usage?.[field])]));
}

const asUsage = ({ inputOther, inputCacheRead, inputCacheCreation, output }) => ({
  inputTokens: inputOther + inputCacheRead + inputCacheCreation,
  cacheReadTokens: inputCacheRead,
  cacheWriteTokens: inputCacheCreation,
  outputTokens: output,
});

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return {}; // Kimi stores this for arguments that are not JSON.
  }
}

/** The whole check of one capture. `checkRecord` is a further check of each 0.1 record. */
export function describeCapture(root, name, checkRecord) {
  const home = join(root, name);
  const truth = readJson(join(home, 'truth.json'));
  const { unrecorded, unbilled, unfinished, uncalled, undelivered, alsoHuman, unmarkedFork } = exceptionsOf(name);
  const requests = truth.requests.filter(({ seq }) => !unrecorded.includes(seq));
  const completed = requests.filter(({ outcome, purpose }) => outcome === 'completed' && purpose === 'step');
  const spent = requests.flatMap(({ seq, tokens }) => (tokens && !unbilled.includes(seq) ? asUsage(tokens) : []));
  // Nothing tells an unmarked fork's copy from its own work, so it is judged apart.
  const sessions = unmarkedFork ? Object.values(truth.sessions).filter((id) => id !== truth.sessions.fork) : undefined;
  const bundles = {};
  let records, own;

  describe(name, () => {
    beforeAll(async () => {
      for (const profile of PROFILES) {
        bundles[profile] = await exported(home, { profile });
        bundles[`${profile} verbatim`] = await exported(home, { profile, verbatim: true });
      }
      const { bundle } = bundles['0.1'];
      const streams = manifestOf(bundle).sessions.map((entry) => ({
        ...entry,
        all: readJsonl(join(bundle, entry.path)),
      }));
      records = streams.flatMap(({ all }) => all);
      own = streams
        .filter(({ namespace }) => sessions?.includes(namespace) ?? true)
        .flatMap(({ all }) => all.filter(({ copiedFrom }) => !copiedFrom));
    });

    test('exports every lane with no error, gap or unknown type', () => {
      for (const { report } of Object.values(bundles)) {
        expect(report).toMatchObject({ streams: journalsOf(home).length, errors: 0, gaps: 0 });
        expect(report.unknownTypes).toEqual({});
      }
    });

    test('Kimi has every file that its journals name, so none is declared lost', () => {
      const lost = records.flatMap(({ missing }) => missing ?? []);
      expect(lost.filter((loss) => ['tool_output', 'attachments', 'plans', 'file_history'].includes(loss))).toEqual([]);
    });

    test.each(PROFILES)('%s: the native values are the lines, once each and in order', (profile) => {
      const { bundle, stream } = bundles[`${profile} verbatim`];
      for (const path of journalsOf(home)) {
        const [, id, , agent] = path.split('/');
        const natives = stream(id, agent).flatMap((record) => record.native ?? record._meta?.[KIMI]?.native ?? []);
        const values = natives.map((value) => value.record ?? JSON.parse(blobOf(bundle, value)));
        expect(values).toEqual(linesOf(join(home, 'sessions', path)).map((line) => JSON.parse(line)));
      }
    });

    if (checkRecord) test('each 0.1 record passes the published schema', () => records.forEach(checkRecord));

    test("the inferences that are not copies are the model's token counts, one for one", () => {
      const usages = own.flatMap(({ type, usage }) => (type === 'inference' && usage ? usage : []));
      const byOutput = (a, b) => a.outputTokens - b.outputTokens;
      expect(usages.sort(byOutput)).toEqual(spent.toSorted(byOutput));
      if (unrecorded.length + unbilled.length === 0) expect(totalsOf(usages)).toEqual(asUsage(truth.totals));
    });

    test('each completed reply appears once', () => {
      const replies = own
        .filter(({ type, author, status }) => type === 'message' && author === 'model' && status === 'complete')
        .map(({ content }) => `${joined(content, 'reasoning')}|${joined(content, 'text')}`)
        .filter((reply) => reply !== '|');
      const sent = completed
        .filter(({ seq, think, text }) => (think || text) && !unfinished.includes(seq))
        .map(({ think, text }) => `${think ?? ''}|${text ?? ''}`);
      expect(replies.sort()).toEqual(sent.sort());

      const rest = own.filter(({ author, status }) => author === 'model' && status !== 'complete');
      for (const { text } of truth.requests.filter(({ seq }) => unfinished.includes(seq)))
        expect(rest.filter(({ content }) => joined(content, 'text') === text)).toHaveLength(1);
    });

    test('each tool call appears once', () => {
      // Kimi renames a repeated ID to `<id>__2`.
      const made = own
        .filter(({ type }) => type === 'tool_call')
        .map(({ callId, name, input }) => `${callId.replace(/__\d+$/, '')} ${name} ${JSON.stringify(input)}`);
      const sent = completed
        .filter(({ seq }) => !uncalled.includes(seq))
        .flatMap(({ toolCalls }) => toolCalls)
        .map((call) => `${call.id} ${call.name} ${JSON.stringify(parsed(call.arguments))}`);
      expect(made.sort()).toEqual(sent.sort());
    });

    test('each delivered prompt appears once, and nothing else is credited to the person', () => {
      const typed = truth.actions.flatMap(({ kind, text }) => (kind === 'prompt' ? text : []));
      const credited = own
        .filter(({ type, origin }) => type === 'message' && origin !== 'command')
        .flatMap(({ author, content }) => content.filter((part) => (part.author ?? author) === 'human'))
        .flatMap(({ type, text }) => (type === 'text' ? text : []));
      expect(without(typed, credited)).toEqual(undelivered.toSorted());
      expect(without(credited, typed)).toEqual(alsoHuman);
    });

    test("usage gives the model's totals", async () => {
      const { totals } = await asr.usageReport({ from: [home], sessions });
      expect(totals).toMatchObject(totalsOf(spent));
      const all = await asr.usageReport({ from: [home] });
      expect(all.totals.mayHoldUnmarkedCopies).toBe(unmarkedFork);
      const inferences = records.filter(({ type, copiedFrom }) => type === 'inference' && !copiedFrom);
      expect(all.totals.requests).toBe(inferences.length);
      const inherited = records.filter(({ type, copiedFrom }) => type === 'inference' && copiedFrom);
      expect(all.totals.inherited).toMatchObject(totalsOf(inherited.map(({ usage }) => usage)));
    });

    test('the home and its bundles give the same views', async () => {
      const views = async (from) => {
        const { sessions: listed } = await asr.listSessions({ from });
        const found = { listed, hits: (await asr.searchSessions({ from, text: 'e', kinds: HIT_KINDS })).hits };
        for (const by of GROUPINGS) found[by] = await asr.usageReport({ from, by });
        for (const { id } of listed) {
          const transcript = await asr.readTranscript({ from, ref: id, injected: true });
          for (const format of FORMATS)
            found[`${id} ${format}`] = [...(await asr.renderTranscript(transcript, { format }))].join('');
        }
        return found;
      };
      const live = await views([home]);
      for (const { bundle } of Object.values(bundles)) expect(await views([bundle])).toEqual(live);
    });

    test('show writes each session as a valid stream, with every reply and call of every agent', async () => {
      for (const { id } of (await asr.listSessions({ from: [home] })).sessions) {
        const transcript = await asr.readTranscript({ from: [home], ref: id });
        const path = scratch('shown.jsonl');
        write(path, [...(await asr.renderTranscript(transcript, { format: 'jsonl' }))].join(''));
        const [{ diagnostics }] = (await asr.validatePaths([path])).files;
        // The journals themselves have calls that were never answered, or whose ID repeats.
        const expected = /^(?:call-without-result|unpaired-result|unpaired-approval)$/;
        expect(diagnostics.filter(({ code }) => !expected.test(code))).toEqual([]);
        const shown = readJsonl(path);
        if (checkRecord) shown.forEach(checkRecord);
        const { bundle, stream } = bundles['0.1'];
        const lanes = manifestOf(bundle).sessions.filter(({ namespace }) => namespace === id);
        const work = (all) => all.filter(({ type, author }) => type === 'tool_call' || author === 'model').length;
        expect(work(shown)).toBe(sum(lanes, ({ sessionId }) => work(stream(id, sessionId))));
      }
    });

    test('verify finds every bundle the same as the home', async () => {
      const lines = sum(journalsOf(home), (path) => linesOf(join(home, 'sessions', path)).length);
      for (const { bundle } of Object.values(bundles)) {
        const { ok, summary } = await asr.verifyBundle({ bundle, sources: [home] });
        expect({ ok, ...summary }).toMatchObject({ ok: true, same: journalsOf(home).length, behind: 0, lines });
      }
    });

    test.each(PROFILES)('%s: restore gives back every file, byte for byte', async (profile) => {
      const output = scratch();
      await asr.restoreBundle({ bundle: bundles[`${profile} verbatim`].bundle, output });
      const files = Object.entries(digests(join(home, 'sessions'))).filter(([path]) => !path.startsWith('.index-'));
      expect(digests(join(output, 'sessions'))).toEqual(Object.fromEntries(files));
    });

    if (existsSync(join(home, 'before'))) {
      test("Kimi's own rewrite supersedes the earlier streams, and the totals hold", async () => {
        const { bundle } = await exported(join(home, 'before'), { profile: '0.1' });
        const before = Object.values(digests(join(bundle, 'sessions')));
        const { report } = await exported(home, { profile: '0.1', output: bundle });
        expect(report.superseded).toBe(new Set(truth.rewrites.map(({ file }) => file)).size);
        expect(Object.values(digests(join(bundle, 'superseded'))).sort()).toEqual(before.sort());
        expect(manifestOf(bundle)._meta[LOCAL].containers[0].superseded).toHaveLength(before.length);
        expect(digests(join(bundle, 'sessions'))).toEqual(digests(join(bundles['0.1'].bundle, 'sessions')));
        expect((await asr.usageReport({ from: [bundle] })).totals).toMatchObject(asUsage(truth.totals));
      });
    }

    if (existsSync(join(home, 'export.zip'))) {
      test('the archive of `kimi export` gives the same streams as the home', async () => {
        const { bundle } = await exported(join(home, 'export.zip'));
        for (const { path } of manifestOf(bundles.registry.bundle).sessions)
          expect(readFileSync(join(bundle, path), 'utf8')).toBe(
            readFileSync(join(bundles.registry.bundle, path), 'utf8'),
          );
      });
    }
  });
}
