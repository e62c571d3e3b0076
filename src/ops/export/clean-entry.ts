// The text in a container's entry of the manifest.
import type { StoredContainer } from '../../archive/manifest.js';
import { asAbsolutePath } from '../../base/recorded-path.js';
import type { Redactor } from '../../redact/redactor.js';

export function cleanEntry(redactor: Redactor | undefined, entry: StoredContainer): StoredContainer {
  if (!redactor) return entry;
  const cleanJson = (json: string): string => redactor.clean(Buffer.from(json))?.bytes.toString() ?? json;
  const { workDirKey, cwd, indexRows, exportManifest } = entry;
  // Only the middle of the key comes from a name that a person chose.
  const [, before = '', name = workDirKey, after = ''] = /^(wd_)(.*)(_[0-9a-f]{12})$/.exec(workDirKey ?? '') ?? [];
  return {
    ...entry,
    workDirKey: name === undefined ? undefined : before + redactor.value(name) + after,
    cwd: asAbsolutePath(redactor.value({ cwd }).cwd),
    indexRows: indexRows.map(cleanJson),
    exportManifest: exportManifest === undefined ? undefined : cleanJson(exportManifest),
  };
}
