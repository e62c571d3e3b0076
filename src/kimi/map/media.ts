// From a media URL in a journal to its bytes and their type.
import { asObject, asString, tryParse } from '../../base/json.js';
import type { FileSet } from '../side-files.js';

export interface Media {
  mimeType: string;
  /** It holds the bytes in Base64, and is absent when they are gone. */
  data?: string;
}

const UNKNOWN_TYPE = 'application/octet-stream';

/** What a media URL holds, if it is inline or names a file of the container. Nothing is fetched. */
export function resolveMedia(url: string, agentId: string, files: FileSet | undefined): Media | undefined {
  const inline = /^data:([^;,]+)[^,]*;base64,/.exec(url);
  if (inline) {
    const data = url.slice(inline[0].length);
    const sound = data.length % 4 === 0 && !/[^A-Za-z0-9+/]/.test(data.replace(/==?$/, ''));
    return { mimeType: inline[1] as string, data: sound ? data : undefined };
  }
  const [, mimeType, hash] = /^blobref:([^;]+);(.*)$/.exec(url) ?? [];
  if (mimeType) return { mimeType, data: files?.read(`agents/${agentId}/blobs/${hash}`)?.toString('base64') };

  const [, fileId] = /^kimi-file:\/\/([^?/]+)/.exec(url) ?? [];
  return fileId && files ? storedMedia(fileId, files) : undefined;
}

/** The file's extension is that of the name under which it was uploaded, so it proves nothing. */
function storedMedia(fileId: string, files: FileSet): Media | undefined {
  const stem = `media/${fileId}`;
  const path = files
    .startingWith(stem)
    .find((name) => name === stem || (name.startsWith(`${stem}.`) && !name.includes('.tmp.')));
  if (path === undefined) return undefined;
  const bytes = files.read(path);
  const shown = bytes && mediaTypeOf(bytes);
  // An uploader can mislabel an image. The bytes of a video's container do not say whether it is only sound.
  const mimeType = shown?.startsWith('image/') ? shown : (recordedType(fileId, files) ?? shown);
  return { mimeType: mimeType ?? UNKNOWN_TYPE, data: bytes?.toString('base64') };
}

function recordedType(fileId: string, files: FileSet): string | undefined {
  const meta = asObject(tryParse(files.read(`media/meta/${fileId}.json`)?.toString() ?? ''));
  // Nothing else from this file may reach a record, since it was not redacted.
  return /^((?:image|audio|video)\/[\w.+-]{1,24})(?:;|$)/.exec(asString(meta?.mediaType) ?? '')?.[1];
}

/** Each pattern matches a file's first bytes, in hexadecimal. */
const SIGNATURES: Record<string, RegExp> = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
  'image/bmp': /^424d.{8}00000000/,
  'image/tiff': /^(?:49492a00|4d4d002a)/,
  'image/avif': /^.{8}66747970617669/,
  'image/heic': /^.{8}66747970686569/,
  'audio/wav': /^52494646.{8}57415645/,
  'audio/mpeg': /^(?:4944330[234]|fff[23ab])/,
  'audio/flac': /^664c6143/,
  'audio/mp4': /^.{8}667479704d3441/,
  'video/quicktime': /^.{8}6674797071742020/,
  'video/mp4': /^.{8}66747970(?:69736f|6d7034|617663|4d3456)/,
  'video/webm': /^1a45dfa3.*7765626d/,
  'application/pdf': /^255044462d/,
};

/** The media type that a file's first bytes show. */
export function mediaTypeOf(bytes: Buffer): string | undefined {
  const head = bytes.toString('hex', 0, 64);
  return Object.keys(SIGNATURES).find((type) => SIGNATURES[type]?.test(head));
}
