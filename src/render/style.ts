export type Paint = (text: string) => string;

export type Style = Readonly<Record<"bold" | "dim" | "underline" | "red" | "green" | "yellow" | "cyan", Paint>>;

const same: Paint = (text) => text;

export const PLAIN: Style = {
  bold: same,
  dim: same,
  underline: same,
  red: same,
  green: same,
  yellow: same,
  cyan: same,
};
