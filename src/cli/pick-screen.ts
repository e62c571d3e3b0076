// The keys of `pick`, on a screen of its own that is given back however the process ends.
import { constants } from 'node:os';
import { createPrompt, ExitPromptError, useEffect, useKeypress, useMemo, useState } from '@inquirer/core';
import type { loadChooser, SessionList } from '../library/for-cli.js';

type Session = SessionList['sessions'][number];
export type Action = 'read' | 'resume' | 'print';

export interface Choice {
  action: Action;
  session: Session;
}

export interface Choosing {
  chooser: Awaited<ReturnType<Awaited<ReturnType<typeof loadChooser>>['Chooser']['of']>>;
  output: NodeJS.WriteStream;
  typed: string;
  onEnter: 'read' | 'print';
  /** It stands before the keys. */
  warning?: string;
  readBrief(session: Session, signal: AbortSignal): Promise<string>;
}

const [OWN_SCREEN, MAIN_SCREEN, CLEAR] = ['\x1b[?1049h', '\x1b[?1049l\x1b[?25h', '\x1b[H\x1b[2J'];
/** A key that is held down starts no reading. */
const REST_MS = 80;
const CONTROL_KEYS: Partial<Record<string, Action>> = { r: 'resume', o: 'print' };

function useBrief(session: Session | undefined, choosing: Choosing): string | undefined {
  const briefs = useMemo(() => new Map<Session | undefined, string>(), []);
  const [, setArrived] = useState(0);
  useEffect(() => {
    if (!session || briefs.has(session)) return undefined;
    const stop = new AbortController();
    const keep = (brief: string): void => {
      if (!stop.signal.aborted) setArrived(briefs.set(session, brief).size);
    };
    const read = (): void =>
      void Promise.all([choosing.readBrief(session, stop.signal).catch(String), choosing.chooser.expectAnyText()]).then(
        ([brief]) => keep(brief),
      );
    const timer = setTimeout(read, REST_MS);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [session]);
  return briefs.get(session);
}

function useSize(output: NodeJS.WriteStream): { columns: number; rows: number } {
  const sizeNow = (): { columns: number; rows: number } => ({ columns: output.columns || 80, rows: output.rows || 24 });
  const [size, setSize] = useState(sizeNow());
  useEffect(() => {
    const redraw = (): void => {
      // The terminal has moved the old lines about, so they cannot be erased by their count.
      output.write(CLEAR);
      setSize(sizeNow());
    };
    output.on('resize', redraw);
    return () => void output.off('resize', redraw);
  }, []);
  return size;
}

const prompt = createPrompt<Choice | undefined, Choosing>((choosing, done) => {
  const { chooser, output, onEnter, warning } = choosing;
  const [typed, setTyped] = useState(choosing.typed);
  const [focus, setFocus] = useState(0);
  const matches = useMemo(() => chooser.matching(typed), [typed]);
  const [session, size] = [matches[focus], useSize(output)];
  const brief = useBrief(session, choosing);

  useEffect((line) => {
    line.write(choosing.typed);
    // Ctrl-Z would leave the shell on our screen.
    line.on('SIGTSTP', () => undefined);
  }, []);

  useKeypress(({ name, ctrl }, line) => {
    const page = chooser.pageSize(size);
    const steps: Partial<Record<string, number>> = ctrl
      ? { p: -1, n: 1 }
      : { up: -1, down: 1, pageup: -page, pagedown: page };
    const action = name === 'return' || name === 'enter' ? onEnter : ctrl ? CONTROL_KEYS[name] : undefined;
    if (name === 'escape') done(undefined);
    else if (action && session) done({ action, session });
    else if (steps[name] !== undefined) setFocus(Math.max(0, Math.min(matches.length - 1, focus + steps[name])));
    // Enter has emptied the line, and a tab has no width that could be known.
    else if (action || name === 'tab') {
      line.clearLine(0);
      line.write(typed);
    } else if (line.line !== typed) {
      setTyped(line.line);
      setFocus(0);
    }
  });

  const keys = [
    warning,
    `Enter ${onEnter === 'read' ? 'read' : 'choose'}`,
    'Ctrl-R resume',
    'Ctrl-O print ID',
    'Esc quit',
  ];
  return [
    ...chooser.lines({ matches, focus, brief, keys: keys.filter(Boolean).join('  '), ...size }),
    `Filter: ${typed}`,
  ].join('\n');
});

/** Gives nothing after Escape, and `interrupted` after Ctrl-C. */
export async function choose(choosing: Choosing): Promise<Choice | 'interrupted' | undefined> {
  const { output } = choosing;
  const giveBack = (): void => void output.write(MAIN_SCREEN);
  const signals = ['SIGTERM', 'SIGHUP', 'SIGINT', 'SIGQUIT'] as const;
  const end = (signal: (typeof signals)[number]): never => process.exit(128 + constants.signals[signal]);
  for (const signal of signals) process.on(signal, end);
  process.on('exit', giveBack);
  output.write(OWN_SCREEN + CLEAR);
  try {
    return await prompt(choosing, { output, clearPromptOnDone: true });
  } catch (error) {
    if (error instanceof ExitPromptError) return 'interrupted';
    throw error;
  } finally {
    for (const signal of signals) process.off(signal, end);
    process.off('exit', giveBack);
    giveBack();
  }
}
