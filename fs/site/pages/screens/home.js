/* The first screen: the reader's contests and homework. A visitor gets the login, and the public scoreboards. */
import {clockFace, clockOf, seesStandings} from "../contest.js";
import {el} from "../dom.js";
import {count, deadline, number} from "../format.js";
import {live} from "../live.js";
import {empty, section} from "../parts/widgets.js";
import {session} from "../session.js";
import {names, path, readJson} from "../tree.js";
import {loginForm} from "./login.js";

/** Reading every contest is costly, and the list seldom changes. In milliseconds. */
const EVERY = 10000;

/** @param {string} id */
async function readCard(id) {
    /** @type {Contest} */
    const contest = await readJson(path`contests/${id}/contest.json`);
    /** @type {OwnScore | undefined} */
    const score = contest.you.role === "team" ? await readJson(path`contests/${id}/score.json`) : undefined;
    return {contest, score};
}

/** @typedef {Awaited<ReturnType<typeof readCard>>} Card */

/** @param {Card} card */
function progress({contest, score}) {
    if (!score || contest.problems.length === 0)
        return null;
    if (contest.scoreboard_type === "pass-fail")
        return `${score.solved} of ${count(contest.problems.length, "problem")} solved`;
    const most = score.problems.reduce((sum, problem) => sum + problem.max_points, 0);
    return `${number(score.points)} of ${count(most, "point")}`;
}

/** @param {Card} card */
function cardView(card) {
    const {contest} = card;
    const {due, start, end, state} = clockOf(contest);
    const date = state === "pending" ? start : due || end;
    const href = path`#/contests/${contest.id}/` + (contest.you.role === "public" ? "scoreboard" : "");
    return el("li", {class: "card"},
        el("h3", {}, el("a", {href}, contest.name)),
        el("p", {}, clockFace(() => contest)),
        date > 0 && el("p", {class: "dim"}, deadline(date)),
        el("p", {class: "dim"}, progress(card)));
}

/**
 * What is open comes first, then what is to come, then what is over.
 * @param {Card} card
 */
function urgency({contest}) {
    const {open, state} = clockOf(contest);
    return open ? 0 : state === "pending" ? 1 : 2;
}

/** @param {Card[]} cards */
function cardLists(cards) {
    /** @type {[string, (contest: Contest) => boolean][]} */
    const kinds = [
        ["Contests", contest => contest.you.role !== "public" && !contest.homework],
        ["Homework", contest => contest.you.role !== "public" && contest.homework],
        ["Public scoreboards", contest => contest.you.role === "public" && seesStandings(contest)],
    ];
    const sorted = [...cards].sort((a, b) => urgency(a) - urgency(b));
    const sections = kinds.map(([title, belongs]) => {
        const items = sorted.filter(card => belongs(card.contest)).map(cardView);
        return items.length > 0 && section(title, el("ul", {class: "cards"}, items));
    });
    if (session.name === null || sections[0] || sections[1])
        return sections;
    const advice = session.admin ? el("a", {href: "#/install"}, "Install one.") : "It will appear here once you are.";
    return [empty("You are in no contest or homework yet. ", advice), sections];
}

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    const load = async () => Promise.all((await names("contests/")).map(readCard));
    const cards = await live(visit, load, cardLists, {every: () => EVERY});
    if (session.name === null)
        return {title: "Log in", content: [loginForm(), el("div", {class: "narrow"}, cards)]};
    return {title: "Home", content: [el("h1", {}, "Hello, ", el("bdi", {}, session.name)), cards]};
}
