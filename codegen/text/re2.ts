import * as library from "re2js";

/** A function, so that a bundle can put off compiling the library until a pattern needs it. */
export const re2js = (): typeof library => library;
