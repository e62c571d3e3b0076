import type { Progress } from '../../ops/export/export.js';

const WIDTH = 24;
const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0);

export function progressLine({ bytesDone, bytesTotal }: Progress): string {
  const share = bytesDone / (bytesTotal || 1);
  const bar = '█'.repeat(Math.round(share * WIDTH)).padEnd(WIDTH, '░');
  return `${bar} ${Math.floor(share * 100)}%  ${megabytes(bytesDone)} of ${megabytes(bytesTotal)} MB`;
}
