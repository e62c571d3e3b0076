// The shapes of what the operations report, for `render/`, which must not know the operations themselves.
export type { DoctorReport, Findings, Problem } from '../ops/doctor/doctor.js';
export type { Progress } from '../ops/export/export.js';
export type { ExportReport } from '../ops/export/report.js';
export type { ForgetReport } from '../ops/forget.js';
export type { RestoredSession } from '../ops/restore/account.js';
export type { RestoreReport } from '../ops/restore/restore.js';
export type { ValidationReport } from '../ops/validate/validate.js';
export type { FileValidation } from '../ops/validate/validate-file.js';
export type { VerifyReport } from '../ops/verify/verify.js';
