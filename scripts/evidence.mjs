// Writes registry/kimi-asr.json and the table in docs/releases.md from the captures. With --check, only compares.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { CAPTURES } from '../checks/shared.js';
import { VERSION } from '../dist/base/version.js';
import { exportBundle, validatePaths } from '../dist/index.js';
import { shortfallsOf } from '../test/support/exceptions.js';
import { capturesIn, filesIn, linesOf, readJson, ROOT } from '../test/support/files.js';

const TOOL = `kimi-asr-${VERSION}`;
const FORMAT = 'kimi-code-wire-jsonl';
const GENERAL = 'Only these scenarios were exercised, with no Kimi account and no real model.';

/** Exports all captures of one release, and counts what came of it. */
async function observe(version, captures) {
  const work = mkdtempSync(join(tmpdir(), 'kimi-asr-evidence-'));
  const home = join(CAPTURES, version);
  const report = await exportBundle({ sources: [home], output: work, cache: false });
  const { summary } = await validatePaths([work]);
  rmSync(work, { recursive: true });

  const truths = captures.map((name) => readJson(join(CAPTURES, name, 'truth.json')));
  const journals = filesIn(home).filter((path) => /^[^/]+\/sessions\/.*\/wire\.jsonl$/.test(path));
  const protocols = new Set(journals.map((path) => JSON.parse(linesOf(join(home, path))[0]).protocol_version));
  const { streams, records, notices, gaps, unidentifiedSources } = report;
  return {
    version,
    date: new Date(Math.min(...truths.map(({ requests }) => requests[0].startedAt))).toISOString().slice(0, 10),
    scenarios: truths.map(({ scenario }) => scenario),
    protocols: [...protocols].sort(),
    sessions: report.containers,
    shortfalls: shortfallsOf(captures),
    validation: { streams, records, errors: report.errors + summary.errors, notices, gaps, unidentifiedSources },
  };
}

function entryOf(observed) {
  const evidence = [
    { label: 'source', revision: '1ab19190e9bd2f5bb5c40c8ba58fc121da6b4941', scope: 'format-and-explicit-mappings' },
    { label: 'authored', scope: 'converter-tests-only' },
    ...observed.map(({ version, date, scenarios, protocols, sessions, shortfalls, validation }) => ({
      label: 'observed',
      version,
      date,
      scope: `Real Kimi Code against a scripted model; ${sessions} sessions at protocol ${protocols.join(' and ')}; scenarios ${scenarios.join(', ')}.`,
      limitations: [GENERAL, ...shortfalls].join(' '),
      validation,
      validator: TOOL,
      converter: TOOL,
    })),
  ];
  const seen = observed.map((_, index) => index + 2);
  return {
    name: 'com.moonshot.kimi-code',
    aliases: ['kimi-code'],
    exporter: { name: 'kimi-asr', version: VERSION, namespace: 'local.kimi-asr', profile: 'registry' },
    namespace: { rule: 'container' },
    positions: [
      { family: 'transcript', basis: 'physical-line', boundary: 'complete-line' },
      { family: 'current-state', basis: 'snapshot', boundary: 'complete-line' },
    ],
    formats: [{ id: FORMAT, evidence: [0, ...seen] }],
    evidence,
    destinations: {
      lane: { schema: { type: 'object' }, evidence: [0, ...seen] },
      partCount: { schema: { type: 'integer', minimum: 0 }, evidence: [0, ...seen] },
    },
    mappings: [
      { native: 'each complete line', destination: 'native.record or native.blob', scope: FORMAT, evidence: seen },
    ],
  };
}

function pageOf(observed) {
  const row = (...cells) => `| ${cells.join(' | ')} |`;
  const counts = ({ version, date, protocols, sessions, validation }) =>
    row(version, date, protocols.join(', '), sessions, ...Object.values(validation));
  const scope = ({ version, scenarios, shortfalls }) =>
    row(version, scenarios.join(', '), shortfalls.join('<br>') || 'Nothing');
  return [
    '| Release | Captured | Protocol | Sessions | Streams | Records | Errors | Notices | Gaps | Unidentified |',
    '|---|---|---|--:|--:|--:|--:|--:|--:|--:|',
    ...observed.map(counts),
    '',
    "| Release | Scenarios | Where the journals differ from the model's account |",
    '|---|---|---|',
    ...observed.map(scope),
  ].join('\n');
}

const captures = capturesIn(CAPTURES);
const versions = [...new Set(captures.map(dirname))].sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
const observed = [];
for (const version of versions)
  observed.push(
    await observe(
      version,
      captures.filter((name) => dirname(name) === version),
    ),
  );

const page = readFileSync(join(ROOT, 'docs/releases.md'), 'utf8');
const files = {
  'registry/kimi-asr.json': `${JSON.stringify(entryOf(observed), null, 2)}\n`,
  'docs/releases.md': page.replace(/(?<=<!-- npm run evidence -->\n)[^]*(?=<!-- end -->)/, `\n${pageOf(observed)}\n\n`),
};
for (const [path, text] of Object.entries(files)) {
  if (!process.argv.includes('--check')) {
    mkdirSync(dirname(join(ROOT, path)), { recursive: true });
    writeFileSync(join(ROOT, path), text);
  } else if (readFileSync(join(ROOT, path), 'utf8') !== text) {
    console.error(`${path} is out of date; run \`npm run evidence\``);
    process.exitCode = 1;
  }
}
