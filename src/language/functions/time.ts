import { numberValue, stringValue, unknownValue } from "../../values/construct.ts";
import { NUMBER, STRING } from "../../values/type.ts";
import { parseNanoseconds } from "../duration.ts";
import { FunctionError } from "../function.ts";
import { type Family, fromTexts, textFunction } from "./signature.ts";
import {
  formatOffset,
  formatTimestamp,
  LENIENT,
  padded,
  parseTimestamp,
  STRICT,
  type Timestamp,
  wallClock,
} from "./timestamps.ts";

const MONTHS = "January February March April May June July August September October November December";
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday";

export const TIME_FUNCTIONS: Family = {
  timestamp: { ...textFunction([], () => `${new Date().toISOString().slice(0, -5)}Z`), impure: true },
  plantimestamp: {
    parameters: [],
    returns: STRING,
    call: (_args, _type, { planTimestamp }) => (planTimestamp ? stringValue(planTimestamp) : unknownValue(STRING)),
  },
  timeadd: {
    ...textFunction(["timestamp", "duration"], (start, duration) => {
      const { nanoseconds, offsetMinutes } = timestampOf(start, STRICT, 0);
      const span = parseNanoseconds(duration);
      if (span === undefined) {
        throw new FunctionError('must be a duration such as "1h30m", in the units ns, us, ms, s, m and h', 1);
      }
      return formatTimestamp({ nanoseconds: nanoseconds + span, offsetMinutes });
    }),
    neverNull: false,
  },
  timecmp: fromTexts(["timestamp_a", "timestamp_b"], NUMBER, (first, second) => {
    const difference = timestampOf(first, LENIENT, 0).nanoseconds - timestampOf(second, LENIENT, 1).nanoseconds;
    return numberValue(Math.sign(Number(difference)));
  }),
  formatdate: textFunction(["format", "time"], (format, time) => formatDate(format, timestampOf(time, STRICT, 1))),
};

function timestampOf(text: string, syntax: RegExp, argument: number): Timestamp {
  const timestamp = parseTimestamp(text, syntax);
  if (!timestamp) throw new FunctionError('must be an RFC 3339 timestamp such as "2030-01-31T09:00:00Z"', argument);
  return timestamp;
}

function formatDate(format: string, timestamp: Timestamp): string {
  const spellings = dateSpellings(timestamp);
  return format.replace(/''|'(?:''|[^'])*'?|([a-zA-Z])\1*/g, (token, letter: string | undefined) => {
    if (letter) {
      const spelling = spellings[letter]?.[token.length - 1];
      if (!spelling) throw new FunctionError(`${token} is not a date verb; put literal text in single quotes`, 0);
      return spelling;
    }
    if (token.length === 1 || !token.endsWith("'")) throw new FunctionError("has an unclosed single quote", 0);
    return token === "''" ? "'" : token.slice(1, -1).replaceAll("''", "'");
  });
}

/** For each letter, what one, two, three or more of it stand for; empty where that is not a verb. */
function dateSpellings(timestamp: Timestamp): Readonly<Record<string, readonly string[]>> {
  const clock = wallClock(timestamp);
  const numeric = (number: number): string[] => [String(number), padded(number, 2)];
  const named = (names: string, index: number): string[] => {
    const name = names.split(" ")[index] ?? "";
    return [name.slice(0, 3), name];
  };
  const hour = clock.getUTCHours();
  const isUtc = timestamp.offsetMinutes === 0;
  const [bare, separated] = [formatOffset(timestamp, ""), formatOffset(timestamp, ":")];
  return {
    Y: ["", padded(clock.getUTCFullYear() % 100, 2), "", padded(clock.getUTCFullYear(), 4)],
    M: [...numeric(clock.getUTCMonth() + 1), ...named(MONTHS, clock.getUTCMonth())],
    D: numeric(clock.getUTCDate()),
    E: ["", "", ...named(WEEKDAYS, clock.getUTCDay())],
    h: numeric(hour),
    H: numeric(hour % 12 || 12),
    A: ["", hour < 12 ? "AM" : "PM"],
    a: ["", hour < 12 ? "am" : "pm"],
    m: numeric(clock.getUTCMinutes()),
    s: numeric(clock.getUTCSeconds()),
    Z: [isUtc ? "Z" : separated, "", isUtc ? "UTC" : bare, bare, separated],
  };
}
