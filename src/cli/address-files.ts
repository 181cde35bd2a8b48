import { readFileSync } from "node:fs";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";
import { parseTarget } from "../syntax/addresses.ts";
import { decodeText } from "../syntax/encoding.ts";

/** The addresses given one by one, then those in the files of `-target-file` or `-exclude-file`. */
export function withAddressFiles(given: readonly string[] = [], paths: readonly string[] = []): string[] {
  return [...given, ...paths.flatMap(addressesIn)];
}

function addressesIn(path: string): string[] {
  const addresses = textOf(path)
    .split("\n")
    .flatMap((text, index) => {
      const line = text.trim();
      if (line === "" || line.startsWith("#")) return [];
      if (parseTarget(line)) return line;
      return fail(
        `Invalid target "${line}"`,
        `Line ${index + 1} of ${path} is not an address such as aws_instance.web.`,
      );
    });
  // An empty list would stand for everything.
  return addresses.length > 0
    ? addresses
    : fail("No addresses", `${path} names nothing. Add an address, or leave the option out.`);
}

function textOf(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (cause) {
    return fail(`Failed to read "${path}"`, messageOf(cause));
  }
}
