// `tables` joins a query to a format, neither of which knows the other.
import { withPartitions, type TablesOptions } from '../query/tables/partitions.js';
import { writeParquet, type TablesReport } from '../render/parquet.js';

export const writeTables = (options: TablesOptions): Promise<TablesReport> =>
  withPartitions(options, (partitions, diagnostics) => writeParquet(options.output, partitions, diagnostics));
