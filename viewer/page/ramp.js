// The colours of a number from 0 to 1, as stops in sRGB.

/** Lightness rises throughout, so a weight can be read without seeing hue. */
export const WEIGHT = [
  [44, 52, 84],
  [88, 62, 158],
  [196, 72, 122],
  [247, 142, 64],
  [252, 240, 160],
];
/** From squashed, through unchanged, to stretched. */
export const STRETCH = [
  [30, 70, 220],
  [90, 160, 235],
  [175, 180, 188],
  [245, 160, 70],
  [225, 45, 35],
];
/** Clay, and what is broken. */
export const FAULT = [
  [160, 178, 200],
  [240, 70, 45],
];

/** @param {number[][]} stops */
export const gradientOf = (stops) => `linear-gradient(90deg, ${stops.map((stop) => `rgb(${stop})`)})`;

/** From 0 to 255. @param {number} value */
export function ramp(value, stops = WEIGHT) {
  const at = Math.min(Math.max(value, 0), 1) * (stops.length - 1);
  const low = Math.min(Math.floor(at), stops.length - 2);
  return stops[low].map((own, channel) => own + (stops[low + 1][channel] - own) * (at - low));
}
