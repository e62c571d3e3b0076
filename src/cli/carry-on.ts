import type { Command } from 'commander';
import { resumeCommand } from './resume.js';

export const CARRY_ON_COMMANDS: ((program: Command) => void)[] = [resumeCommand];
