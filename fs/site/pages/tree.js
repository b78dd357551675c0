/* Reading and writing the grader's tree, which is served at /fs/. Paths here are already percent-encoded. */

/** The grader said no, in a sentence for people. */
export class Refused extends Error {
    /**
     * @param {number} status
     * @param {string} reason
     */
    constructor(status, reason) {
        super(reason);
        this.status = status;
    }
}

/** No answer came, so a change may or may not have been made. */
export class Unreachable extends Error {
    constructor() {
        super("The grader cannot be reached.");
    }
}

/**
 * A tag for templates, which encodes each value as one name: path`runs/${id}/state`.
 * @param {TemplateStringsArray} fixed
 * @param {...(string | number)} names
 */
export function path(fixed, ...names) {
    return String.raw(fixed, ...names.map(encodeURIComponent));
}

/**
 * Encodes a name that has folders in it.
 * @param {string} name
 */
export function nested(name) {
    return name.split("/").map(encodeURIComponent).join("/");
}

/** @param {string} file */
export function urlOf(file) {
    return `/fs/${file}`;
}

/**
 * Only the grader's own errors are JSON. Any other comes from a proxy that cannot reach it.
 * @param {Response} response
 * @param {string} text
 */
function failureOf(response, text) {
    if (!response.headers.get("Content-Type")?.includes("json"))
        return response.status > 501 ? new Unreachable() : new Refused(response.status, `Error ${response.status}.`);
    const {code, error} = JSON.parse(text);
    return code === "cancelled" ? new Unreachable() : new Refused(response.status, error);
}

/**
 * Makes any request of the site.
 * @param {string} url
 * @param {RequestInit} options
 */
export async function exchange(url, options = {}) {
    let response, text;
    try {
        response = await fetch(url, options);
        text = await response.text();
    } catch {
        throw new Unreachable();
    }
    if (!response.ok)
        throw failureOf(response, text);
    return {text, headers: response.headers};
}

/**
 * The same, for only the reply's text.
 * @param {string} url
 * @param {RequestInit} options
 */
export async function request(url, options = {}) {
    return (await exchange(url, options)).text;
}

/** A read that takes longer than this is given up and tried again. In milliseconds. */
export const PATIENCE = 20000;

export function giveUpAfter(milliseconds = PATIENCE) {
    const asking = new AbortController();
    setTimeout(() => asking.abort(), milliseconds);
    return asking.signal;
}

/**
 * @param {string} file
 * @param {AbortSignal} [signal] for a read that waits
 */
export function read(file, signal = giveUpAfter()) {
    return request(urlOf(file), {signal});
}

/** @param {string} file */
export async function readJson(file) {
    return JSON.parse(await read(file));
}

/**
 * The first bytes of a file that may be huge, or undefined if it is no text.
 * @param {string} file
 * @param {number} size
 */
export async function readStart(file, size) {
    const text = await read(`${file}?offset=0&size=${size + 1}`);
    const cut = new Blob([text]).size > size;
    return text.includes("\0") ? undefined : {text: text.slice(0, size), cut};
}

/**
 * @param {string} folder
 * @returns {Promise<Entry[]>}
 */
export function list(folder) {
    return readJson(folder);
}

/** @param {string} folder */
export async function names(folder) {
    return (await list(folder)).map(entry => entry.name);
}

/**
 * The names of all files below a folder, as people sort them.
 * @param {string} folder with a last slash
 * @returns {Promise<string[]>}
 */
export async function filesBelow(folder) {
    const found = await Promise.all((await list(folder)).map(async ({name, type}) => {
        if (type === "file")
            return [name];
        return (await filesBelow(folder + path`${name}/`)).map(inner => `${name}/${inner}`);
    }));
    return found.flat().sort(new Intl.Collator("en", {numeric: true}).compare);
}

/**
 * The grader answers only once the change is on disk.
 * @param {string} file
 * @param {string | Blob} body
 * @returns {Promise<{run?: string}>}
 */
export async function write(file, body) {
    return JSON.parse(await request(urlOf(file), {method: "PUT", body}));
}

/** @param {string} folder */
export function makeFolder(folder) {
    return request(`${urlOf(folder)}?mkdir`, {method: "POST"});
}

/** @param {string} file */
export function remove(file) {
    return request(urlOf(file), {method: "DELETE"});
}
