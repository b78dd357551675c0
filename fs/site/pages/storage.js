/* What this browser remembers for the person who is logged in, such as unsent code. Logging out forgets it. */
import {session} from "./session.js";

/** @param {string} key */
function keyOf(key) {
    return `gradefs ${JSON.stringify(session.name)} ${key}`;
}

/** @param {string} key */
export function recall(key) {
    try {
        return localStorage.getItem(keyOf(key)) ?? "";
    } catch {
        return "";
    }
}

/**
 * Gives false if the browser's storage is full or forbidden.
 * @param {string} key
 * @param {string} value
 */
export function remember(key, value) {
    try {
        localStorage.removeItem(keyOf(key));
        if (value)
            localStorage.setItem(keyOf(key), value);
        return true;
    } catch {
        return false;
    }
}

export function forgetAll() {
    try {
        const own = Object.keys(localStorage).filter(key => key.startsWith(keyOf("")));
        own.forEach(key => localStorage.removeItem(key));
    } catch {
        /* Forbidden storage holds nothing. */
    }
}
