/** Intl.Segmenter takes time in proportion to its whole input for every segment, so it gets short pieces. */
const WINDOW = 256;

let segmenter: Intl.Segmenter | undefined;

/** What a reader would call the characters of a text: its grapheme clusters, as Unicode 15.0 defines them. */
export function graphemes(text: string): string[] {
  if (isSimple(text)) return text.split("");
  segmenter ??= new Intl.Segmenter("en");
  const clusters: string[] = [];
  for (let start = 0, size = WINDOW; start < text.length; ) {
    let end = start + size;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    const found = Array.from(segmenter.segment(text.slice(start, end)), ({ segment }) => segment);
    if (end < text.length) found.pop();
    size = found.length === 0 ? size * 2 : WINDOW;
    for (const cluster of found) {
      start += cluster.length;
      clusters.push(...splitConjunct(cluster));
    }
  }
  return clusters;
}

export function countGraphemes(text: string): number {
  return isSimple(text) ? text.length : graphemes(text).length;
}

function isSimple(text: string): boolean {
  return !/[\u0300-\uffff]|\r\n/.test(text);
}

/** Unicode 15.1 began to join the consonants of Indic scripts across a virama. Terraform does not. */
function splitConjunct(cluster: string): string[] {
  return cluster.length < 3
    ? [cluster]
    : cluster.split(/(?<=\p{M}|\p{Emoji_Modifier}|\u200d)(?=\p{Lo})(?![\u0e33\u0eb3])/u);
}
