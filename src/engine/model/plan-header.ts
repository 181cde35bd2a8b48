/** The first line of a saved plan. It stands apart so that telling a plan from other files loads nothing else. */
export const PLAN_HEADER = /^stemform plan, format (\d{1,6})\n/;

export function startOf(bytes: Uint8Array): string {
  return String.fromCharCode(...bytes.subarray(0, 40));
}
