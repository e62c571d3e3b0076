export { resumeText } from './resume.js';
