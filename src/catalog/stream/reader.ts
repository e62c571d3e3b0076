// ASR from any producer: a stream, a folder of them, or a bundle that another program wrote.
import { basename } from 'node:path';
import { utcOf } from '../../asr/any-stream.js';
import { checkLine, faultInNotes, rawLines } from '../../asr/checked-lines.js';
import { getMeta } from '../../asr/meta.js';
import { LOCAL, type Notes } from '../../asr/model.js';
import { toMillis } from '../../base/time.js';
import { journalPath } from '../../kimi/home/container.js';
import { mergeRedactions } from '../../redact/cleaner.js';
import { inJson, inText } from '../marked-text.js';
import type { Reader, SessionFile } from '../reader.js';
import { ASR_GRAMMAR } from './grammar.js';
import { openStreams, type StreamLane } from './lanes.js';
import { listStreams } from './list.js';

export const reader: Reader<StreamLane[]> = {
  grammar: ASR_GRAMMAR,
  list: listStreams,
  lanes: ({ place }, options) => openStreams(place, options),
  files: ({ lanes }) => lanes.map(({ path, agentId }) => streamFile(path, agentId)),
  nameOf: ({ id, lanes, dir }, path) =>
    lanes.find(({ agentId }) => journalPath(agentId) === path)?.path ??
    `${dir} (${path.startsWith('agents/') ? `${id}/${path.split('/')[1]}` : `the state of ${id}`})`,
};

export const streamFile = (file: string, agentId?: string): SessionFile => ({
  path: basename(file),
  file,
  agentId,
  *marked(redactor) {
    for (const line of rawLines(file))
      for (const text of line.overflow ? inText(line.overflow, redactor) : inJson(line.bytes, redactor)) {
        // Our own streams say which rule made each marker.
        const { json = {} } = checkLine(line);
        const earlier = faultInNotes(json) === undefined ? (getMeta(json._meta, LOCAL) as Notes).redacted : undefined;
        yield { ...text, removal: mergeRedactions(earlier, text.removal), time: () => toMillis(utcOf(json.ts)) };
      }
  },
});
