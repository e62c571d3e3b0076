// Copies a capture for use in this repository, with Kimi's own prompts and tool descriptions replaced by stand-ins.
// Usage: scrub.mjs <capture> <target>
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const [source, target] = process.argv.slice(2);
if (!target) throw new Error('usage: scrub.mjs <capture> <target>');

const LEFT_OUT = /(?:^|\/)(?:logs|\.index-[^/]*)\/|\.zip$/;

function standIn(key, value) {
  if (key === 'systemPrompt') return 'Stand-in for the system prompt.';
  if (key === 'agentProfileCatalog') return undefined;
  if (value?.name && value.description && value.parameters) {
    return { ...value, description: `Stand-in for the description of ${value.name}.`, parameters: { type: 'object' } };
  }
  if (value?.origin?.kind === 'injection' && value.content) {
    return { ...value, content: [{ type: 'text', text: `Stand-in for the reminder ${value.origin.variant}.` }] };
  }
  if (value?.contextSummary) return { ...value, contextSummary: `Stand-in for the preamble.\n${value.summary}` };
  return value;
}

const scrubbed = (text) => text.replace(/[^\n]+/g, (line) => JSON.stringify(JSON.parse(line), standIn));

rmSync(target, { recursive: true, force: true });
for (const path of readdirSync(source, { recursive: true })) {
  if (LEFT_OUT.test(path) || !statSync(join(source, path)).isFile()) continue;
  let bytes = readFileSync(join(source, path));
  if (basename(path) === 'wire.jsonl') bytes = scrubbed(bytes.toString());
  else if (basename(path) === 'state.json' && bytes.includes('agentProfileCatalog'))
    bytes = JSON.stringify(JSON.parse(bytes), standIn);
  mkdirSync(dirname(join(target, path)), { recursive: true });
  writeFileSync(join(target, path), bytes);
}
