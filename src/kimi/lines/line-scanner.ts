// What can be told of a journal's line without parsing it.
import { JsonScanner } from '../../base/json-scanner.js';

const OPENING_BYTES = 12;

export class LineScanner extends JsonScanner {
  readonly #type = this.field('type');
  readonly #time = this.field('time');
  readonly #event = this.field('event');
  readonly #eventType = this.field('type', this.#event);
  readonly #stepUuid = this.field('stepUuid', this.#event);
  readonly #output = this.field('output', this.field('result', this.#event));

  get type(): string | undefined {
    return this.string(this.#type);
  }

  get time(): number | undefined {
    return this.number(this.#time);
  }

  get eventType(): string | undefined {
    return this.string(this.#eventType);
  }

  get stepUuid(): string | undefined {
    return this.string(this.#stepUuid);
  }

  /** A tool's output within the line, if that is a string and spelled as `JSON.stringify` would. */
  outputIn(line: Buffer): Buffer | undefined {
    return this.literal(this.#output, line);
  }

  /** How a tool's output begins, escapes and all. */
  get outputOpening(): string | undefined {
    return this.opening(this.#output, OPENING_BYTES);
  }
}
