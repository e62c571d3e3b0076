// A worker's job: validate one stream, and compare it with its entry in a manifest.
import type { SessionEntry } from '../../archive/manifest-file.js';
import { isKimi } from '../../asr/reference.js';
import { Findings, type Validation } from '../../asr/validate/findings.js';
import { checkFile, type Checked } from '../../asr/validate/index.js';
import type { StreamFacts } from '../../asr/validate/registry.js';
import { causeOf } from '../../base/diagnostics.js';
import { openLines } from '../../base/gzip.js';
import { extentOf } from '../../base/input-file.js';
import { asObject } from '../../base/json.js';
import { isNativeFile } from '../../kimi/home/native-file.js';

export interface FileValidation extends Validation {
  file: string;
  /** It is one of Kimi's own files, and was not checked further. */
  native?: true;
}

export interface ValidateTask {
  file: string;
  /** What to call it, where `file` is a copy. */
  name?: string;
  size: number;
  entry?: SessionEntry;
}

export interface FileResult {
  validation: FileValidation;
  facts?: StreamFacts;
}

const NATIVE = "is Kimi's own file, not ASR; run `kimi-asr export` first, and validate its output";

export default function validateFile({ file: path, name = path, entry }: ValidateTask): FileResult {
  const findings = new Findings();
  let facts: StreamFacts | undefined;
  try {
    using file = openLines(path);
    if (!entry && isNativeFile(file)) {
      findings.error('ASR-002', 'missing-header', 1, '/type', NATIVE);
      return { validation: { file: name, native: true, ...findings.result() } };
    }
    const checked = checkFile(file, findings);
    facts = entry && checked.facts;
    if (entry) compareWithEntry(entry, extentOf(path).sha256, checked, findings);
  } catch (error) {
    findings.error(entry ? 'bundle' : 'ASR-001', 'unreadable', null, '', causeOf(error));
  }
  return { validation: { file: name, ...findings.result() }, facts };
}

function compareWithEntry(entry: SessionEntry, sha256: string, { lines, header }: Checked, findings: Findings): void {
  const mismatch = (code: string, message: string): void => findings.error('bundle', code, null, '', message);
  if (sha256 !== entry.digest.value)
    mismatch('digest-mismatch', "the stream does not match the manifest's SHA-256 digest");
  if (lines !== entry.recordCount)
    mismatch('count-mismatch', `the stream has ${lines} records, and the manifest says ${entry.recordCount}`);
  const agent = asObject(header?.agent)?.name;
  const sameAgent = agent === entry.agent || (isKimi(agent) && isKimi(entry.agent));
  if (header && !(sameAgent && header.namespace === entry.namespace && header.sessionId === entry.sessionId))
    mismatch('identity-mismatch', "the header's agent, namespace or sessionId is not the manifest's");
}
