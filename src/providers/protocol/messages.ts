// The parts that calls share. Protocols 5 and 6 number these alike.
import { bytes, entries, flag, integer, message, nested, optional, repeated, text } from "./codec.ts";

export type ProtocolVersion = 5 | 6;

export const Empty = message({});

export const DynamicValue = message({ msgpack: bytes(1), json: bytes(2) });

export const AttributePath = message({
  steps: repeated(
    nested(1, message({ attribute: optional(text(1)), key: optional(text(2)), index: optional(integer(3)) })),
  ),
});

export const ERROR = 1;
export const WARNING = 2;

export const Problem = message({
  severity: integer(1),
  summary: text(2),
  detail: text(3),
  path: optional(nested(4, AttributePath)),
});

export const RawState = message({ json: bytes(1), flat: entries(2, text) });

export const Identity = message({ data: nested(1, DynamicValue) });

export const Timestamp = message({ seconds: integer(1), nanos: integer(2) });

export const ClientCapabilities = message({
  deferral: flag(1),
  writeOnly: flag(2),
  plannedPrivate: flag(3),
  computedBlocks: flag(4),
});

export const ServerCapabilities = message({
  planDestroy: flag(1),
  schemaOptional: flag(2),
  moveState: flag(3),
  generateConfig: flag(4),
});

/** What a plugin printed. */
export const StdioChunk = message({ channel: integer(1), data: bytes(2) });
