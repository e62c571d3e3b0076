// Only a long lane gets a checkpoint. With the limit at nothing, small journals can test them.
import { LIMITS } from '../../dist/base/limits.js';

LIMITS.checkpointBytes = 0;

// The package's entry is packed, and has limits of its own.
export { exportBundle } from '../../dist/ops/export/export.js';
export { listSessions } from '../../dist/query/list.js';
export { usageReport } from '../../dist/query/usage/usage.js';
