// `npm run test:repair`: what real Kimi Code does with each kind of damage, before and after `doctor --fix`.
import assert from 'node:assert/strict';
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { withCommand } from './command.mjs';
import { HOME } from './context.mjs';
import { agent, calls, read, report, say } from './script.mjs';

const SECOND_ENGINE = '0.33.0';
const TURNS = ['one', 'two', 'three'];
const prompt = (name) => `Question ${name}.`;
const reply = (name) => `Answer ${name}.`;

const journalOf = (c) => `${c.sessionDir}/agents/main/wire.jsonl`;
const indexOf = (c) => `${c.kimiHome}/session_index.jsonl`;
const edit = (path, change) => writeFileSync(path, change(readFileSync(path, 'utf8')));

/** Changes the first line of the journal that holds all of `words`, with its line end. */
const editLine = (c, words, change) =>
  edit(journalOf(c), (text) => {
    const lines = text.split(/(?<=\n)/);
    const at = lines.findIndex((line) => words.every((word) => line.includes(word)));
    assert.ok(at >= 0, `no line has ${words}`);
    return lines.with(at, change(lines[at])).join('');
  });
const half = (text) => text.slice(0, text.length >> 1);
const torn = (line) => `${half(line)}\n`;

async function converse(c, model, names = TURNS) {
  for (const name of names) {
    model.main(calls(read('src/tax.js')), say(reply(name)));
    assert.equal(await (await c.print(prompt(name))).exited, 0);
  }
}

/** Resumes the session. Gives the turns that the model then sees, or what Kimi said when it refused. */
async function resume(c, model, name, args) {
  let seen;
  // A reply that repeats is dropped by the next one, so a refusal leaves none behind.
  model.main(Object.assign((conversation) => ((seen = conversation), say(reply(name))), { repeat: true }));
  const { output } = await c.print(prompt(name), { args });
  if (seen === undefined) return { refused: output.trim() };
  const turns = [...seen.matchAll(/Question (\w+)\./g)].map(([, turn]) => turn);
  return { turns: [...new Set(turns)].filter((turn) => seen.includes(reply(turn))) };
}

/** Looks at what Kimi does, and then puts its home back as it was. */
async function withoutTrace(c, look) {
  c.sh(`cp -a ${c.kimiHome} ~/saved`);
  const result = await look();
  c.sh(`rm -rf ${c.kimiHome} && mv ~/saved ${c.kimiHome}`);
  return result;
}

async function isListed(c) {
  const list = c.spawn('session', 'list');
  await list.exited;
  return list.output.includes(c.sessionId);
}

/** Holds that doctor names just these problems, mends them, and then has nothing left to do. */
function mend(c, codes, flags = '') {
  const run = (more) => JSON.parse(c.sh(`kimi-asr doctor --json ${flags} ${more} || true`));
  const codesIn = (report, list) => [
    ...new Set([report, ...report.sessions].flatMap((one) => one[list]).map(({ code }) => code)),
  ];
  assert.deepEqual(codesIn(run(''), 'problems'), codes);
  const mended = run('--fix');
  assert.deepEqual([codesIn(mended, 'fixed'), mended.ok], [codes, true]);
  const again = run('--fix');
  assert.deepEqual([codesIn(again, 'fixed'), again.keptIn], [[], []]);
}

function expect(c, when, outcome, expected) {
  console.log(
    `  ${when}: ${outcome.refused?.match(/.*error.*/i)?.[0].slice(0, 200) ?? outcome.refused ?? `the model sees ${outcome.turns.join(', ') || 'no turn'}`}`,
  );
  c.note('outcome', { when, ...outcome });
  if (expected instanceof RegExp) assert.match(outcome.refused ?? 'resumed', expected);
  else assert.deepEqual(outcome, { turns: expected });
}

/** `first` and `second` are what each engine does before the repair: its refusal, or the turns that it still has. */
const damage = ({ about, harm, codes, first, second, after = TURNS, flags, args }) =>
  withCommand({
    about,
    async run(c, model) {
      await converse(c, model);
      await harm(c, model);
      const isSecond = c.atLeast(SECOND_ENGINE);
      expect(c, 'before', await withoutTrace(c, () => resume(c, model, 'early')), isSecond ? second : first);
      mend(c, typeof codes === 'function' ? codes(isSecond) : codes, flags);
      expect(c, 'after', await resume(c, model, 'late', args), after);
      expect(c, 'next', await resume(c, model, 'last'), [...after, 'late']);
      c.sh('kimi-asr export -q -o ~/bundle && kimi-asr verify ~/bundle');
    },
  });

const SECOND_PROMPT = ['"turn.prompt"', prompt('two')];

function moveProject(c) {
  c.sh('mv ~/shop ~/store');
  c.cwd = `${HOME}/store`;
}
const MAP = `--map ${HOME}/shop=${HOME}/store`;

const STUDY = 'Study the cart.';

/** After the move, the subagent goes on from where it was, and an undo that passes the move does not take it back. */
const move = (about, carryOver) =>
  withCommand({
    about,
    async run(c, model) {
      await converse(c, model, ['one']);
      model.main(calls(agent('Study cart', STUDY, { subagent_type: 'explore' })), say(reply('two')));
      model.agent('agent-0', STUDY, report('It adds up prices.'));
      await c.print(prompt('two'));
      const history = readFileSync(journalOf(c), 'utf8');
      await carryOver(c, model);
      assert.ok(readFileSync(journalOf(c), 'utf8').startsWith(history), 'history was rewritten');
      if (c.atLeast('0.40.0')) assert.ok(await isListed(c), 'the session is not listed in its new place');
      expect(c, 'moved', await withoutTrace(c, () => resume(c, model, 'early')), ['one', 'two']);

      const again = calls(agent('Again', 'Look again.', { resume: 'agent-0' }));
      const isCrashing = !c.atLeast(SECOND_ENGINE) && !existsSync(`${HOME}/shop`);
      if (isCrashing) {
        model.main(again);
        assert.match((await withoutTrace(c, () => c.print(prompt('three')))).output, /ENOENT/);
      }
      mend(c, isCrashing ? ['subagent-folder'] : []);
      let seen = '';
      model.main(again, say(reply('three')));
      model.agent('agent-0', null, (conversation) => ((seen = conversation), report('It still does.')));
      await c.print(prompt('three'));
      assert.match(seen, /It adds up prices\./);
      expect(c, 'after', await resume(c, model, 'late'), TURNS);
      if (!c.atLeast(SECOND_ENGINE)) return;
      await undo(c, 3);
      expect(c, 'after an undo', await resume(c, model, 'last'), ['one']);
    },
  });

async function undo(c, count) {
  const server = await c.server();
  await server.act('undo', ':undo', { count });
  await server.close();
}

const restoreElsewhere = (flags) => (c) => {
  c.sh(`kimi-asr export -q ${flags} -o ~/bundle && rm -r ~/.kimi-code/{sessions,session_index.jsonl}`);
  moveProject(c);
  const restore = () => JSON.parse(c.sh(`kimi-asr restore ~/bundle -o ~/.kimi-code ${MAP} --json`)).sessions[0];
  const { resume, obstacles, replacedIn } = restore();
  assert.deepEqual([resume, replacedIn], [`cd ${c.cwd} && kimi --session ${c.sessionId}`, null]);
  assert.equal(obstacles.length, c.atLeast(SECOND_ENGINE) ? 0 : 1);
  assert.equal(restore().written, 0);
};

export const scenarios = {
  'torn-line': damage({
    about: 'A line of the second turn is torn',
    harm: (c) => editLine(c, SECOND_PROMPT, torn),
    codes: ['torn-line'],
    first: /corrupted line/,
    second: ['one'],
  }),
  'glued-line': damage({
    about: 'Kimi was killed in the middle of a line, and later wrote on',
    harm: (c) => editLine(c, SECOND_PROMPT, half),
    codes: ['glued-line'],
    first: /corrupted line/,
    second: ['one'],
  }),
  'torn-end': damage({
    about: 'The journal ends in half a line, and Kimi is given one more turn',
    async harm(c, model) {
      appendFileSync(journalOf(c), '{"type":"usage.rec');
      await converse(c, model, ['four']);
    },
    codes: (isSecond) => (isSecond ? [] : ['glued-line']),
    first: /corrupted line/,
    second: [...TURNS, 'four'],
    after: [...TURNS, 'four'],
  }),
  'model-lost': damage({
    about: 'The line that names the model is torn',
    harm: (c) => editLine(c, ['"modelAlias"'], torn),
    codes: ['torn-line'],
    first: /corrupted line/,
    second: /Model not set/,
    args: ['--model', 'mock/coder'],
  }),
  'state-broken': damage({
    about: 'state.json is cut short',
    harm: (c) => edit(`${c.sessionDir}/state.json`, half),
    codes: ['state-broken'],
    first: /in JSON at position/,
    second: /not found/,
  }),
  'state-missing': damage({
    about: 'state.json is gone',
    harm: (c) => rmSync(`${c.sessionDir}/state.json`),
    codes: ['state-missing'],
    first: /ENOENT/,
    second: /not found/,
  }),
  'index-glued': damage({
    about: "The session's row of the index is glued to half of another",
    harm: (c) => edit(indexOf(c), (text) => `{"sessionId":"session_other","sessionD${text}`),
    codes: ['index-damaged'],
    first: /not found/,
    second: TURNS,
  }),
  'index-stale': damage({
    about: 'The index names the home that the session was copied from',
    harm: (c) => edit(indexOf(c), (text) => text.replaceAll(c.kimiHome, '/Users/dev/.kimi-code')),
    codes: ['index-stale'],
    first: /not found/,
    second: TURNS,
  }),
  'index-missing': damage({
    about: 'The index is gone',
    harm: (c) => rmSync(indexOf(c)),
    codes: (isSecond) => (isSecond ? [] : ['index-stale']),
    first: /not found/,
    second: TURNS,
  }),
  'project-missing': damage({
    about: "The project's folder was renamed",
    harm: moveProject,
    codes: ['project-missing'],
    flags: MAP,
    first: /different directory/,
    second: /different directory/,
  }),
  'journal-cut': withCommand({
    about: "Kimi's own repair cut the journal, and the session went on with a turn and an undo",
    since: '2.1.0',
    async run(c, model) {
      await converse(c, model, [...TURNS, 'undone']);
      await undo(c, 1);
      editLine(c, SECOND_PROMPT, torn);
      await converse(c, model, ['four', 'regretted']);
      await undo(c, 1);
      assert.ok(existsSync(`${journalOf(c)}.bak`));
      expect(c, 'before', await withoutTrace(c, () => resume(c, model, 'early')), ['one', 'four']);
      mend(c, ['journal-cut']);
      expect(c, 'after', await resume(c, model, 'late'), [...TURNS, 'four']);
      await undo(c, 2);
      expect(c, 'after an undo', await resume(c, model, 'last'), TURNS);
    },
  }),
  'moved-while-open': withCommand({
    about: 'A session is moved while Kimi has it open, and goes on with a turn',
    since: '2.1.0',
    async run(c, model) {
      await converse(c, model, ['one']);
      const server = await c.server();
      const ask = (name) => (model.main(say(reply(name))), server.prompt(prompt(name)));
      await ask('two');
      c.sh(`mkdir ~/store && kimi-asr resume ${c.sessionId} ${MAP}`);
      await ask('three');
      await server.close();
      c.cwd = `${HOME}/store`;
      const { sessions } = JSON.parse(c.sh('kimi-asr list --json'));
      assert.deepEqual(
        sessions.map(({ prompts }) => prompts),
        [3],
      );
      mend(c, ['session-split']);
      expect(c, 'after', await resume(c, model, 'late'), TURNS);
    },
  }),
  'stray-file': withCommand({
    about: 'A file lies among the folders of sessions, which hides them all from Kimi 0.40',
    since: '0.40.0',
    async run(c, model) {
      await converse(c, model, ['one']);
      writeFileSync(`${dirname(c.sessionDir)}/.DS_Store`, '');
      assert.equal(await withoutTrace(c, () => isListed(c)), c.kimi.version !== '0.40.0');
      mend(c, ['stray-file']);
      assert.ok(await isListed(c));
    },
  }),
  'restore-moved': move('A session is restored for a project that has moved', restoreElsewhere('')),
  'restore-moved-verbatim': move('The same from a verbatim bundle', restoreElsewhere('--verbatim')),
  'restore-in-place': move('A restore moves the session that the home still has', (c) => {
    c.sh('kimi-asr export -q -o ~/bundle');
    moveProject(c);
    c.sh(
      `kimi-asr restore ~/bundle -o ~/.kimi-code ${MAP} && kimi-asr export -q -o ~/bundle && kimi-asr verify ~/bundle`,
    );
  }),
  'restore-other-home': move('A session is restored into a home in another place', (c) => {
    c.sh('kimi-asr export -q -o ~/bundle && rm -r ~/.kimi-code && kimi-asr restore ~/bundle -o ~/other-home');
    c.kimiHome = c.env.KIMI_CODE_HOME = `${HOME}/other-home`;
    c.initHome();
  }),
};
