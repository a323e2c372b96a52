/** The body of the API server's refusals, and of a watch's ERROR events. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { causes?: { reason?: string; field?: string; message?: string }[] };
}

/** The API server answered, and the answer was not a success. The message is the server's own. */
export class ApiError extends Error {
  override name = "ApiError";
  readonly code: number;
  readonly reason: string;
  readonly causes: NonNullable<NonNullable<Status["details"]>["causes"]>;

  constructor(status: Status) {
    super(status.message ?? `the API server answered with status ${status.code}`);
    this.code = status.code ?? 500;
    this.reason = status.reason ?? "";
    this.causes = status.details?.causes ?? [];
  }
}

export const hasCode = (error: unknown, ...codes: number[]): error is ApiError =>
  error instanceof ApiError && codes.includes(error.code);

/** For `.catch()`: turns the given statuses into `undefined`. */
export const tolerate =
  (...codes: number[]) =>
  (error: unknown): undefined => {
    if (!hasCode(error, ...codes)) throw error;
  };
