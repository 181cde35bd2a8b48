// Addresses as Terraform reads them: leading zeros are decimal, and an IPv4-mapped address prints as IPv4.
// IP libraries read "010" as octal or refuse it.

export interface IpAddress {
  readonly value: bigint;
  readonly bits: 32 | 128;
}

/** `value` is the network's first address. */
export interface Network extends IpAddress {
  readonly length: number;
}

const MAPPED = 0xffffn;

export function parseAddress(text: string): IpAddress | undefined {
  const bits = text.includes(":") ? 128 : 32;
  const value = bits === 128 ? parseV6(text) : parseV4(text);
  return value === undefined ? undefined : { value, bits };
}

export function parseNetwork(text: string): Network | undefined {
  const [, host = "", digits] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  const address = parseAddress(host);
  const length = Number(digits);
  return address && length <= address.bits ? networkOf(address, length) : undefined;
}

export function networkOf({ value, bits }: IpAddress, length: number): Network {
  const hostBits = BigInt(bits - length);
  return { value: (value >> hostBits) << hostBits, bits, length };
}

export function sizeOf({ bits, length }: Network): bigint {
  return 1n << BigInt(bits - length);
}

/** The IPv4 form of an IPv4-mapped address; any other address as it is. */
export function unmapped(address: IpAddress): IpAddress {
  return address.value >> 32n === MAPPED ? { value: BigInt.asUintN(32, address.value), bits: 32 } : address;
}

export function formatAddress(address: IpAddress): string {
  const { value, bits } = unmapped(address);
  if (bits === 32) return fields(value, 4, 8).join(".");
  const text = fields(value, 8, 16)
    .map((field) => field.toString(16))
    .join(":");
  const runs = [...text.matchAll(/(?:^|:)0(?::0)+(?::|$)/g)];
  const zeros = ([run]: RegExpMatchArray): number => run.replaceAll(":", "").length;
  const [longest] = runs.sort((left, right) => zeros(right) - zeros(left));
  return longest ? `${text.slice(0, longest.index)}::${text.slice(longest.index + longest[0].length)}` : text;
}

export function formatNetwork(network: Network): string {
  return `${formatAddress(network)}/${network.length - (network.bits - unmapped(network).bits)}`;
}

function fields(value: bigint, count: number, width: number): number[] {
  return Array.from({ length: count }, (_, index) =>
    Number(BigInt.asUintN(width, value >> BigInt((count - 1 - index) * width))),
  );
}

function parseV4(text: string): bigint | undefined {
  if (!/^\d+(?:\.\d+){3}$/.test(text)) return undefined;
  const octets = text.split(".").map(BigInt);
  return octets.every((octet) => octet < 256n) ? octets.reduce((value, octet) => (value << 8n) | octet) : undefined;
}

function parseV6(text: string): bigint | undefined {
  const tailStart = text.lastIndexOf(":") + 1;
  const tail = parseV4(text.slice(tailStart));
  const halves = (tail === undefined ? text : `${text.slice(0, tailStart)}0:0`).split("::");
  const [head = [], rest = []] = halves.map((half) => (half === "" ? [] : half.split(":")));
  const missing = 8 - head.length - rest.length;
  if (halves.length > 2 || (halves.length === 2 ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...head, ...new Array<string>(missing).fill("0"), ...rest];
  if (!groups.every((group) => /^0*[\da-f]{1,4}$/i.test(group))) return undefined;
  return groups.reduce((value, group) => (value << 16n) | BigInt(`0x${group}`), 0n) | (tail ?? 0n);
}
