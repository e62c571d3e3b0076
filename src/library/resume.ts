// Gives `resume` the brief, with which a long history begins.
import type { ResumeOptions, ResumeReport } from '../ops/resume/request.js';
import { resume } from '../ops/resume/resume.js';
import { renderBrief } from '../render/transcript/brief.js';

export const resumeSession = (options: ResumeOptions): Promise<ResumeReport> => resume(options, renderBrief);
