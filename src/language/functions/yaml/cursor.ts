import { FunctionError } from "../../function.ts";

export function yamlError(line: number, problem: string): FunctionError {
  return new FunctionError(`line ${line} of the YAML ${problem}`);
}

/** A position in a text whose line breaks are all "\n". */
export class Cursor {
  readonly text: string;
  offset = 0;
  line = 1;
  private lineStart = 0;

  constructor(text: string) {
    this.text = text;
  }

  get column(): number {
    return this.offset - this.lineStart;
  }

  /** Empty at the end of the text. */
  peek(ahead = 0): string {
    return this.text.charAt(this.offset + ahead);
  }

  /** White space, a line break or the end of the text. */
  isBlank(ahead = 0): boolean {
    return " \t\n".includes(this.peek(ahead));
  }

  /** Passes over what a sticky pattern matches, which must be within one line. */
  take(pattern: RegExp): string {
    pattern.lastIndex = this.offset;
    const found = pattern.exec(this.text)?.[0] ?? "";
    this.offset += found.length;
    return found;
  }

  takeBreak(): boolean {
    if (this.peek() !== "\n") return false;
    this.lineStart = ++this.offset;
    this.line++;
    return true;
  }

  atDocumentMarker(): boolean {
    const isMarker = this.text.startsWith("---", this.offset) || this.text.startsWith("...", this.offset);
    return this.column === 0 && isMarker && this.isBlank(3);
  }

  error(problem: string): FunctionError {
    return yamlError(this.line, problem);
  }
}
