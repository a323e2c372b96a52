const MiB = 1024 * 1024;

export const LIMITS = {
  /** Bytes in one file, or on standard input. */
  fileBytes: 256 * MiB,
  /** Characters in one document or one item of a List. The API server takes 3 MiB of JSON. */
  documentLength: 32 * MiB,
  /** Lists and maps inside each other. */
  depth: 500,
  /** Characters that aliases add to one document, with each value counted as a few more. */
  aliasLength: 8 * MiB,
};

export const mebibytes = (bytes: number) => `${bytes / MiB} MiB`;

/** Why a document cannot be read, at an offset into its text. */
export class ReadError extends Error {
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}

export const tooDeep = (offset: number) => new ReadError(`nested more than ${LIMITS.depth} levels deep`, offset);
