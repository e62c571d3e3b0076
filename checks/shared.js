// The data that stays outside this repository: the full captures and histories, and ASR's schema and conformance cases.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { readJson, ROOT } from '../test/support/files.js';

const SHARED = resolve(process.env.KIMI_ASR_SHARED ?? join(ROOT, '../shared'));
if (!existsSync(SHARED)) throw new Error(`${SHARED} is missing; set KIMI_ASR_SHARED (see docs/development.md)`);

export const CAPTURES = resolve(process.env.KIMI_ASR_CAPTURES ?? join(SHARED, 'captures'));
export const HISTORIES = join(SHARED, 'histories');
export const CONFORMANCE = join(SHARED, 'asr-0.1/conformance');

const ajv = addFormats(new Ajv({ strict: false }));
ajv.addFormat('asr-base64', (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text));
export const passesSchema = ajv.compile(readJson(join(SHARED, 'asr-0.1/agent-session.schema.json')));
