import { VENDOR_PART, type ContentPart } from '../../asr/model.js';
import { asName, asObject, asString, type Json, type JsonObject } from '../../base/json.js';
import { resolveMedia } from './media.js';
import type { Slot } from './slot.js';
import type { LaneState } from './state.js';

/** A message's content, or a tool's output: text, or a list of parts. */
export function contentOf(value: Json | undefined, slot: Slot, lane: LaneState): ContentPart[] {
  if (value === undefined || value === null) return [];
  return (Array.isArray(value) ? value : [value]).map((part) => partOf(part, slot, lane));
}

export const textOf = (content: ContentPart[]): string =>
  content.length === 1 && content[0]?.type === 'text'
    ? content[0].text
    : content.map((part) => (part.type === 'text' ? part.text : '')).join('');

export function partOf(value: Json | undefined, slot: Slot, lane: LaneState): ContentPart {
  if (typeof value === 'string') return { type: 'text', text: value };
  const part = asObject(value) ?? {};
  switch (part.type) {
    case 'text':
      if (typeof part.text === 'string') return { type: 'text', text: part.text };
      break;
    case 'think': {
      const text = asString(part.think);
      const signed = part.encrypted !== undefined || Boolean(slot.notes.redacted?.signatures);
      return !text && signed ? { type: 'reasoning', visibility: 'encrypted' } : { type: 'reasoning', text };
    }
    case 'image_url':
      return mediaOf('image', asObject(part.imageUrl ?? part.image_url), lane);
    case 'audio_url':
      return mediaOf('audio', asObject(part.audioUrl ?? part.audio_url), lane);
    case 'video_url':
      return mediaOf('video', asObject(part.videoUrl ?? part.video_url), lane);
    default:
  }
  return { type: VENDOR_PART, nativeType: asString(part.type) };
}

function mediaOf(kind: 'image' | 'audio' | 'video', source: JsonObject | undefined, lane: LaneState): ContentPart {
  const url = asString(source?.url) ?? '';
  const media = resolveMedia(url, lane.context.agentId, lane.context.files);
  if (media?.data === undefined) lane.losses.add('media');
  if (media && kind !== 'video') return { type: kind, ...media };

  // ASR has no video part. The URI leaves out inline bytes, which would stand twice.
  const uri = url.startsWith('data:') ? (url.split(',', 1)[0] as string) : url;
  if (media?.data !== undefined)
    return { type: 'resource', resource: { uri, mimeType: media.mimeType, blob: media.data } };
  if (uri === '') return { type: VENDOR_PART, nativeType: `${kind}_url` };
  return { type: 'resource_link', uri, name: asName(source?.name) ?? kind, mimeType: media?.mimeType };
}
