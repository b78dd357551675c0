/* Where the pages start: from the address to a screen.
 *
 * A screen is one module in screens/, whose `show` reads the tree and gives a View. What several screens share is in
 * parts/. The pages decide nothing: they leave out what the grader would refuse, and otherwise show its answer. */
import {address, clockOf} from "./contest.js";
import {byId, el, fill} from "./dom.js";
import {drawHeader} from "./header.js";
import {follow, pause, readChanged, refresh, RETRY} from "./live.js";
import {readSession, session} from "./session.js";
import {path, Refused, Unreachable} from "./tree.js";

/** @typedef {"anyone" | "member" | "staff" | "admin"} Audience */

/**
 * An address after "#/", its module, and whom it is for. Inside a contest, these are the contest's members and staff.
 * @type {[string, string, Audience][]}
 */
const SCREENS = [
    ["", "home", "anyone"],
    ["login", "login", "anyone"],
    ["account", "account", "member"],
    ["queue", "queue", "staff"],
    ["install", "install", "admin"],
    ["runs/*", "run", "member"],
    ["contests/*", "overview", "member"],
    ["contests/*/problems/*", "problem", "member"],
    ["contests/*/runs", "runs", "member"],
    ["contests/*/runs/*", "run", "member"],
    ["contests/*/scoreboard", "scoreboard", "anyone"],
    ["contests/*/questions", "questions", "member"],
    ["contests/*/rejudges", "rejudges", "staff"],
    ["contests/*/rejudges/*", "rejudge", "staff"],
    ["contests/*/control", "control", "staff"],
    ["contests/*/marks", "marks", "staff"],
];

const NO_SUCH_PAGE = "There is no such page, or it is not for you.";

/** The least time between two readings of a screen for a busy contest, in milliseconds. */
const REST = 1000;

/** Ends the visit that is on show. */
let leaving = new AbortController();

function parseAddress() {
    const [place, query] = location.hash.replace(/^#\/?/, "").split("?");
    try {
        return {segments: place.replace(/\/$/, "").split("/").map(decodeURIComponent), query};
    } catch {
        throw new Refused(404, NO_SUCH_PAGE);
    }
}

/** @param {string[]} segments */
function findScreen(segments) {
    for (const [pattern, module, audience] of SCREENS) {
        const wanted = pattern.split("/");
        if (wanted.length === segments.length && wanted.every((name, i) => name === "*" || name === segments[i]))
            return {module, audience, names: segments.filter((_, i) => wanted[i] === "*")};
    }
    throw new Refused(404, NO_SUCH_PAGE);
}

/**
 * @param {Audience} audience
 * @param {Contest} [contest]
 */
function admits(audience, contest) {
    if (audience === "anyone")
        return true;
    if (contest)
        return audience === "member" ? contest.you.role !== "public" : contest.you.role === "staff";
    return {member: session.name !== null, staff: session.staff, admin: session.admin}[audience];
}

/**
 * What a screen is built on. When that changes, it is built anew; all else is left to its live parts.
 * @param {Contest} contest
 */
function basisOf(contest) {
    return JSON.stringify([contest.you.role, contest.you.team, contest.problems, clockOf(contest).state === "pending"]);
}

/** @param {ContestVisit} visit */
function followContest(visit) {
    /** @param {string} text */
    async function take(text) {
        const before = visit.contest;
        visit.contest = JSON.parse(text);
        if (basisOf(before) === basisOf(visit.contest))
            await refresh();
        else
            visitAddress();
    }
    /* The contest has gone from sight, as when the login has run out. */
    const gone = visitAddress;
    /* The public only needs the clock, and can be a crowd. */
    const idle = visit.contest.you.role === "public";
    follow(visit, `${visit.top}contest.json`, take, {tag: visit.tag, gone, idle, rest: REST});
}

/**
 * A browser never asks again for a module that it failed to load, so only a reload mends that.
 * @type {boolean}
 */
let lacksModule = false;

/**
 * @param {string} module
 * @returns {Promise<{show: (visit: Visit) => Promise<View>}>}
 */
async function loadScreen(module) {
    try {
        return await import(`./screens/${module}.js`);
    } catch (error) {
        if (!(error instanceof TypeError))
            throw error;
        lacksModule = true;
        throw new Unreachable();
    }
}

/**
 * @param {AnyVisit} visit is filled in
 * @returns {Promise<View>}
 */
async function build(visit) {
    await readSession();
    if (lacksModule)
        location.reload();
    const {segments, query} = parseAddress();
    const {module, audience, names} = findScreen(segments);
    visit.query = new URLSearchParams(query);
    visit.names = names;
    let wanted = module;
    if (session.name === null && audience !== "anyone") {
        wanted = "login";
    } else if (segments[0] === "contests") {
        visit.names = names.slice(1);
        visit.top = path`contests/${names[0]}/`;
        const {text, tag} = await readChanged(`${visit.top}contest.json`, "", visit.signal);
        visit.contest = JSON.parse(text);
        visit.tag = tag;
    }
    if (wanted === module && !admits(audience, visit.contest))
        throw new Refused(403, NO_SUCH_PAGE);
    return (await loadScreen(wanted)).show(visit);
}

/** @param {AbortSignal} signal */
async function retry(signal) {
    await pause(RETRY, signal);
    if (!signal.aborted)
        visitAddress();
}

/**
 * @param {unknown} error
 * @param {AnyVisit} visit
 * @returns {View}
 */
function failedView(error, visit) {
    const lasting = error instanceof Refused && error.status < 500;
    if (error instanceof Unreachable || (error instanceof Refused && !lasting))
        retry(visit.signal);
    if (!(error instanceof Refused || error instanceof Unreachable))
        reportError(error);
    const title = error instanceof Unreachable ? "Waiting for the grader" : "This page cannot be shown";
    const missing = error instanceof Refused && error.status === 404;
    const reason = missing ? NO_SUCH_PAGE : String(error instanceof Error ? error.message : error);
    const back = el("a", {href: visit.contest?.you.role === "public" ? "#/" : address(visit)}, "Go back");
    const next = lasting ? back : "This page will try again by itself.";
    return {title, content: [el("h1", {}, title), el("p", {}, reason), el("p", {}, next)]};
}

async function visitAddress() {
    leaving.abort();
    leaving = new AbortController();
    const {signal} = leaving;
    const main = byId("main");
    main.setAttribute("aria-busy", "true");

    /** @type {AnyVisit} */
    const visit = {names: [], query: new URLSearchParams(), top: "", signal};
    const view = await build(visit).catch(error => signal.aborted ? undefined : failedView(error, visit));
    if (signal.aborted || !view)
        return;

    /* A filter changes only the query, and the keyboard stays on it. */
    const focusedId = main.contains(document.activeElement) ? document.activeElement?.id : "";
    drawHeader(visit, view.title);
    document.body.className = visit.query.has("projector") ? "projector" : view.wide ? "wide" : "";
    fill(main, view.content);
    main.removeAttribute("aria-busy");
    const first = document.getElementById(focusedId ?? "") ?? main.querySelector("[data-first]") ?? main;
    scrollTo(0, 0);
    /** @type {HTMLElement} */ (first).focus({preventScroll: true});
    if (visit.contest)
        followContest(/** @type {ContestVisit} */ (visit));
}

addEventListener("hashchange", visitAddress);
addEventListener("login", visitAddress);
visitAddress();
