// The digests by which a record names a file's content.
import { createHash } from 'node:crypto';

/** Whether `digest`, as a `Content` spells it, is that of this text. */
export function hasDigest(text: string, digest: string): boolean {
  const [kind, hex = ''] = digest.split(':');
  const hash = createHash(hex.length === 40 ? 'sha1' : 'sha256');
  if (kind === 'git') hash.update(`blob ${Buffer.byteLength(text)}\0`);
  return hash.update(text).digest('hex') === hex;
}

/** The file that has this digest and these lines, with whatever line ends and BOM it takes. */
export function spelledFor(lines: readonly string[], digest: string): string | undefined {
  for (const bom of ['', '\uFEFF'])
    for (const end of ['\n', '\r\n'])
      for (const last of [end, '']) {
        const text = bom + lines.join(end) + last;
        if (hasDigest(text, digest)) return text;
      }
  return undefined;
}
