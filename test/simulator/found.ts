/** Histories that once broke a promise, by seed. Each is rarer than one in a thousand, so a short run would miss it. */
export const FOUND: Record<number, number[]> = {
  227636878: [1282, 1636, 2709, 3116, 4780, 4868, 5233, 5726, 6468, 6871, 6903, 7646, 8382, 8856, 9383],
  36500063: [134, 927, 1301, 1367, 2151, 2222, 2777, 3013, 4749, 5212, 6304, 6560, 7022, 7582, 7639, 9467],
  760582163: [514, 860, 980, 1399, 2680, 3478, 4485, 6166, 6624, 8025, 8991, 9233, 9752],
};
