// Validates one file, streaming.
import type { InputFile } from '../../base/input-file.js';
import { asList, asObject, type JsonObject } from '../../base/json.js';
import { checkContradictions } from './contradictions.js';
import type { Findings } from './findings.js';
import { eachRecord } from './framing.js';
import { checkCommits, Links } from './links.js';
import { annotation, isCoreType, publishedRecord, registryRecord } from './records.js';
import { isOurs, isOwnType, RegistryRules, type StreamFacts } from './registry.js';
import { check } from './shape.js';

export interface Checked {
  lines: number;
  header?: JsonObject;
  /** Only our own streams have them. */
  facts?: StreamFacts;
}

export function checkFile(file: InputFile, findings: Findings): Checked {
  return /\.annotations\.jsonl(?:\.gz)?$/.test(file.path)
    ? checkAnnotations(file, findings)
    : checkStream(file, findings);
}

function checkStream(file: InputFile, findings: Findings): Checked {
  const links = new Links(findings);
  let header: JsonObject | undefined;
  let ours: RegistryRules | undefined;

  const lines = eachRecord(file, findings, (record, line) => {
    const { type } = record;
    if (line === 1 && type === 'session') {
      header = record;
      if (isOurs(record)) ours = new RegistryRules(record, findings, links);
      for (const [index, name] of asList(record.extensions).entries()) {
        if (typeof name === 'string')
          findings.warning('unknown-extension', line, `/extensions/${index}`, 'the extension is unknown');
      }
    } else if (type === 'session') findings.breach('extra-header', line);
    else if (type === 'annotation') findings.breach('annotation-in-session', line);
    else if (typeof type === 'string' && !isCoreType(type) && !isOwnType(type, header))
      findings.breach('unknown-type', line);

    findings.faults(check(ours?.profile === 'registry' ? registryRecord : publishedRecord, record), line);
    checkContradictions(record, line, findings);
    links.claimId(record.id, line);
    links.take(record, line);
    ours?.take(record, line);
  });

  if (!header) findings.breach('missing-header', 1);
  links.end();
  return { lines, header, facts: ours?.end(lines) };
}

function checkAnnotations(file: InputFile, findings: Findings): Checked {
  const links = new Links(findings);
  const lines = eachRecord(file, findings, (record, line) => {
    findings.faults(check(annotation, record), line);
    if (typeof record.supersedes === 'string' && !links.hasId(record.supersedes)) findings.breach('supersedes', line);
    links.claimId(record.id, line);
    if (record.kind === 'vcs') checkCommits(asObject(record.data) ?? {}, line, '/data', findings);
  });
  return { lines };
}
