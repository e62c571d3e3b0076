// Tells what a crash leaves from what a program or a person did to a file. Only the first may be dropped.
import { withoutBom } from '../../base/input-file.js';
import { objectEnd } from '../../base/json-scan.js';

/** After a power cut, blocks that were never written read as zeros. */
const HOLE = /^\0+$|\0{4}/;
const RECORD_START = /^\{\s*(?:"|$)/;
const RECORD_END = /"time": ?\d+(?:,"kind":"event")?\s*}$/;

/** Says why bytes that are no record are not plainly a torn one. Gives nothing if they are. */
export function causeOfEdit(bytes: Buffer): string | undefined {
  const text = withoutBom(bytes).toString('latin1').trim();
  if (/^(?:\xff\xfe|\xfe\xff|\0?\{\0["\r\n])/.test(text)) return 'is saved as UTF-16; save the file as UTF-8';
  if (text === '' || HOLE.test(text)) return undefined;
  if (/^(?:<{7}|={7}|>{7})/.test(text)) return "has a merge's conflict marker; take the markers out";
  if (!RECORD_START.test(text))
    return 'has text that is no record, as when an editor spreads one over lines; put each record on one line';
  const isComplete = RECORD_END.test(text) || objectEnd(Buffer.from(text, 'latin1'), 0) === text.length;
  return isComplete ? 'has a complete record that is not valid JSON, as after an edit by hand; correct it' : undefined;
}

export const leftAlone = (cause: string): string =>
  `${cause}, and run doctor again; until then Kimi cannot read the file, and doctor leaves it alone`;
