// biome-ignore-all lint/suspicious/noControlCharactersInRegex: finding them is this file's job

const SEQUENCES = [
  /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?/,
  // A window title, a clipboard write and the like. One that is never closed ends with its line.
  /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*/,
  /\x1b[ -/]*[0-~]?/,
  /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/,
];
const CONTROLS = new RegExp(SEQUENCES.map((pattern) => pattern.source).join("|"), "g");

/** Drops whatever a terminal would obey instead of show. Tabs, line feeds and carriage returns stay. */
export function stripControls(text: string): string {
  return text.replace(CONTROLS, "");
}
