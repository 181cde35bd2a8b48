/** Breaks lines at spaces. An indented line is code or a list, and stays as it is. */
export function wrap(text: string, width: number | undefined): string {
  if (width === undefined) return text;
  return text
    .split("\n")
    .map((line) => (line.length <= width || line.startsWith(" ") ? line : wrapLine(line, width)))
    .join("\n");
}

function wrapLine(line: string, width: number): string {
  const lines: string[] = [];
  for (const word of line.split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines.join("\n");
}

/** Text from a file, a provider or a host, made unable to drive the terminal. Its length stays the same. */
export function printable(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it replaces
  return text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, "\ufffd");
}

/** "1 run", "2 runs" */
export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${count} ${count === 1 ? singular : plural}`;
}

/** "a, b, c and 7 more" */
export function listSome(names: readonly string[], limit: number): string {
  if (names.length <= limit + 1) return names.join(", ");
  return `${names.slice(0, limit).join(", ")} and ${names.length - limit} more`;
}

/** Whole seconds, as Go prints them: "0s", "1m5s", "2h0m3s". */
export function formatSeconds(milliseconds: number): string {
  const total = Math.round(milliseconds / 1000);
  const [hours, minutes, seconds] = [Math.floor(total / 3600), Math.floor(total / 60) % 60, total % 60];
  if (hours > 0) return `${hours}h${minutes}m${seconds}s`;
  return minutes > 0 ? `${minutes}m${seconds}s` : `${seconds}s`;
}

/** Quoted for a POSIX shell, if it needs to be. */
export function shellWord(text: string): string {
  return /^[\w./=:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** Text for XML or HTML, in an element or a quoted attribute. */
export function escapeMarkup(text: string): string {
  return printable(text)
    .replace(/[\ufffe\uffff]/g, "\ufffd")
    .replace(/[&<>"']/g, (found) => `&#${found.charCodeAt(0)};`);
}

/** Four or more neighbouring indexes become one item, such as "aws_instance.web[2..9]". */
export function withRanges(addresses: readonly string[]): string[] {
  const items: string[] = [];
  for (let first = 0; first < addresses.length; ) {
    const [, block, index] = /^(.*)\[(\d+)\]$/.exec(addresses[first] ?? "") ?? [];
    let size = 1;
    while (addresses[first + size] === `${block}[${Number(index) + size}]`) size++;
    items.push(
      ...(size > 3 ? [`${block}[${index}..${Number(index) + size - 1}]`] : addresses.slice(first, first + size)),
    );
    first += size;
  }
  return items;
}
