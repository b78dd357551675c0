/* Numbers, lengths of time and dates, as people read them. */

/**
 * Rounded to two places at most, as marks are.
 * @param {number} value
 */
export function number(value) {
    return value.toLocaleString("en", {maximumFractionDigits: 2, useGrouping: false});
}

/**
 * @param {number} amount
 * @param {string} one
 */
export function count(amount, one, many = `${one}s`) {
    return `${number(amount)} ${amount === 1 ? one : many}`;
}

/** @param {number} size */
export function bytes(size) {
    if (size < 1024)
        return count(size, "byte");
    return size < 2 ** 20 ? `${Math.round(size / 1024)} KiB` : `${Math.round(size / 2 ** 20 * 10) / 10} MiB`;
}

/**
 * A length in its largest whole unit: "20 minutes".
 * @param {number} seconds
 */
export function length(seconds) {
    /** @type {[number, string][]} */
    const units = [[86400, "day"], [3600, "hour"], [60, "minute"]];
    const [size, name] = units.find(([unit]) => seconds % unit === 0) ?? [1, "second"];
    return count(seconds / size, name);
}

/**
 * "1:04:09", or "3 days 4 hours".
 * @param {number} milliseconds
 */
export function countdown(milliseconds) {
    const seconds = Math.max(0, Math.ceil(milliseconds / 1000));
    const hours = Math.floor(seconds / 3600);
    if (hours >= 48)
        return `${count(Math.floor(hours / 24), "day")} ${count(hours % 24, "hour")}`;
    return `${hours}:${new Date(seconds * 1000).toISOString().slice(14, 19)}`;
}

const DAY = new Intl.DateTimeFormat(undefined, {month: "short", day: "numeric"});
const TIME = new Intl.DateTimeFormat(undefined, {timeStyle: "medium"});
const DEADLINE = new Intl.DateTimeFormat(undefined, {
    weekday: "short", year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit",
    timeZoneName: "short",
});

/**
 * In the reader's zone, with the day unless that is today.
 * @param {string | number} time
 */
export function moment(time) {
    const date = new Date(time);
    const today = date.toDateString() === new Date().toDateString();
    return today ? TIME.format(date) : `${DAY.format(date)}, ${TIME.format(date)}`;
}

/**
 * In full, with the zone.
 * @param {number} time
 */
export function deadline(time) {
    return DEADLINE.format(time);
}

/**
 * Reads a line such as "running start=... end=...".
 * @param {string} line
 */
export function parseLine(line) {
    const [word, ...pairs] = line.trim().split(" ");
    /** @type {Record<string, string | undefined>} */
    const fields = Object.fromEntries(pairs.map(pair => pair.split("=")));
    return {word, fields};
}
