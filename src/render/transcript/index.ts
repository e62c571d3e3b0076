import { UsageError } from '../../base/diagnostics.js';
import { Clock } from '../../base/time.js';
import type { Transcript } from '../../query/transcript.js';

export const FORMATS = ['text', 'markdown', 'html', 'jsonl', 'json', 'brief'] as const;
export type Format = (typeof FORMATS)[number];

export interface RenderOptions {
  /** The default is `text`. */
  format?: Format;
  timezone?: string;
  /** Has the `text` format use terminal colours. */
  color?: boolean;
  /** Has the `text` format shorten each tool's input and output to this many lines. */
  maxLines?: number;
}

/** The document, in pieces to be written one after another. */
export async function renderTranscript(
  transcript: Transcript,
  { format = 'text', timezone, ...style }: RenderOptions = {},
): Promise<Iterable<string>> {
  const clock = new Clock(timezone);
  switch (format) {
    case 'text':
      return (await import('./text.js')).renderText(transcript, { clock, ...style });
    case 'markdown':
      return (await import('./markdown.js')).renderMarkdown(transcript, clock);
    case 'html':
      return (await import('../page/document.js')).renderHtml(transcript, clock);
    case 'jsonl':
      return (await import('./jsonl.js')).renderJsonl(transcript);
    case 'json':
      return (await import('./jsonl.js')).renderJson(transcript);
    case 'brief':
      return [(await import('./brief.js')).renderBrief(transcript, clock)];
    default:
      throw new UsageError(`unknown format ${JSON.stringify(format)}; use ${FORMATS.join(', ')}`);
  }
}
