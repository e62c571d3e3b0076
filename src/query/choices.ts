// Apart from the views themselves, so that naming a choice loads none of them.
export const GROUPINGS = [
  'day',
  'month',
  'project',
  'session',
  'agent',
  'model',
  'turn',
  'request',
  'agent-name',
] as const;
export type Grouping = (typeof GROUPINGS)[number];

export const HIT_KINDS = ['prompt', 'reply', 'thinking', 'tool-input', 'tool-output', 'summary', 'injected'] as const;
export type HitKind = (typeof HIT_KINDS)[number];
