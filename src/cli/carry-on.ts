import type { Command } from 'commander';

export const CARRY_ON_COMMANDS: ((program: Command) => void)[] = [];
