/* Keeping the screen up to date.
 *
 * A screen has live parts, each of which reads the tree and is drawn again only if what it read differs. Inside a
 * contest the pages follow contest.json, which changes with anything that concerns the reader, and then read every part
 * again. To follow a file is to ask for it again and again, and the grader answers once it has changed. So after a
 * restart of the grader, the next request is all that it takes. */
import {byId, el, fill, redraw} from "./dom.js";
import {exchange, giveUpAfter, PATIENCE, Refused, Unreachable} from "./tree.js";

/** In milliseconds: after a failure; for a part that nothing tells of changes; for a tab that nobody looks at. */
export const RETRY = 2000, OFTEN = 3000;
const SELDOM = 30000;

/** The grader answers a follower within this many milliseconds, even if nothing has changed. */
const LONGEST_WAIT = 30000;

/** What cannot be read just now, and why. @type {Map<object, Error>} */
const troubles = new Map();

/** The updates of the parts on show. @type {Set<() => Promise<void>>} */
const parts = new Set();

/**
 * @param {object} source
 * @param {unknown} error or null, once it is over
 */
function noteTrouble(source, error) {
    troubles.delete(source);
    if (error instanceof Unreachable || error instanceof Refused)
        troubles.set(source, error);
    else if (error)
        reportError(error);
    const [first] = troubles.values();
    let text = first ? `This page is not up to date. ${first.message}` : "";
    if (first instanceof Unreachable)
        text = "The grader cannot be reached, so this page may be out of date. It will reconnect by itself.";
    if (byId("offline").textContent !== text)
        fill(byId("offline"), text ? el("p", {}, text) : null);
}

/**
 * Gives a function that runs steps one at a time. A part that removes a file reads and removes in turns, or the file
 * could vanish between being listed and being read.
 * @returns {<T>(step: () => Promise<T>) => Promise<T>}
 */
export function takingTurns() {
    let last = Promise.resolve();
    return step => {
        const result = last.then(step);
        last = result.then(() => undefined, () => undefined);
        return result;
    };
}

/**
 * Waits, but only until the signal or until the tab is shown or hidden.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function pause(milliseconds, signal) {
    return new Promise(resolve => {
        const listening = new AbortController();
        const timer = setTimeout(end, signal.aborted ? 0 : milliseconds);
        function end() {
            clearTimeout(timer);
            listening.abort();
            resolve();
        }
        signal.addEventListener("abort", end, {signal: listening.signal});
        document.addEventListener("visibilitychange", end, {signal: listening.signal});
    });
}

/**
 * A file and its tag: at once, or else when it no longer has the tag `after`. If it stays the same, there is no text.
 * A browser has only a few connections to a site, so a tab that is put away gives up its own.
 * @param {string} file
 * @param {string} after
 * @param {AbortSignal} signal
 */
export async function readChanged(file, after, signal) {
    const timeout = giveUpAfter(LONGEST_WAIT + PATIENCE);
    const asking = new AbortController();
    const stop = () => asking.abort();
    signal.addEventListener("abort", stop, {signal: asking.signal});
    timeout.addEventListener("abort", stop, {signal: asking.signal});
    document.addEventListener("visibilitychange", () => after && stop(), {signal: asking.signal});
    try {
        const url = `/site/follow/${file}${after ? `?after=${encodeURIComponent(after)}` : ""}`;
        const {text, headers} = await exchange(url, {signal: asking.signal});
        return {text, tag: headers.get("Gradefs-Tag") ?? ""};
    } catch (error) {
        if (after && asking.signal.aborted && !timeout.aborted)
            return {text: "", tag: after};
        throw error;
    } finally {
        stop();
    }
}

/**
 * Gives `take` each new content of a file, for as long as the visit lasts.
 * @param {{signal: AbortSignal}} visit
 * @param {string} file
 * @param {(text: string) => Promise<void>} take
 * @param {object} options
 * @param {string} [options.tag] that of the content which the caller already has
 * @param {() => void} [options.gone] called if the file can no longer be read
 * @param {boolean} [options.idle] to look only now and then
 * @param {number} [options.rest] milliseconds to wait after each change
 */
export async function follow({signal}, file, take, {tag = "", gone, idle = false, rest = 0}) {
    const source = {};
    while (!signal.aborted) {
        const waits = !idle && !document.hidden;
        try {
            const changed = await readChanged(file, waits ? tag : "", signal);
            if (changed.text && changed.tag !== tag && !signal.aborted)
                await take(changed.text);
            tag = changed.tag;
            noteTrouble(source, null);
            await pause(waits ? rest : SELDOM, signal);
        } catch (error) {
            /* Revisions start anew with the grader, so the same tag would prove nothing. */
            tag = "";
            noteTrouble(source, signal.aborted ? null : error);
            if (error instanceof Refused && error.status < 500 && !signal.aborted)
                gone?.();
            await pause(RETRY, signal);
        }
    }
    noteTrouble(source, null);
}

/** Reads every live part again. */
export async function refresh() {
    await Promise.all([...parts].map(update => update()));
}

/**
 * An element that is drawn again whenever it is given other data.
 * @template Data
 * @param {Data} data
 * @param {(data: Data, before: Data | undefined) => Content} draw
 */
function drawing(data, draw) {
    const element = el("div", {}, draw(data, undefined));
    /** @param {Data} fresh */
    function give(fresh) {
        const before = data;
        data = fresh;
        if (JSON.stringify(fresh) !== JSON.stringify(before))
            redraw(element, () => draw(fresh, before));
    }
    return {element, give};
}

/**
 * A live part.
 * @template Data
 * @param {{signal: AbortSignal}} visit
 * @param {() => Promise<Data>} load
 * @param {(data: Data, before: Data | undefined) => Content} draw
 * @param {{every?: (data: Data) => number}} options milliseconds after which it is read again in any case
 */
export async function live({signal}, load, draw, {every = () => Infinity} = {}) {
    let data = await load();
    const {element, give} = drawing(data, draw);
    let timer = 0;
    let updates = Promise.resolve();

    /** @param {number} milliseconds */
    function plan(milliseconds) {
        clearTimeout(timer);
        if (milliseconds < Infinity && !signal.aborted)
            timer = setTimeout(update, document.hidden ? SELDOM : milliseconds);
    }
    async function readAgain() {
        try {
            data = signal.aborted ? data : await load();
            give(data);
            noteTrouble(element, null);
            plan(every(data));
        } catch (error) {
            noteTrouble(element, signal.aborted ? null : error);
            plan(RETRY);
        }
    }
    /* One follows another, so that an older answer is never drawn over a newer one. */
    function update() {
        updates = updates.then(readAgain);
        return updates;
    }

    if (!signal.aborted)
        parts.add(update);
    signal.addEventListener("abort", () => {
        parts.delete(update);
        noteTrouble(element, null);
    });
    plan(every(data));
    return element;
}

/**
 * A live part that is made from one file, which it follows by itself.
 * @template Data
 * @param {{signal: AbortSignal}} visit
 * @param {string} file
 * @param {(text: string) => Promise<Data>} parse
 * @param {(data: Data) => Content} draw
 * @param {number} rest
 */
export async function liveFile(visit, file, parse, draw, rest) {
    const {text, tag} = await readChanged(file, "", visit.signal);
    const {element, give} = drawing(await parse(text), draw);
    follow(visit, file, async fresh => give(await parse(fresh)), {tag, rest});
    return element;
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
