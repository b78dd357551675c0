/* Chosen files as one upload: reading them, and putting several into a zip, uncompressed. */

export const ARCHIVE_ENDING = /\.(zip|tar\.gz|tgz)$/i;

/** A plain zip can hold no more files than this, and the grader takes fewer bytes. */
const MOST_FILES = 65534, MOST_BYTES = 2 ** 30;

const CRC_TABLE = Uint32Array.from({length: 256}, (_, byte) => {
    let value = byte;
    for (let bit = 0; bit < 8; bit++)
        value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
    return value;
});

/** @param {Uint8Array} data */
function crc32(data) {
    let value = ~0;
    for (let i = 0; i < data.length; i++)
        value = CRC_TABLE[(value ^ data[i]) & 255] ^ (value >>> 8);
    return ~value;
}

/** A zip's numbers are little-endian. */
const two = (/** @type {number} */ value) => [value & 255, (value >>> 8) & 255];
const four = (/** @type {number} */ value) => [...two(value), ...two(value >>> 16)];

/**
 * A browser refuses to read a file that has changed since it was chosen.
 * @param {Chosen} chosen
 */
export async function contentOf({name, file}) {
    try {
        return await file.arrayBuffer();
    } catch {
        throw new Error(`${name} has changed or moved since you chose it. Choose it again.`);
    }
}

/** @param {Chosen[]} files */
export async function zip(files) {
    if (files.length > MOST_FILES || files.reduce((sum, {file}) => sum + file.size, 0) > MOST_BYTES)
        throw new Error("That is too much to send. Choose only the files that belong to it.");
    const VERSION = two(20), NAMES_ARE_UTF8 = two(0x800), STORED = two(0), YEAR_1980 = four(0x210000);
    const members = [], directory = [];
    let offset = 0;
    for (const chosen of files) {
        const name = new TextEncoder().encode(chosen.name);
        const data = new Uint8Array(await contentOf(chosen));
        const described = [VERSION, NAMES_ARE_UTF8, STORED, YEAR_1980, four(crc32(data)), four(data.length),
            four(data.length), two(name.length), two(0)].flat();
        const header = Uint8Array.of(...four(0x04034b50), ...described, ...name);
        const entry = [four(0x02014b50), VERSION, described, Array(10).fill(0), four(offset)].flat();
        members.push(header, data);
        directory.push(Uint8Array.of(...entry, ...name));
        offset += header.length + data.length;
    }
    const size = new Blob(directory).size;
    const end = [four(0x06054b50), four(0), two(files.length), two(files.length), four(size), four(offset), two(0)];
    return new Blob([...members, ...directory, Uint8Array.from(end.flat())]);
}
