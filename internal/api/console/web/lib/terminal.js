// Scripts write for a terminal, with codes that set colours, move the cursor or name the window.

const codes = /\x1b(?:\[([\d;:?]*)[ -/]*([@-~]|$)|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;
const tones = { 1: 'bad', 2: 'good', 3: 'warn', 4: 'busy', 5: 'busy', 6: 'busy' };

export const plainText = (written) => (written.includes('\x1b') ? written.replace(codes, '') : written);

// toneAfter takes no colour from a palette of 256, or from a background.
function toneAfter(tone, settings) {
  for (const setting of settings.replace(/[34]8[;:](5[;:]\d+|2([;:]\d*){3})/g, (whole) => (whole[0] === '3' ? '39' : '49')).split(';').map(Number)) {
    if (setting === 0 || [3, 9].includes(Math.floor(setting / 10))) tone = tones[setting % 10];
  }
  return tone;
}

// coloured divides a text into stretches, each with the tone that is nearest to its colour, if it has one.
export function coloured(written) {
  const stretches = [];
  let [from, tone] = [0, undefined];
  for (const { 0: code, 1: settings, 2: command, index } of written.matchAll(codes)) {
    stretches.push({ text: written.slice(from, index), tone });
    from = index + code.length;
    if (command === 'm') tone = toneAfter(tone, settings);
  }
  return [...stretches, { text: written.slice(from), tone }].filter(({ text }) => text);
}
