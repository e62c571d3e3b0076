// Real Kimi Code against a scripted model. To cover another release, add its folder.
import { describeCapture, capturesIn } from './support/truth.js';
import { fixture, ROOT } from './support/files.js';

for (const name of capturesIn(fixture('captures'))) describeCapture(fixture('captures'), name);
describeCapture(ROOT, 'examples/home');
