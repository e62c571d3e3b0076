// Homes that Kimi could open as they are: the project is a real folder, and every path leads where it should.
import { mkdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { scratch, sha256, slashed, write } from './files.js';
import { journal, metadata, native, T0, turn } from './journal.js';

/** Kimi's name for a project's folder in `sessions`. */
export const keyOf = (project) => `wd_${basename(project)}_${sha256(slashed(project)).slice(0, 12)}`;

export function newFolder(name) {
  const path = scratch(name);
  mkdirSync(path);
  return realpathSync(path);
}

export const binding = (project, agentId = 'main') =>
  native('runtime.set_binding', { workspaceId: keyOf(project), runtimeId: 'local', agentId });

export const TURNS = [turn(0, 'Q0', 'A0'), turn(1, 'Q1', 'A1'), turn(2, 'Q2', 'A2')].flat();

/** A session with a subagent, as the first or the second engine writes it. */
export function placedHome({ engine = 2, id = 'one', home = newFolder('home'), project = newFolder('shop') } = {}) {
  const dir = join(home, 'sessions', keyOf(project), id);
  const wire = (agent = 'main') => join(dir, 'agents', agent, 'wire.jsonl');
  const told = native('config.update', { systemPrompt: `Use \`ls\`. The folder is \`${project}\`.` });
  const head = (agent) =>
    engine === 1 ? [metadata({ protocol_version: '1.4' }), told] : [metadata(), binding(project, agent)];
  write(wire(), journal([...head('main'), ...TURNS]));
  write(wire('agent-0'), journal([...head('agent-0'), ...turn(0, 'Task', 'Report')]));
  const agents = {
    main: { homedir: dirname(wire()), type: 'main' },
    'agent-0': { homedir: dirname(wire('agent-0')), type: 'sub', parentAgentId: 'main' },
  };
  const own = engine === 1 ? { createdAt: new Date(T0) } : { id, version: 2, cwd: project, createdAt: T0 };
  const state = write(join(dir, 'state.json'), JSON.stringify({ ...own, title: 'Taxes', agents }));
  const index = write(join(home, 'session_index.jsonl'), journal({ sessionId: id, sessionDir: dir, workDir: project }));
  return { home, project, dir, wire, state, index, records: [...head('main'), ...TURNS] };
}
