// In a module of their own, because the bundler then writes their values into the reader's loops.

export const Newline = 10;
export const Space = 32;
export const Quote = 34;
export const Hash = 35;
export const Apostrophe = 39;
export const Comma = 44;
export const Dash = 45;
export const Dot = 46;
export const Colon = 58;
export const OpenList = 91;
export const CloseList = 93;
export const OpenMap = 123;
export const Bar = 124;
export const CloseMap = 125;

// What a character means to a plain scalar.
export const Ordinary = 0;
/** May be inside one, but not start it. */
export const Indicator = 1;
/** Means more inside a flow collection. */
export const Flow = 2;
/** May end it, or needs js-yaml. */
export const Stop = 3;
