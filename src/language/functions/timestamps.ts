export interface Timestamp {
  /** Since 1970, in UTC. */
  readonly nanoseconds: bigint;
  readonly offsetMinutes: number;
}

const BILLION = 1_000_000_000n;

/** RFC 3339, to the letter. */
export const STRICT = /^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(?:Z|([-+])([01]\d|2[0-3]):([0-5]\d))$/;

/** What Go's `time.Parse` takes for RFC 3339. */
export const LENIENT =
  /^(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(?:Z|([-+])([01]\d|2[0-4]):([0-5]\d|60))$/;

/** `syntax` captures the year, month, day, hour, minute, second, fraction, and the offset's sign, hours and minutes. */
export function parseTimestamp(text: string, syntax: RegExp): Timestamp | undefined {
  const match = syntax.exec(text);
  if (!match) return undefined;
  const field = (group: number): number => Number(match[group] ?? 0);
  const date = new Date(0);
  date.setUTCFullYear(field(1), field(2) - 1, field(3));
  if (date.getUTCMonth() !== field(2) - 1 || field(4) > 23 || field(5) > 59 || field(6) > 59) return undefined;
  const offsetMinutes = (match[8] === "-" ? -1 : 1) * (field(9) * 60 + field(10));
  const seconds = date.setUTCHours(field(4), field(5) - offsetMinutes, field(6)) / 1000;
  return {
    nanoseconds: BigInt(seconds) * BILLION + BigInt((match[7] ?? "").slice(0, 9).padEnd(9, "0")),
    offsetMinutes,
  };
}

/** A date whose UTC fields read as the clock in the timestamp's own zone. */
export function wallClock({ nanoseconds, offsetMinutes }: Timestamp): Date {
  const seconds = nanoseconds / BILLION - (nanoseconds % BILLION < 0n ? 1n : 0n);
  return new Date((Number(seconds) + offsetMinutes * 60) * 1000);
}

/** RFC 3339, in whole seconds. */
export function formatTimestamp(timestamp: Timestamp): string {
  const clock = wallClock(timestamp);
  const year = clock.getUTCFullYear();
  const zone = timestamp.offsetMinutes === 0 ? "Z" : formatOffset(timestamp, ":");
  return `${year < 0 ? "-" : ""}${padded(Math.abs(year), 4)}${clock.toISOString().slice(-20, -5)}${zone}`;
}

export function formatOffset({ offsetMinutes }: Timestamp, separator: string): string {
  const size = Math.abs(offsetMinutes);
  return `${offsetMinutes < 0 ? "-" : "+"}${padded(Math.floor(size / 60), 2)}${separator}${padded(size % 60, 2)}`;
}

export function padded(number: number, width: number): string {
  return String(number).padStart(width, "0");
}
