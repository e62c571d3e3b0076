// Kimi files a session under `wd_<the project's name>_<digest>`. Only the middle is a name that a person chose.
import type { Redactor } from '../../redact/redactor.js';

export const redactFolderKeys = (text: string, redactor: Redactor): string =>
  text.replace(/(?<=\bwd_)[^/\\]*(?=_[0-9a-f]{12}\b)/g, (name) => redactor.value(name));
