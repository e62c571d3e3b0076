// What can be told of a line without parsing it.
import { JsonScanner, type Field } from '../../base/json-scanner.js';

export interface Glance {
  scanner: JsonScanner;
  type: Field;
  time: Field;
  eventType: Field;
  stepUuid: Field;
  /** Of a tool's result. */
  output: Field;
}

function newGlance(): Glance {
  const scanner = new JsonScanner();
  const event = scanner.field('event');
  return {
    scanner,
    type: scanner.field('type'),
    time: scanner.field('time'),
    eventType: scanner.field('type', event),
    stepUuid: scanner.field('stepUuid', event),
    output: scanner.field('output', scanner.field('result', event)),
  };
}

let glance: Glance | undefined;

/** Nothing unless the line is plain JSON. The answer holds until the next call. */
export function glanceAt(bytes: Buffer): Glance | undefined {
  glance ??= newGlance();
  return glance.scanner.isPlain(bytes) ? glance : undefined;
}
