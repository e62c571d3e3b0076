// A conversation with a model that counts one token for every four characters, and caches all that it has seen.
import { begin, call, native, part, prompt, request, result, step, T0, tokens } from './journal.js';

export const INSTRUCTIONS = 2000;
export const textOfSize = (size, letter = 'x') => letter.repeat(4 * size);

export class Metered {
  records = [{ ...native('config.update', { systemPrompt: textOfSize(INSTRUCTIONS) }) }];
  #context = INSTRUCTIONS;
  #cached = 0;
  #turn = -1;
  #steps = 0;
  #beforeTurn = [];

  constructor({ now = T0, model = 'coder-1' } = {}) {
    Object.assign(this, { now, model });
    this.records[0].time = now;
  }

  #add(records) {
    this.records.push(...records.map((record) => ({ ...record, time: (this.now += 1000) })));
    return this;
  }

  #step(events, added) {
    const uuid = `s${++this.#steps}`;
    const usage = tokens(this.#context - this.#cached, 10, this.#cached);
    this.#add(step(uuid, events(uuid), { usage, turnId: String(this.#turn), number: this.#steps, model: this.model }));
    this.#cached = this.#context;
    this.#context += added;
    return this;
  }

  ask(text = textOfSize(10)) {
    this.#turn++;
    this.#beforeTurn.push(this.#context);
    this.#context += Math.ceil(text.length / 4);
    return this.#add([prompt(text)]);
  }

  /** The call's own words are counted too, as a real model's are. */
  run(command, output, fields) {
    const events = (uuid) => [call(uuid, `c-${uuid}`, 'Bash', { command }), result(`c-${uuid}`, output, fields)];
    return this.#step(events, Math.ceil(`Bash${JSON.stringify({ command })}${output}`.length / 4));
  }

  reply() {
    return this.#step((uuid) => [part(uuid, textOfSize(10))], 10);
  }

  fail(statusCode = 500) {
    const [uuid, number] = [`s${++this.#steps}`, this.#steps];
    const retrying = native('turn.step.retrying', {
      turnId: this.#turn,
      step: number,
      statusCode,
      errorMessage: 'No.',
    });
    return this.#add([
      begin(uuid, number, String(this.#turn)),
      request(`${this.#turn}.${number}`, { model: this.model }),
      retrying,
    ]);
  }

  /** The provider forgets its cache. */
  pause(minutes, model = this.model) {
    [this.now, this.model, this.#cached] = [this.now + minutes * 60_000, model, 0];
    return this;
  }

  undo() {
    this.#cached = this.#context = this.#beforeTurn.pop();
    return this.#add([native('context.undo', { count: 1 })]);
  }

  compact() {
    const usage = tokens(this.#context, 50);
    [this.#context, this.#cached] = [INSTRUCTIONS + 50, INSTRUCTIONS];
    return this.#add([
      request(undefined, { kind: 'compaction' }),
      native('usage.record', { model: 'my/coder', usage, usageScope: 'session' }),
      native('context.apply_compaction', { summary: textOfSize(50), keptUserMessageCount: 0 }),
    ]);
  }
}
