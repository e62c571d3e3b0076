import type { Command } from 'commander';
import { terminal, writeTables } from '../library/for-cli.js';
import { asView, optionsOf, type ViewFlags } from './options.js';
import { finish } from './output.js';

export function tablesCommand(program: Command): void {
  const command = program
    .command('tables')
    .summary('write Parquet tables for DuckDB or Spark')
    .description("Write Parquet tables as <table>/installation=<name>/. Several machines' folders merge by copying.")
    .requiredOption('-o, --output <dir>', 'where the tables go')
    .option('--installation <name>', "this machine's name, unless an archive has its own (default: default)");
  asView(command).action(async (flags: ViewFlags & { output: string; installation?: string }) => {
    await finish(await writeTables(optionsOf(flags)), flags, terminal.tablesText);
  });
}
