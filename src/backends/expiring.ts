/** Enough for a request to be made with what is handed out. */
const MARGIN_MS = 120_000;

/** Credentials that are fetched once, by the first caller, and again when they are about to expire or have failed. */
export function renewed<T>(fetch: () => Promise<T>, expiryMs: (value: T) => number | undefined): () => Promise<T> {
  let current: Promise<T> | undefined;
  let renewAt = Number.POSITIVE_INFINITY;
  return () => {
    if (current && Date.now() < renewAt) return current;
    renewAt = Number.POSITIVE_INFINITY;
    current = fetch().then(
      (value) => {
        const expiry = expiryMs(value) ?? Number.POSITIVE_INFINITY;
        // Short-lived ones are kept for half their life, since fetching may ask the user for a code.
        renewAt = Math.max(expiry - MARGIN_MS, (Date.now() + expiry) / 2);
        return value;
      },
      (cause) => {
        current = undefined;
        throw cause;
      },
    );
    return current;
  };
}
