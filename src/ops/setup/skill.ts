// The skill that lets Kimi search its own earlier sessions.
import { join } from 'node:path';
import { commandFile } from '../../base/background.js';
import { readWhole, sha256 } from '../../base/input-file.js';
import { defaultHome } from '../../kimi/home/home-files.js';

const SKILL = 'skills/kimi-history/SKILL.md';
const STAMP = /\n<!-- Installed by kimi-asr setup, which leaves this file alone once it is edited: ([0-9a-f]+) -->\n$/;

export const skillFile = (): string => join(defaultHome(), SKILL);

const digestOf = (text: string): string => sha256(text).slice(0, 12);

export function skillText(): string {
  const text = readWhole(join(commandFile(), '../../../plugin', SKILL)).toString();
  return `${text}\n<!-- Installed by kimi-asr setup, which leaves this file alone once it is edited: ${digestOf(text)} -->\n`;
}

/** Whether some release installed it, and nobody has changed it since. */
export const isOurSkill = (text: string): boolean => STAMP.exec(text)?.[1] === digestOf(text.replace(STAMP, ''));
