/* Who is logged in, and what time the grader has. The session itself is a cookie, which scripts cannot read. */
import {giveUpAfter, request} from "./tree.js";

/** `staff` and `admin` speak of the whole grader. Each contest has its own staff besides. */
export const session = {name: /** @type {string | null} */ (null), staff: false, admin: false, katex: false};

/** Milliseconds that the grader's clock is ahead of this machine's. */
let ahead = 0;

/** The grader's time, in milliseconds since 1970. */
export function now() {
    return Date.now() + ahead;
}

/**
 * Every request about the session is answered with how it then stands.
 * @param {string} name
 * @param {object} [body]
 */
async function ask(name, body) {
    const options = body ? {method: "POST", body: JSON.stringify(body)} : {signal: giveUpAfter()};
    const me = JSON.parse(await request(`/site/${name}`, options));
    session.name = me.name;
    session.admin = me.role === "admin";
    session.staff = ["admin", "jury", "frontend"].includes(me.role);
    session.katex = me.katex;
    ahead = me.now - Date.now();
}

export function readSession() {
    return ask("me");
}

/**
 * @param {string} name
 * @param {string} password
 */
export function logIn(name, password) {
    return ask("login", {name, password});
}

export function logOut() {
    return ask("logout", {});
}

/**
 * @param {string} old
 * @param {string} fresh
 */
export function changePassword(old, fresh) {
    return ask("password", {old, new: fresh});
}
