// Real Kimi Code against a scripted model. To cover another release, add its folder.
import { capturesIn, fixture, ROOT } from './support/files.js';
import { describeCapture } from './support/truth.js';

for (const name of capturesIn(fixture('captures'))) describeCapture(fixture('captures'), name);
describeCapture(ROOT, 'examples/home');
