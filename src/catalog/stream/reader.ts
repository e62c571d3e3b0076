// ASR from any producer: a stream, a folder of them, or a bundle that another program wrote.
import { basename, dirname } from 'node:path';
import { utcOf } from '../../asr/any-stream.js';
import { checkLine, faultInNotes, rawLines } from '../../asr/checked-lines.js';
import { getMeta } from '../../asr/meta.js';
import { LOCAL, type Notes } from '../../asr/model.js';
import { sha256 } from '../../base/input-file.js';
import { toMillis } from '../../base/time.js';
import { mergeRedactions } from '../../redact/cleaner.js';
import type { Redactor } from '../../redact/redactor.js';
import { inJson, inText, type Passage } from '../passage.js';
import type { LaneFile, Reader } from '../reader.js';
import { streamRedactor } from './grammar.js';
import { openStreams, type StreamPlace } from './lanes.js';
import { listStreams } from './list.js';

export const reader: Reader<StreamPlace> = {
  list: listStreams,
  open: ({ place }, options) => openStreams(place, options),
  conditionOf: ({ place }) => ({ superseded: 0, repaired: [], damagedStreams: place.damagedStreams }),
  nameOf: ({ id, lanes }, file, agentId) =>
    lanes.find((lane) => lane.agentId === agentId && file === 'lane')?.path ??
    `${dirname(lanes[0]?.path ?? '')} (${file === 'state' ? `the state of ${id}` : `${id}/${agentId}`})`,
  contextStamp: ({ place }) => sha256(JSON.stringify(place.streams)).slice(0, 32),
  redactor: streamRedactor,
  isRedacted: () => false,
  filesOf: ({ lanes }) => lanes.map(({ path }) => path),
  partsOf: ({ lanes }) => lanes.map((lane) => ({ file: lane.path, read: (redactor) => passagesIn(lane, redactor) })),
};

function* passagesIn({ agentId, path }: LaneFile, redactor: Redactor | undefined): Generator<Passage> {
  for (const line of rawLines(path)) {
    const marked = line.overflow ? inText(line.overflow(), redactor) : inJson(line.bytes, redactor);
    if (marked.markers.size === 0) continue;
    // Our own streams say which rule made each marker.
    const { json = {} } = checkLine(line);
    const earlier = faultInNotes(json) === undefined ? (getMeta(json._meta, LOCAL) as Notes).redacted : undefined;
    const removal = mergeRedactions(earlier, marked.removal);
    yield { ...marked, removal, path: basename(path), agentId, time: () => toMillis(utcOf(json.ts)) };
  }
}
