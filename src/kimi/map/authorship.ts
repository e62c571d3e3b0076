// Who wrote a message. The role does not say: most user-role messages are Kimi's own.
import type { Authorship } from '../../asr/model.js';
import { asName, type JsonObject } from '../../base/json.js';

export const INJECTED: Authorship = { author: 'harness', origin: 'injected' };
export const FROM_HOOK: Authorship = { author: 'hook', origin: 'injected' };
const COMMAND: Authorship = { author: 'harness', origin: 'command' };

export function authorship(origin: JsonObject | undefined): Authorship {
  switch (origin?.kind) {
    case 'user':
      return { author: 'human', origin: origin.inTurn === true ? 'queued' : 'prompt' };
    case 'shell_command':
      return { author: origin.phase === 'input' ? 'human' : 'tool', origin: 'command' };
    // The person typed a name; the text is a template's.
    case 'skill_activation':
      return origin.trigger === 'user-slash' ? COMMAND : INJECTED;
    case 'plugin_command':
      return COMMAND;
    case 'system_trigger':
      if (origin.name === 'subagent') return { author: 'agent', origin: 'prompt' };
      return origin.name === 'stop_hook' ? FROM_HOOK : INJECTED;
    case 'injection':
    case 'retry':
      return INJECTED;
    case 'hook_result':
      return FROM_HOOK;
    case 'task':
    case 'background_task':
      return { author: 'harness', origin: 'notice' };
    case 'cron_job':
    case 'cron_missed':
      return { author: 'harness', origin: 'scheduled' };
    case 'compaction_summary':
      return { author: 'harness', origin: 'compaction' };
    default:
      return {};
  }
}

/** A short name for an origin other than the person, such as `injection:plan_mode`. */
export function sourceOf(origin: JsonObject | undefined): string | undefined {
  const kind = asName(origin?.kind);
  if (!origin || kind === undefined || kind === 'user') return undefined;
  const detail = asName(
    origin.variant ?? origin.name ?? origin.skillName ?? origin.commandName ?? origin.event ?? origin.phase,
  );
  return detail === undefined ? kind : `${kind}:${detail}`;
}

/** The inputs that Kimi counts when it undoes. */
export const isUndoable = (origin: JsonObject | undefined): boolean =>
  origin === undefined || (origin.inTurn !== true && (origin.kind === 'user' || origin.trigger === 'user-slash'));
