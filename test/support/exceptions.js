// Where a capture's journals do not say what truth.json says, by capture and reason. Numbers are a request's `seq`.
//
// unrecorded    Kimi kept nothing of the response.
// unbilled      Kimi kept the reply, but not its tokens.
// unfinished    The reply is there once, but its step never ended, so it is not marked complete.
// uncalled      The response's tool call has no `tool.call` line.
// undelivered   Sent as a prompt, but never a message in that form.
// alsoHuman     The person's words, which the driver sent as part of a command.
// unmarkedFork  The fork's copy cannot be told from its own work.
const REASONS = [
  ['an empty reply is retried and recorded nowhere', ['0.10.0/retries', '0.20.0/retries'], { unrecorded: [17] }],
  [
    'an empty reply is retried and recorded nowhere',
    ['0.37.0/retries', '0.43.1/retries', '2.1.0/retries'],
    { unrecorded: [11] },
  ],
  ['the first engine records no usage for a step cancelled during a tool', ['0.20.0/cancel'], { unbilled: [2, 3] }],
  ['the first engine records no usage for a step killed during a tool', ['0.20.0/kill'], { unbilled: [2, 6] }],
  [
    'a step that is stopped during its tool call never ends',
    ['0.20.0', '0.37.0', '2.1.0'].flatMap((version) => [`${version}/cancel`, `${version}/kill`]),
    { unfinished: [2] },
  ],
  [
    'the first engine keeps the /btw agent in memory only',
    ['0.10.0/terminal', '0.20.0/terminal', '0.37.0/legacy-terminal'],
    { unrecorded: [10] },
  ],
  [
    '/btw hands its argument to a side agent',
    ['0.37.0/terminal', '2.1.0/terminal'],
    { alsoHuman: ['what is a cent?'] },
  ],
  ['forks have no marker before 0.12.0', ['0.10.0/terminal'], { unmarkedFork: true }],
  ['`kimi -p` drops the last reply once the goal is complete', ['2.1.0/origins'], { unrecorded: [11] }],
  [
    '/goal delivers only its argument',
    ['0.37.0/origins', '2.1.0/origins'],
    { undelivered: ['/goal Make the test pass'], alsoHuman: ['Make the test pass'] },
  ],
  [
    'a command sent as a prompt over ACP is not a message',
    ['0.37.0/compaction', '2.1.0/compaction'],
    { undelivered: ['/compact keep the tax rate'] },
  ],
  [
    'a prompt that was withdrawn from the queue leaves no text',
    ['0.37.0/steer', '2.1.0/steer'],
    { undelivered: ['Withdrawn: never mind.'] },
  ],
  [
    'a call that is cancelled while it awaits approval has no `tool.call`',
    ['0.37.0/interactions', '2.1.0/interactions'],
    { uncalled: [8] },
  ],
];

export const exceptionsOf = (capture) =>
  Object.assign(
    { unrecorded: [], unbilled: [], unfinished: [], uncalled: [], undelivered: [], alsoHuman: [], unmarkedFork: false },
    ...REASONS.flatMap(([, captures, exceptions]) => (captures.includes(capture) ? exceptions : [])),
  );

/** A sentence for each exception in these captures. */
export const shortfallsOf = (names) =>
  REASONS.flatMap(([reason, captures]) => {
    const scenarios = captures.filter((name) => names.includes(name)).map((name) => name.split('/')[1]);
    return scenarios.length > 0 ? `In ${scenarios.join(' and ')}, ${reason}.` : [];
  });
