// A scripted streaming model server that logs ground truth. It speaks both of OpenAI's APIs, and Anthropic's.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

/** Words that the request for a summary contains in every version of Kimi. */
const COMPACTION = 'not part of the above conversation';

const textOf = (content) =>
  typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('\n');

/** Splits text into a few deltas, never inside a code point. */
function pieces(text, count = 3) {
  const chars = [...(text ?? '')];
  const size = Math.ceil(chars.length / count);
  const out = [];
  for (let i = 0; i < chars.length; i += size) out.push(chars.slice(i, i + size).join(''));
  return out;
}

function openaiStream(entry, tokens, reply) {
  const chunk = (delta, finish_reason = null) => ({
    id: entry.responseId,
    object: 'chat.completion.chunk',
    created: Math.floor(entry.startedAt / 1000),
    model: entry.responseModel,
    choices: [{ index: 0, delta, finish_reason }],
  });
  const body = [chunk({ role: 'assistant', content: '' })];
  for (const piece of pieces(reply.think)) body.push(chunk({ reasoning_content: piece }));
  for (const piece of pieces(reply.text)) body.push(chunk({ content: piece }));
  entry.toolCalls.forEach((call, index) => {
    body.push(
      chunk({ tool_calls: [{ index, id: call.id, type: 'function', function: { name: call.name, arguments: '' } }] }),
    );
    for (const piece of pieces(call.arguments, 2))
      body.push(chunk({ tool_calls: [{ index, function: { arguments: piece } }] }));
  });
  const prompt_tokens = tokens.inputOther + tokens.inputCacheRead;
  const usage = {
    prompt_tokens,
    completion_tokens: tokens.output,
    total_tokens: prompt_tokens + tokens.output,
    prompt_tokens_details: { cached_tokens: tokens.inputCacheRead },
    ...(reply.think && { completion_tokens_details: { reasoning_tokens: Math.floor(tokens.output / 3) } }),
  };
  const tail = [chunk({}, reply.finish ?? (entry.toolCalls.length > 0 ? 'tool_calls' : 'stop'))];
  if (!reply.noUsage) tail.push({ ...chunk({}), choices: [], usage });
  const frame = (data) => `data: ${JSON.stringify(data)}\n\n`;
  return { body: body.map(frame), tail: [...tail.map(frame), 'data: [DONE]\n\n'], usage };
}

function anthropicStream(entry, tokens, reply) {
  const input = {
    input_tokens: tokens.inputOther,
    cache_read_input_tokens: tokens.inputCacheRead,
    cache_creation_input_tokens: tokens.inputCacheCreation,
  };
  const body = [
    {
      type: 'message_start',
      message: {
        id: entry.responseId,
        type: 'message',
        role: 'assistant',
        model: entry.responseModel,
        content: [],
        usage: { ...input, output_tokens: 1 },
      },
    },
  ];
  let index = 0;
  const block = (content_block, deltas = []) => {
    body.push({ type: 'content_block_start', index, content_block });
    for (const delta of deltas) body.push({ type: 'content_block_delta', index, delta });
    body.push({ type: 'content_block_stop', index: index++ });
  };
  if (reply.think) {
    block({ type: 'thinking', thinking: '' }, [
      ...pieces(reply.think).map((thinking) => ({ type: 'thinking_delta', thinking })),
      ...(reply.signature ? [{ type: 'signature_delta', signature: reply.signature }] : []),
    ]);
  }
  if (reply.redacted) block({ type: 'redacted_thinking', data: reply.redacted });
  if (reply.text)
    block(
      { type: 'text', text: '' },
      pieces(reply.text).map((text) => ({ type: 'text_delta', text })),
    );
  for (const call of entry.toolCalls) {
    block(
      { type: 'tool_use', id: call.id, name: call.name, input: {} },
      pieces(call.arguments, 2).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    );
  }
  const stop_reason = reply.finish ?? (entry.toolCalls.length > 0 ? 'tool_use' : 'end_turn');
  const tail = [
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: tokens.output } },
    { type: 'message_stop' },
  ];
  const frame = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
  return { body: body.map(frame), tail: tail.map(frame), usage: { ...input, output_tokens: tokens.output } };
}

/** Text only, which is all that a hand-off to Codex asks of it. */
function responsesStream(entry, tokens, reply) {
  const input_tokens = tokens.inputOther + tokens.inputCacheRead;
  const usage = { input_tokens, output_tokens: tokens.output, total_tokens: input_tokens + tokens.output };
  const content = [{ type: 'output_text', text: reply.text }];
  const item = { type: 'message', id: entry.responseId, role: 'assistant', content };
  const frame = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
  const response = { id: entry.responseId };
  return {
    body: [frame('response.created', { response }), frame('response.output_item.done', { item })],
    tail: [frame('response.completed', { response: { ...response, usage } })],
    usage,
  };
}

const PROTOCOLS = {
  openai: { path: '/chat/completions', stream: openaiStream },
  anthropic: { path: '/messages', stream: anthropicStream },
  responses: { path: '/responses', stream: responsesStream },
};

export class MockModel {
  /** Ground truth: one entry per HTTP attempt, in order of arrival. */
  requests = [];
  /** Label of the session being driven; copied into each entry. */
  session = null;
  /** Outside hosts that Kimi asked for. */
  refused = new Set();
  onRequest = () => {};
  /** A scenario may count the tokens itself, from the ground-truth entry, the request and the reply. */
  tokensOf = ({ seq, protocol }, _request, reply) => this.#tokens(seq, reply, protocol);
  #lanes = new Map();
  #server = createServer((req, res) =>
    this.#handle(req, res).catch((error) => {
      console.error(error);
      res.destroy();
    }),
  );

  listen(port) {
    // The mock is also Kimi's proxy, so that whatever cannot be switched off ends here.
    this.#server.on('connect', (req, socket) => {
      this.refused.add(req.url);
      socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
      socket.on('error', () => {});
    });
    return new Promise((resolve) => this.#server.listen(port, '127.0.0.1', resolve));
  }

  /** Queues replies for the main agent. */
  main(...replies) {
    this.agent('main', null, ...replies);
  }

  /** Queues replies for compaction requests. */
  compaction(...replies) {
    this.agent('compaction', null, ...replies);
  }

  /** Queues replies for the agent that has `match` in one of its user messages; null keeps the earlier match. */
  agent(name, match, ...replies) {
    const lane = this.#lanes.get(name) ?? { replies: [] };
    this.#lanes.set(name, {
      match: match ?? lane.match,
      replies: [...lane.replies.filter((reply) => !reply.repeat), ...replies],
    });
  }

  /** Scripted replies that nobody has asked for yet, by lane. */
  unused() {
    return Object.fromEntries(
      [...this.#lanes]
        .map(([name, lane]) => [name, lane.replies.filter((r) => !r.optional && !r.repeat).length])
        .filter(([, n]) => n > 0),
    );
  }

  #route(messages) {
    const userTexts = messages
      .filter((m) => m.role === 'user')
      .map((m) => textOf(m.content))
      .reverse();
    let agent = 'main';
    for (const text of userTexts) {
      const lane = [...this.#lanes].find(([, { match }]) => match && text.includes(match));
      if (lane) {
        agent = lane[0];
        break;
      }
    }
    return { agent, purpose: userTexts[0]?.includes(COMPACTION) ? 'compaction' : 'step' };
  }

  /** Token counts that differ in every field from one response to the next. */
  #tokens(seq, reply, protocol) {
    return {
      inputOther: 1013 + 211 * seq + ((seq * seq * 7) % 89),
      inputCacheRead: (reply.contextTokens ?? 9001) + 547 * seq + ((seq * seq * 11) % 97),
      inputCacheCreation: protocol === 'anthropic' ? 307 + 29 * seq : 0,
      output: 41 + 23 * seq + ((seq * seq) % 13),
    };
  }

  async #handle(req, res) {
    const chunks = [];
    for await (const chunk of req) chunks.push(chunk);
    const protocol = Object.keys(PROTOCOLS).find((name) => req.url.includes(PROTOCOLS[name].path));
    if (req.method !== 'POST' || !protocol) return void res.writeHead(404).end();

    const request = JSON.parse(Buffer.concat(chunks).toString());
    const messages = request.messages ?? request.input;
    const { agent, purpose } = this.#route(messages);
    const replies = this.#lanes.get(purpose === 'compaction' ? purpose : agent)?.replies ?? [];
    const next = replies[0]?.repeat ? replies[0] : replies.shift();
    const seq = this.requests.length + 1;
    const reply = (typeof next === 'function' ? next(JSON.stringify(messages)) : next) ?? {
      text: `Noted (${seq}).`,
    };
    const entry = {
      seq,
      session: this.session,
      agent,
      purpose,
      scripted: next !== undefined,
      protocol,
      requestModel: request.model,
      messageCount: messages.length,
      startedAt: Date.now(),
      endedAt: null,
      status: reply.status ?? 200,
      outcome: 'open',
    };
    this.requests.push(entry);
    this.onRequest(entry, request);
    const end = (outcome) => {
      if (entry.outcome === 'open') Object.assign(entry, { outcome, endedAt: Date.now() });
    };
    res.on('close', () => end('client_closed'));
    await sleep(reply.delayMs ?? 20);
    if (entry.outcome !== 'open') return;

    if (reply.status) {
      entry.error = { type: reply.errorType ?? 'api_error', message: reply.message ?? `scripted ${reply.status}` };
      end('http_error');
      res.writeHead(reply.status, { 'content-type': 'application/json' });
      return void res.end(JSON.stringify({ type: 'error', error: entry.error }));
    }

    const tag = `${String(seq).padStart(3, '0')}x${(seq * 7919).toString(36)}`;
    const { think = null, text = null, signature, redacted } = reply;
    Object.assign(entry, {
      responseId: `${protocol === 'openai' ? 'chatcmpl-' : 'msg_'}${tag}`,
      responseModel: `${request.model}-0905`,
      think,
      text,
      signature,
      redacted,
      toolCalls: (reply.tools ?? []).map(({ name, args, id }, i) => ({
        id: id ?? `call_${tag}_${i}`,
        name,
        arguments: typeof args === 'string' ? args : JSON.stringify(args),
      })),
    });
    const tokens = this.tokensOf(entry, request, reply);
    const stream = PROTOCOLS[protocol].stream(entry, tokens, reply);
    res.writeHead(200, { 'content-type': 'text/event-stream', 'x-trace-id': `trace-${tag}` });
    for (const frame of stream.body) {
      res.write(frame);
      await sleep(4);
    }
    if (reply.hang) return;
    await sleep(reply.holdMs ?? (reply.cut ? 100 : 0));
    if (entry.outcome !== 'open') return;
    if (reply.cut) {
      end('cut');
      return void res.destroy();
    }
    if (!reply.noUsage) Object.assign(entry, { usage: stream.usage, tokens });
    end('completed');
    res.end(stream.tail.join(''));
  }
}
