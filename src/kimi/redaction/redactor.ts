import type { Grammar } from '../../redact/grammar.js';
import type { Known } from '../../redact/known.js';
import { Redactor } from '../../redact/redactor.js';
import { salvage } from '../lines/journal.js';
import { fixedSpans } from './fixed-parts.js';
import * as vocabulary from './vocabulary.js';

export const KIMI_GRAMMAR: Grammar = {
  ...vocabulary,
  fixedSpans,
  salvage,
  messageWith: (text) => ({ type: 'context.append_message', text }),
};

/** For Kimi's files, and for the streams made of them. */
export const kimiRedactor = (known: Known): Redactor => new Redactor(KIMI_GRAMMAR, known);
