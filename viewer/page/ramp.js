// The colours of a weight from 0 to 1. Lightness rises throughout, so they can be read without seeing hue.

const STOPS = [
  [44, 52, 84],
  [88, 62, 158],
  [196, 72, 122],
  [247, 142, 64],
  [252, 240, 160],
];

export const RAMP_GRADIENT = `linear-gradient(90deg, ${STOPS.map((stop) => `rgb(${stop})`)})`;

/** sRGB, from 0 to 255. @param {number} weight */
export function ramp(weight) {
  const at = Math.min(Math.max(weight, 0), 1) * (STOPS.length - 1);
  const low = Math.min(Math.floor(at), STOPS.length - 2);
  return STOPS[low].map((value, channel) => value + (STOPS[low + 1][channel] - value) * (at - low));
}
