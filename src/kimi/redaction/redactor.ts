import type { Grammar } from '../../redact/grammar.js';
import { Redactor } from '../../redact/redactor.js';
import { salvage } from '../lines/journal.js';
import { fixedSpans } from './fixed-parts.js';
import * as vocabulary from './vocabulary.js';

const KIMI_GRAMMAR: Grammar = {
  ...vocabulary,
  fixedSpans,
  salvage,
  messageWith: (text) => ({ type: 'context.append_message', text }),
};

/** For Kimi's files, and for the streams made of them: the built-in rules, and the person's own. */
export const kimiRedactor = (patterns?: readonly string[]): Redactor => new Redactor(KIMI_GRAMMAR, patterns);
