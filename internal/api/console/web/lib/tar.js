const block = 512;
const encoder = new TextEncoder();

function entry(name, type, content, size) {
  const header = new Uint8Array(block);
  const write = (offset, text) => header.set(encoder.encode(text), offset);
  const octal = (n, digits) => n.toString(8).padStart(digits, '0');
  write(0, name);
  write(100, octal(0o644, 7));
  write(124, octal(size, 11));
  write(148, ' '.repeat(8));
  write(156, type);
  write(257, 'ustar  ');
  write(148, `${octal(header.reduce((sum, byte) => sum + byte), 6)}\0`);
  return [header, content, new Uint8Array((block - (size % block)) % block)];
}

// tar packs the files that a browser has picked, under one top folder. Each name
// goes in a GNU "long name" entry, which takes any length and any letters.
export function tar(files) {
  const parts = files.flatMap((file) => {
    const name = encoder.encode(`${file.webkitRelativePath || `blueprint/${file.name}`}\0`);
    return [...entry('././@LongLink', 'L', name, name.length), ...entry('file', '0', file, file.size)];
  });
  return new Blob([...parts, new Uint8Array(2 * block)]);
}
