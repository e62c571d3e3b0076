// Native records for tests, in the shapes that Kimi Code writes.
export const T0 = Date.UTC(2026, 2, 1, 12);

export const native = (type, fields) => ({ type, ...fields, time: fields?.time ?? T0 });
export const metadata = (fields) => ({ type: 'metadata', protocol_version: '1.5', created_at: T0, ...fields });
export const text = (value) => ({ type: 'text', text: value });
export const think = (value, fields) => ({ type: 'think', think: value, ...fields });

export const message = (fields) => native('context.append_message', { message: { toolCalls: [], ...fields } });
export const prompt = (value, origin = { kind: 'user' }) => message({ role: 'user', content: [text(value)], origin });

/** The second copy that 2.1 writes of a reply. */
export const mirror = (value) => ({
  message: { message: { role: 'assistant', content: [text(value)] }, meta: { source: 'llm', usage: { output: 10 } } },
  type: 'agent.message.appended',
  time: T0,
  kind: 'event',
});

const loop = (event) => native('context.append_loop_event', { event });
export const begin = (uuid, step = 1, turnId = '0') => loop({ type: 'step.begin', uuid, turnId, step });
export const part = (stepUuid, value) =>
  loop({ type: 'content.part', stepUuid, part: typeof value === 'string' ? text(value) : value });
export const call = (stepUuid, toolCallId, name, args) => loop({ type: 'tool.call', stepUuid, toolCallId, name, args });
export const result = (toolCallId, output, fields) =>
  loop({ type: 'tool.result', toolCallId, result: { output, ...fields } });
export const end = (uuid, usage, fields) =>
  loop({ type: 'step.end', uuid, finishReason: 'end_turn', usage, ...fields });

export const tokens = (inputOther, output, inputCacheRead = 0, inputCacheCreation = 0) => ({
  inputOther,
  output,
  inputCacheRead,
  inputCacheCreation,
});
export const request = (turnStep, fields) =>
  native('llm.request', { kind: 'loop', model: 'coder-1', modelAlias: 'my/coder', turnStep, ...fields });
export const usageRecord = (usage, usageScope = 'turn') =>
  native('usage.record', { model: 'my/coder', usage, usageScope });

/** A whole step of the second engine, around the given loop events. */
export const step = (uuid, events, { usage = tokens(100, 10), turnId = '0', number = 1, model = 'coder-1' } = {}) => [
  begin(uuid, number, turnId),
  request(`${turnId}.${number}`, { model }),
  usageRecord(usage),
  ...events,
  end(uuid, usage),
];

/** A step with one tool call, `c-<uuid>`, and its result. */
export const toolStep = (uuid, name, args, output, fields) =>
  step(uuid, [call(uuid, `c-${uuid}`, name, args), result(`c-${uuid}`, output, fields)]);

/** A prompt and its reply. */
export const turn = (number, question, answer, options) => [
  prompt(question),
  ...step(`s${number}`, [part(`s${number}`, answer)], { turnId: String(number), ...options }),
];

export const at = (time, records) => records.map((record) => ({ ...record, time: Date.parse(time) }));

/** Objects become lines; strings and bytes are written as they are. */
export const journal = (items) =>
  Buffer.concat(
    [items]
      .flat(2)
      .map((item) =>
        Buffer.from(typeof item === 'string' || item instanceof Uint8Array ? item : `${JSON.stringify(item)}\n`),
      ),
  );
