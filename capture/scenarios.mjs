// The scenarios. Each `run(c, model)` queues replies on the mock and then drives Kimi through the context.
// One marked `onRequest` needs an older release, and runs only when it is named.
import { cpSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { attachments, effects } from './effects.mjs';
import { agent, bash, calls, edit, png, read, report, say, summary, tool } from './script.mjs';

const coding = {
  about:
    'Thinking, text, file tools, parallel calls, a failing command, a failed edit, a commit, non-ASCII text, three processes',
  async run(c, model) {
    model.main(
      {
        think: 'The total is probably ignoring quantity. Run the test first.',
        text: 'Let me reproduce the failure.',
        tools: [bash('node test.js')],
      },
      {
        think: 'It fails. Read the code and look for other users.',
        tools: [
          read('src/cart.js'),
          tool('Grep', { pattern: 'total', output_mode: 'content' }),
          tool('Glob', { pattern: 'src/*.js' }),
        ],
      },
      {
        text: 'The reducer ignores `quantity`.',
        tools: [edit('src/cart.js', 'sum + item.cost', 'sum + item.cost * item.quantity')],
      },
      {
        think: 'Wrong field name; it is price.',
        tools: [edit('src/cart.js', 'sum + item.price', 'sum + item.price * item.quantity')],
      },
      calls(bash('node test.js')),
      say('Fixed: `total` now multiplies by the quantity, and the test passes.', { think: 'Green. Report.' }),
    );
    await c.print('The cart total is wrong when quantity > 1. Fix it.');
    model.main(
      {
        think: '用户想要更新日志。先写文件，再提交。',
        text: '好的，我来写更新日志 📝',
        tools: [
          tool('TodoList', {
            todos: [
              { title: 'Write the changelog', status: 'in_progress' },
              { title: 'Commit', status: 'pending' },
            ],
          }),
          tool('Write', { path: 'CHANGELOG.md', content: '# 更新日志\n\n- 修复总价 (Größe × Menge) 🛒\n' }),
        ],
      },
      calls(bash('git add -A && git commit -m "Fix cart total for quantities"')),
      say('已提交。Voilà — committed ✅\u2028That was a line separator.'),
    );
    await c.print('请添加更新日志，然后提交。Merci — naïve café 🛒');
    model.main(calls(read('src/missing.js')), say('There is no `src/missing.js`.'));
    await c.print('What is in src/missing.js?');
  },
};

const subagents = {
  about:
    'A foreground subagent, resumed in the same process and by a later one, two in parallel, a background subagent and a background command',
  async run(c, model) {
    model.main(
      {
        text: 'I will delegate the search.',
        tools: [agent('Find tax code', 'Locate the code that computes tax.', { subagent_type: 'explore' })],
      },
      calls(agent('Ask about the rate', 'What is the rate?', { resume: 'agent-0' })),
      say('Tax is computed in src/tax.js.'),
    );
    model.agent(
      'agent-0',
      'Locate the code that computes tax.',
      { think: 'Search for the rate.', tools: [tool('Grep', { pattern: 'RATE' }), read('src/tax.js')] },
      report('Tax lives in src/tax.js.'),
      calls(read('src/tax.js')),
      report('The rate is 0.19.'),
      report('It rounds half up with Math.round.', { optional: true }),
    ); // Some versions cannot resume a subagent of an earlier process.
    await c.print('Where is tax computed? Use a subagent.');
    model.main(
      calls(agent('Ask about rounding', 'How does it round?', { resume: 'agent-0' })),
      say('It rounds half up.'),
    );
    await c.print('Ask the same subagent how it rounds.');
    model.main(
      calls(agent('Review cart', 'Review the cart module.'), agent('Review test', 'Review the test script.')),
      say('Both reviews are in.'),
    );
    model.agent(
      'agent-1',
      'Review the cart module.',
      { delayMs: 900, tools: [read('src/cart.js')] },
      report('The cart ignores quantity.'),
    );
    model.agent('agent-2', 'Review the test script.', report('The test covers one case.'));
    await c.print('Review the cart and the test in parallel.');
    model.main(
      calls(agent('Write docs', 'Write docs/usage.md for the cart.', { run_in_background: true })),
      calls(tool('Bash', { command: 'sleep 2; echo build finished', description: 'Build', run_in_background: true })),
      calls(bash('sleep 4')),
      say('The build is done; the docs are still being written.'),
    );
    model.agent(
      'agent-3',
      'Write docs/usage.md for the cart.',
      calls(tool('Write', { path: 'docs/usage.md', content: '# Usage\n' })),
      report('Wrote docs/usage.md.', { delayMs: 7000 }),
    );
    await c.print('Write the docs and run the build, both in the background.');
  },
};

const swarm = {
  about: 'One AgentSwarm call with three items, of which one fails; then a swarm call that resumes the failed member',
  async run(c, model) {
    const items = ['src/cart.js', 'src/tax.js', 'test.js'];
    model.main(
      calls(
        tool('AgentSwarm', {
          description: 'Audit files',
          subagent_type: 'explore',
          prompt_template: 'Audit the file {{item}} for bugs.',
          items,
        }),
      ),
      calls(tool('AgentSwarm', { description: 'Retry audit', resume_agent_ids: { 'agent-2': 'Please try again.' } })),
      say('All three files are audited.'),
    );
    model.agent(
      'agent-0',
      'Audit the file src/cart.js',
      calls(read('src/cart.js')),
      report('The cart ignores quantity.'),
    );
    model.agent('agent-1', 'Audit the file src/tax.js', report('The tax code is fine.'));
    model.agent(
      'agent-2',
      'Audit the file test.js',
      { status: 400, errorType: 'invalid_request_error', message: 'The request was malformed.' },
      report('The test is fine.'),
    );
    await c.print('Audit every source file with a swarm.');
  },
};

const retries = {
  about:
    '429 and 500 then success; a stream cut mid-answer; retries exhausted; a 401; an empty reply; no usage; the output limit',
  async run(c, model) {
    const overloaded = { status: 500, message: 'The server had an error.' };
    model.main(
      { status: 429, errorType: 'rate_limit_error', message: 'Too many requests.' },
      overloaded,
      calls(read('README.md')),
      { think: 'Summarise it.', text: 'This answer is cut off in the mid', cut: true },
      say('The README describes a tiny shopping cart.'),
    );
    await c.print('Summarise the README.');
    model.main(calls(read('src/tax.js')), { ...overloaded, repeat: true });
    await c.print('What is the tax rate?');
    model.main({ status: 401, errorType: 'authentication_error', message: 'Invalid key.' });
    await c.print('Try again.');
    model.main(
      {},
      { tools: [bash('echo 19')], noUsage: true },
      say('The rate is 19 percent and this answer hits the lim', { finish: 'length' }),
    );
    await c.print('And once more.');
  },
};

const cancel = {
  about: 'Over the server: cancelled mid-stream, mid-tool, and while a subagent streams; then a normal turn',
  async run(c, model) {
    const server = await c.server();
    await server.open('first');
    const cancelAfter = async (text, ready) => {
      await server.submit(text);
      await ready();
      await server.act('cancel', ':abort');
      await server.idle();
    };
    model.main({ think: 'A long essay is wanted.', text: 'Shopping carts were invented in', hang: true });
    await cancelAfter('Write an essay about carts.', () => c.request(1));
    model.main({
      text: 'Running the slow job.',
      tools: [bash('echo started; touch started; sleep 60'), bash('echo second')],
    });
    await cancelAfter('Run the slow job.', () => c.file('started'));
    model.main(calls(agent('Study cart', 'Study the cart in depth.', { subagent_type: 'explore' })));
    model.agent('agent-0', 'Study the cart in depth.', calls(read('src/cart.js')), {
      text: 'So far I see',
      hang: true,
    });
    await cancelAfter('Have a subagent study the cart.', () => c.request(5));
    model.main(say('Still here.'));
    await server.prompt('Are you there?');
    await server.close();
  },
};

const kill = {
  about:
    'SIGKILL mid-tool and mid-stream, SIGINT mid-stream, each followed by a resume; the journal ends in another SIGKILL mid-tool',
  async run(c, model) {
    const stop = (signal, ready) => ({
      during: async (process) => {
        await ready();
        await c.signal(process, signal);
      },
    });
    model.main(calls(read('README.md')), { text: 'Starting the migration.', tools: [bash('touch one; sleep 60')] });
    await c.print(
      'Run the migration.',
      stop('SIGKILL', () => c.file('one')),
    );
    model.main({ think: 'It was interrupted.', text: 'The migration seems to have', hang: true });
    await c.print(
      'What happened?',
      stop('SIGKILL', () => c.request(3)),
    );
    model.main({ text: 'As I was saying', hang: true });
    await c.print(
      'Go on.',
      stop('SIGINT', () => c.request(4)),
    );
    model.main(say('The migration did not finish.'));
    await c.print('In one line, please.');
    model.main(calls(bash('touch two; sleep 60')));
    await c.print(
      'Run it again.',
      stop('SIGKILL', () => c.file('two')),
    );
  },
};

const compaction = {
  about:
    'Manual compaction with an instruction, automatic compaction mid-turn with one retry, compaction after a context overflow',
  async run(c, model) {
    const overAcp = c.atLeast('0.37.0'); // Older versions refuse ACP without a login.
    const client = await (overAcp ? c.acp() : c.server());
    await (overAcp ? client.mode('yolo') : client.open('first'));
    model.main(
      calls(read('src/cart.js')),
      say('The cart sums prices.'),
      calls(read('src/tax.js')),
      say('Tax is 19 percent.'),
    );
    await client.prompt('Explain the cart.');
    await client.prompt('Explain the tax.');
    model.compaction(summary('The cart sums prices; tax is 19 percent.', { think: 'Keep the rate.' }));
    await (overAcp ? client.prompt('/compact keep the tax rate') : client.compact('keep the tax rate'));
    await c.request(5);
    model.main(
      calls(read('README.md')),
      { tools: [read('test.js')], contextTokens: 231_007 },
      say('The test expects 750.'),
    );
    model.compaction({ status: 500 }, summary('I have read the README and the test, which expects 750.'));
    await client.prompt('What does the test expect?');
    model.main(
      calls(read('package.json')),
      {
        status: 400,
        errorType: 'invalid_request_error',
        message: "This model's maximum context length is 262144 tokens.",
      },
      say('It is called shop.'),
    );
    model.compaction(
      summary('The package is called shop.'),
      summary('Still: the package is called shop.', { optional: true }),
    );
    await client.prompt('What is the package called?');
    await client.close();
  },
};

const microCompaction = {
  onRequest: true,
  about: 'A long session resumed two hours later (by a shifted clock), which makes old versions trim old tool results',
  async run(c, model) {
    for (let i = 0; i < 12; i++) model.main(calls(bash(`seq ${i}000 ${i}150`)));
    model.main(say('Counted.', { contextTokens: 150_001 }));
    await c.print('Count a few ranges.');
    c.write('../later.cjs', 'const now = Date.now; Date.now = () => now() + 7_200_000;\n');
    c.env.NODE_OPTIONS = '--require /home/dev/later.cjs';
    c.note('clock', { shiftMs: 7_200_000 });
    model.main(say('Twelve ranges.'));
    await c.print('How many ranges were there?');
  },
};

const undo = {
  about: 'Over the server: undo one turn, undo two turns (one with a subagent), a title, then a resume by `kimi -p`',
  async run(c, model) {
    const server = await c.server();
    await server.open('first');
    model.main(say('Kept answer one.'), calls(edit('src/tax.js', '0.19', '0.07')), say('Undone answer two.'));
    await server.prompt('Question one, which is kept.');
    await server.prompt('Question two, which is undone: lower the tax.');
    await server.act('undo', ':undo', { count: 1 });
    model.main(
      say('Kept answer three.'),
      calls(agent('Look around', 'List the project files.', { subagent_type: 'explore' })),
      say('Undone answer four.'),
      say('Undone answer five.'),
    );
    model.agent('agent-0', 'List the project files.', report('There are five files.'));
    await server.prompt('Question three, which is kept.');
    await server.prompt('Question four, which is undone.');
    await server.prompt('Question five, which is undone.');
    await server.act('undo', ':undo', { count: 2 });
    model.main(say('Kept answer six.'), say('Kept answer seven.'));
    await server.prompt('Question six, which is kept.');
    await server.act('title', '/profile', { title: 'Undo experiments' });
    await server.close();
    await c.print('Question seven, which is kept.');
  },
};

const fork = {
  about:
    'Over the server: a session with a subagent is forked; both go on, and each resumes the copied subagent and starts a new one',
  async run(c, model) {
    const server = await c.server();
    await server.open('source');
    model.main(
      calls(agent('Find tax code', 'Locate the code that computes tax.', { subagent_type: 'explore' })),
      say('It is in src/tax.js.'),
    );
    model.agent(
      'agent-0',
      'Locate the code that computes tax.',
      calls(read('src/tax.js')),
      report('Tax lives in src/tax.js.'),
    );
    await server.prompt('Where is tax computed?');
    await server.fork('fork');
    for (const label of ['fork', 'source']) {
      server.use(label);
      const child = label === 'source' && c.atLeast('0.37.0') ? 'agent-2' : 'agent-1'; // Newer versions number agents per process.
      model.main(
        calls(agent('Ask again', `What is the rate? (${label})`, { resume: 'agent-0' })),
        calls(agent('Check cart', `Check the cart in the ${label}.`, { subagent_type: 'explore' })),
        say(`Done in the ${label}.`),
      );
      model.agent('agent-0', null, report('The rate is 0.19.', { optional: true }));
      model.agent(child, `Check the cart in the ${label}.`, report(`The cart is checked in the ${label}.`));
      await server.prompt(`Carry on in the ${label}.`);
    }
    await server.close();
  },
};

const approvals = {
  about: 'Over the server: approved once, approved for the session, rejected; plan mode with a plan that is approved',
  async run(c, model) {
    const server = await c.server();
    await server.open('first', { permission_mode: 'manual' });
    model.main(
      calls(tool('Write', { path: '/home/dev/notes.txt', content: 'once\n' })),
      calls(bash('node --version')),
      calls(bash('node --version')),
      calls(bash('rm README.md')),
      say('You rejected the removal, so the README stays.'),
    );
    await server.submit('Write a note, check Node twice and remove the README.');
    await server.approve({ decision: 'approved' });
    await server.approve({ decision: 'approved', scope: 'session' });
    await server.approve({ decision: 'rejected' });
    await server.idle();
    await server.configure({ plan_mode: true });
    model.main(
      writePlan,
      calls(tool('ExitPlanMode', {})),
      calls(edit('src/cart.js', 'item.price', 'item.price * item.quantity')),
      say('The plan is carried out.'),
    );
    await server.submit('Plan the quantity fix.');
    await server.approve({ decision: 'approved' });
    await server.idle();
    await server.close();
  },
};

/** Writes the plan file that Kimi has named in the conversation. */
function writePlan(conversation) {
  return calls(
    tool('Write', {
      path: conversation.match(/\/home\/dev\/[\w./-]+\/plans\/[\w-]+\.md/g).at(-1),
      content: '# Plan\n\n1. Multiply by quantity.\n',
    }),
  );
}

const interactions = {
  about:
    'Over the server: a rejection with feedback, a question, a plan sent back and then approved, a cancel while an approval waits, a model switch',
  async run(c, model) {
    const server = await c.server();
    await server.open('first', { permission_mode: 'manual' });
    const options = [
      { label: 'Euro', description: 'EUR' },
      { label: 'Dollar', description: 'USD' },
    ];
    model.main(
      calls(bash('git clean -fd')),
      calls(tool('AskUserQuestion', { questions: [{ question: 'Which currency?', header: 'Currency', options }] })),
      calls(tool('EnterPlanMode', {})),
      writePlan,
      calls(tool('ExitPlanMode', {})),
      calls(tool('ExitPlanMode', {})),
      say('The plan is approved.'),
    );
    await server.submit('Tidy up and plan currency support.');
    await server.approve({ decision: 'rejected', feedback: 'Never clean the tree.' });
    await server.answer(([question]) => ({ [question.id]: { kind: 'single', option_id: question.options[0].id } }));
    await server.approve({ decision: 'rejected', selected_label: 'Revise', feedback: 'Mention rounding.' });
    await server.approve({ decision: 'approved' });
    await server.idle();
    model.main(calls(bash('git gc')));
    await server.submit('Collect garbage.');
    await c.request(8);
    await server.act('cancel', ':abort');
    await server.idle();
    model.main(say('This is the fast model.'));
    await server.prompt('Switch models.', { model: 'mock/fast' });
    await server.close();
  },
};

const steer = {
  about:
    'Over the server: one prompt steered into a running turn, one queued behind it, one withdrawn from the queue; a side question',
  async run(c, model) {
    const server = await c.server();
    await server.open('first');
    model.main(
      calls(bash('touch started; sleep 3; echo built')),
      say('Built, and I will use tabs.'),
      say('The queued question is answered.'),
    );
    await server.submit('Run the build.');
    await c.file('started');
    const steered = await server.submit('Steered: use tabs from now on.');
    await server.submit('Queued: what is next?');
    const withdrawn = await server.submit('Withdrawn: never mind.');
    await server.act('steer', `/prompts/${steered.prompt_id}:steer`);
    await server.act('withdraw', `/prompts/${withdrawn.prompt_id}:abort`);
    await server.idle();
    const { agent_id } = await server.act('btw', ':btw');
    model.agent(agent_id, 'By the way, what is a cent?', say('A hundredth of a euro.'));
    await server.prompt('By the way, what is a cent?', { agent_id });
    await server.close();
  },
};

const media = {
  about:
    'Over the server: a tiny and a larger image, ReadMediaFile, a very long command output; newer versions add a session with an image over ACP',
  files: { 'logo.png': png(48, 3) },
  async run(c, model) {
    const server = await c.server();
    await server.open('first');
    const image = (size) => ({
      type: 'image',
      source: { kind: 'base64', media_type: 'image/png', data: png(size).toString('base64') },
    });
    model.main(calls(tool('ReadMediaFile', { path: 'logo.png' })), say('All three are noise.'));
    await server.prompt('Compare these two with logo.png.', { parts: [image(4), image(64)] });
    model.main(calls(bash('seq -f "line %g of the very long build log" 1 2000')), say('The log has 2000 lines.'));
    await server.prompt('Print the build log.');
    await server.close();
    if (!c.atLeast('0.37.0')) return;
    c.use('acp');
    const acp = await c.acp();
    model.main(say('More noise.'));
    await acp.prompt('And this one?', { type: 'image', mimeType: 'image/png', data: png(56, 9).toString('base64') });
    await acp.close();
  },
};

const toolIds = {
  about:
    'One tool call ID reused across steps, turns and agents and within a step; identical calls; bad JSON arguments; an unknown tool',
  async run(c, model) {
    model.main(
      calls(bash('echo first', 'call_0')),
      calls(bash('echo second', 'call_0')),
      calls(bash('sleep 0.3; echo third', 'call_0'), read('README.md', 'call_0')),
      calls(read('test.js'), read('test.js')),
      calls(tool('Read', '{"path": "src/ca'), tool('Teleport', { to: 'Mars' })),
      calls(agent('Say hello', 'Echo a greeting.', { subagent_type: 'explore' }, 'call_0')),
      say('Done.'),
    );
    model.agent('agent-0', 'Echo a greeting.', calls(bash('echo hello', 'call_0')), report('I said hello.'));
    await c.print('Run some commands.');
    model.main(calls(bash('echo fourth', 'call_0')), calls(bash('echo fifth', 'functions.Bash:0')), say('Done again.'));
    await c.print('Some more.');
  },
};

const exportZip = {
  about: 'A short session and the archive that `kimi export` makes of it (export.zip)',
  async run(c, model) {
    model.main(
      calls(agent('Read README', 'Summarise the README file.', { subagent_type: 'explore' })),
      say('It is a cart.'),
    );
    model.agent('agent-0', 'Summarise the README file.', report('A tiny shopping cart.'));
    await c.print('What is this project?');
    c.note('export');
    await c.spawn('export', c.sessionId, '-o', '../export.zip', '--no-include-global-log').exited;
    cpSync('/home/dev/export.zip', `${c.out}/export.zip`);
  },
};

const upgrade = {
  onRequest: true,
  about:
    'Begun with --old (a subagent, a compaction) and resumed here; before/ is the session as the old version left it',
  async run(c, model) {
    c.kimi = c.kimis.old;
    const tui = await c.tui('--yolo');
    model.main(
      {
        think: 'Delegate.',
        tools: [agent('Find tax code', 'Locate the code that computes tax.', { subagent_type: 'explore' })],
      },
      say('It is in src/tax.js.'),
      calls(bash('node test.js')),
      say('The test fails.'),
      say('Quantity is ignored.'),
    );
    model.agent(
      'agent-0',
      'Locate the code that computes tax.',
      calls(read('src/tax.js')),
      report('Tax lives in src/tax.js.'),
    );
    model.compaction(summary('Tax is in src/tax.js; the test fails.'));
    await tui.enter('Where is tax computed?', 4);
    await tui.enter('Run the test.', 2);
    await tui.enter('/compact keep the file names', 1);
    await tui.enter('Why does it fail?', 1);
    await tui.close();
    cpSync(`${c.kimiHome}/sessions`, `${c.out}/before/sessions`, { recursive: true });
    c.note('upgrade', { from: c.kimi.version });
    c.kimi = c.kimis.current;
    model.main(
      calls(agent('Ask about rounding', 'How does it round?', { resume: 'agent-0' })),
      say('It rounds half up.'),
    );
    model.agent('agent-0', null, report('It rounds half up.'));
    await c.print('Ask the subagent how tax is rounded.');
  },
};

const hook = (event, matcher, command) =>
  `[[hooks]]\nevent = "${event}"\nmatcher = "${matcher}"\ncommand = '${command}'\n`;

const origins = {
  about:
    'Messages that no person typed: hooks that add context, block a tool, block a prompt and extend a turn; skills; a scheduled prompt; a goal',
  files: {
    '.kimi-code/skills/style/SKILL.md':
      '---\nname: style\ndescription: The house style\n---\n\nUse two spaces. Arguments: $ARGUMENTS\n',
    'AGENTS.md': 'Prices are in cents.\n',
  },
  env: { KIMI_CRON_CLOCK: 'file:/home/dev/clock', KIMI_CRON_NO_JITTER: '1' },
  config: {
    tables:
      hook('UserPromptSubmit', 'branch', 'echo "The branch is main."') +
      hook('UserPromptSubmit', 'forbidden', 'echo "Not allowed." >&2; exit 2') +
      hook('PreToolUse', 'Write', 'echo "Writing is frozen." >&2; exit 2') +
      hook('Stop', '', 'test -e ../stopped || { touch ../stopped; echo "Run the test first." >&2; exit 2; }'),
  },
  async run(c, model) {
    c.write('../clock', String(Date.now()));
    const server = await c.server();
    await server.open('first');
    model.main(
      calls(tool('Write', { path: 'a.txt', content: 'a' })),
      calls(tool('Skill', { skill: 'style', args: 'by the model' })),
      say('We are on main.'),
      say('The hook asked for more; done.'),
    );
    await server.prompt('Which branch is this?');
    await server.prompt('Something forbidden.');
    model.main(say('Two spaces it is.'));
    await server.act('skill', '/skills/style:activate', { args: 'by the user' });
    await server.idle();
    model.main(
      calls(tool('CronCreate', { cron: '* * * * *', prompt: 'Check the build.', recurring: false })),
      say('Scheduled.'),
      say('The scheduled check ran.'),
    );
    await server.prompt('Check the build in a minute.');
    c.write('../clock', String(Date.now() + 120_000));
    await c.request(8);
    await server.idle();
    await server.close();
    model.main(
      say('First I looked around.'),
      calls(tool('UpdateGoal', { status: 'complete' })),
      say('The goal is met.'),
    );
    await c.print('/goal Make the test pass');
  },
};

const anthropic = {
  about:
    'The Anthropic protocol: signed and redacted thinking, cache writes, a 529, a stream cut after its input usage; then a model switch',
  async run(c, model) {
    model.main(
      {
        think: 'Read the cart first.',
        signature: 'c2lnbmF0dXJlLW9uZQ==',
        text: 'Reading.',
        tools: [read('src/cart.js', 'toolu_01A')],
      },
      { status: 529, errorType: 'overloaded_error', message: 'Overloaded' },
      {
        think: 'Now the tax.',
        signature: 'c2lnbmF0dXJlLXR3bw==',
        redacted: 'cmVkYWN0ZWQtdGhpbmtpbmc=',
        tools: [read('src/tax.js', 'toolu_01B')],
      },
      { text: 'The cart su', cut: true },
      say('The cart sums prices.'),
    );
    await c.print('Explain the cart.', { args: ['-m', 'mock/sonnet'] });
    model.main(say('Yes, another model.'));
    await c.print('Are you another model now?', { args: ['-m', 'mock/fast'] });
  },
};

const terminal = {
  about:
    'The terminal UI: approval, rejection, steer, Esc, a shell command, /undo, /compact, /init, /btw, /fork and /clear',
  async run(c, model) {
    const tui = await c.tui();
    model.main(
      { think: 'Build first.', tools: [bash('touch started; sleep 4; echo built')] },
      say('Built, and I will use tabs.'),
    );
    await tui.enter('Run the build.', 1);
    c.note('approval', { decision: 'approved' });
    await tui.key('Enter');
    await c.file('started');
    await tui.enter('Steered: use tabs from now on.', 1, 'C-s');
    model.main(calls(bash('rm README.md')), say('The README stays.'));
    await tui.enter('Remove the README.', 1);
    c.note('approval', { decision: 'rejected' });
    await tui.key('Escape');
    await c.request(4);
    await tui.enter('/yolo on');
    await tui.key('Enter'); // Newer versions ask to confirm.
    model.main({ text: 'Shopping carts were invented in', hang: true });
    await tui.enter('Write an essay about carts.', 1);
    c.note('cancel');
    await tui.key('Escape');
    if (c.atLeast('0.20.0')) await tui.enter('!git status --short');
    model.main(say('This answer is undone.'));
    await tui.enter('This question is undone.', 1);
    await tui.enter('/undo 1');
    await tui.key('C-u'); // The undone prompt may be put back in the editor.
    model.compaction(summary('The build ran; use tabs; keep the README.'));
    await tui.enter('/compact keep the style rule', 1);
    model.agent(
      'agent-0',
      'AGENTS.md` file',
      calls(tool('Write', { path: 'AGENTS.md', content: 'Use tabs.\n' })),
      report('Wrote AGENTS.md.'),
    );
    await tui.enter('/init', 2);
    model.agent('agent-1', 'what is a cent?', say('A hundredth of a euro.'));
    await tui.enter('/btw what is a cent?', 1);
    await tui.key('Escape');
    c.use('fork');
    await tui.enter('/fork');
    await sleep(1500);
    c.adoptSession();
    c.use('second');
    await tui.enter('/clear');
    model.main(say('A fresh start.'));
    await tui.enter('Hello again.', 1);
    await tui.close();
  },
};

const subagentFork = {
  about:
    "A subagent that starts from a copy of its caller's history (experimental `fork` argument), and a call to an MCP tool",
  env: { KIMI_CODE_EXPERIMENTAL_SUBAGENT_FORK: '1' },
  files: {
    '../.kimi-code/mcp.json': JSON.stringify({
      mcpServers: { stock: { command: 'node', args: ['/home/dev/stock.cjs'] } },
    }),
    '../stock.cjs': `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, method, params } = JSON.parse(line);
      const result = {
        initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'stock', version: '1' } },
        'tools/list': { tools: [{ name: 'count', description: 'Count an item', inputSchema: { type: 'object' } }] },
        'tools/call': { content: [{ type: 'text', text: '12 in stock' }, { type: 'text', text: '3 reserved' }] },
      }[method];
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: result ?? {} }));
    });`,
  },
  async run(c, model) {
    model.main(
      { think: 'Ask the stock server.', text: 'Checking.', tools: [tool('mcp__stock__count', { item: 'tea' })] },
      calls(agent('Second opinion', 'Double-check the count above.', { fork: true })),
      say('Nine are free.'),
    );
    model.agent('agent-0', 'Double-check the count above.', calls(bash('echo $((12 - 3))')), report('Nine are free.'));
    await c.print('How much tea is free?');
  },
};

/** The same scenario on the older engine, which some versions keep behind a flag. */
const legacy = (scenario) => ({
  ...scenario,
  onRequest: true,
  about: `${scenario.about} (KIMI_CODE_LEGACY_FLAG=1)`,
  env: { ...scenario.env, KIMI_CODE_LEGACY_FLAG: '1' },
});

export const scenarios = {
  coding,
  subagents,
  swarm,
  retries,
  cancel,
  kill,
  compaction,
  'micro-compaction': microCompaction,
  undo,
  fork,
  approvals,
  interactions,
  steer,
  media,
  attachments,
  effects,
  'tool-ids': toolIds,
  export: exportZip,
  upgrade,
  origins,
  anthropic,
  terminal,
  'subagent-fork': subagentFork,
  'legacy-terminal': legacy(terminal),
};
