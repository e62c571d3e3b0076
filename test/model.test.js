// The three guarantees, under any mixture of what Kimi does and what the user does. RUNS and SEED make it longer.
import fc from 'fast-check';
import { PROFILES } from '../dist/asr/meta.js';
import { TEXTS } from './model/kimi.js';
import { World } from './model/world.js';
import { testOnPosix } from './support/systems.js';

const pick = fc.nat(5);
const sometimes = (arbitrary, oneIn) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, { arbitrary, weight: 1 });
const killAt = (most) => sometimes(fc.integer({ min: 1, max: most }), 4);

const kimiEvent = fc.record({
  action: fc.constantFrom(
    ...['append', 'append', 'append', 'append', 'corrupt', 'tear', 'repair', 'repair', 'migrate', 'fork', 'plan'],
    ...['start', 'delete', 'loseState', 'jumpClock', 'copyHome'],
  ),
  home: pick,
  session: pick,
  text: fc.constantFrom(...Object.keys(TEXTS)),
  child: sometimes(fc.constant(true), 4),
  days: fc.constantFrom(-30, -1, 1, 4000),
});

const exportFlags = fc.record({
  homes: fc.array(pick, { minLength: 1, maxLength: 2 }),
  session: sometimes(pick, 5),
  cache: sometimes(fc.constant(false), 4),
  compress: sometimes(fc.boolean(), 5),
  withoutRules: sometimes(fc.constant(true), 8),
  killAt: killAt(80),
  powerCut: sometimes(fc.constant(true), 4),
  event: sometimes(kimiEvent, 3),
  eventAt: fc.integer({ min: 1, max: 70 }),
});

const STEPS = [
  [8, 'kimi', kimiEvent],
  [5, 'export', exportFlags],
  [1, 'forget', fc.record({ session: pick, killAt: killAt(25) })],
  [
    1,
    'restore',
    fc.record({ home: pick, force: fc.boolean(), superseded: sometimes(fc.constant(1), 3), killAt: killAt(20) }),
  ],
  [1, 'prune', fc.record({ home: pick, killAt: killAt(25), writeAt: sometimes(fc.integer({ min: 1, max: 120 }), 2) })],
  [1, 'merge', fc.record({ home: pick, kept: fc.constantFrom('ours', 'theirs', 'both'), forget: sometimes(pick, 4) })],
  [1, 'addRule', fc.constant({})],
  [1, 'putBackManifest', fc.record({ version: fc.nat(20) })],
  [2, 'read', fc.record({ home: sometimes(pick, 2) })],
];

const command = (name, values) => ({
  check: () => true,
  async run(_model, world) {
    await (name === 'kimi' ? world.kimi.act(values) : world[name](values));
    world.check();
  },
  toString: () => `\n${name} ${JSON.stringify(values)}`,
});

const commands = fc.commands(
  STEPS.flatMap(([weight, name, values]) => Array(weight).fill(values.map((each) => command(name, each)))),
  { maxCommands: 60, size: 'max' },
);

const bundleOptions = fc.record({
  profile: fc.constantFrom(...PROFILES),
  verbatim: sometimes(fc.constant(true), 4),
  installation: sometimes(fc.constant('desk'), 4),
});

// Its kills need signals, and its power cuts need folders that can be flushed.
testOnPosix(
  'nothing is lost, no damage is hidden, nothing leaks, and each finished export validates',
  { timeout: 0 },
  async () => {
    await fc.assert(
      fc.asyncProperty(bundleOptions, commands, async (options, steps) => {
        const world = new World(options);
        await fc.asyncModelRun(() => ({ model: {}, real: world }), steps).finally(() => world.dispose());
      }),
      { numRuns: Number(process.env.RUNS ?? 30) },
    );
  },
);
