// Expands `~` in every argument and flag whose help calls it a path, so that no command can forget to.
import type { Command } from 'commander';
import { withHomeFolder } from '../library/for-cli.js';

const PATH_NAME = /^(?:path|dir|file|home|source|archive)$/;

const expanded = (value: unknown): unknown =>
  Array.isArray(value) ? value.map(expanded) : typeof value === 'string' ? withHomeFolder(value) : value;

export function expandPaths(command: Command): void {
  for (const [index, argument] of command.registeredArguments.entries())
    if (PATH_NAME.test(argument.name())) command.processedArgs[index] = expanded(command.processedArgs[index]);
  for (const option of command.options) {
    const value: unknown = command.getOptionValue(option.attributeName());
    if (value !== undefined && PATH_NAME.test(/<(\w+)>$/.exec(option.flags)?.[1] ?? ''))
      command.setOptionValue(option.attributeName(), expanded(value));
  }
}
