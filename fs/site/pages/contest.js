/* A contest or homework as its reader has it: its clock, by the grader's time, and its addresses. */
import {el, fill} from "./dom.js";
import {countdown} from "./format.js";
import {now} from "./session.js";
import {path, readJson} from "./tree.js";

/**
 * Times are milliseconds since 1970, and NaN if there is none, so that every comparison with them is false.
 * @param {Contest} contest
 */
export function clockOf({state}) {
    const time = (text = "") => Date.parse(text);
    return {
        state: state.name, open: state.name === "running" || state.name === "frozen", start: time(state.start),
        freeze: time(state.freeze), due: time(state.due), end: time(state.end), thaw: time(state.thaw),
        final: time(state.final),
    };
}

/** @param {Contest} contest */
export function seesStandings({standings, you}) {
    return you.role === "staff" || standings === "public" || (standings === "teams" && you.role === "team");
}

/**
 * @param {Contest} contest
 * @returns {[string, string]} a state, and the time that is left in it
 */
function clockWords(contest) {
    const clock = clockOf(contest);
    const until = (/** @type {number} */ time) => countdown(time - now());
    if (clock.state === "pending")
        return clock.start ? ["Starts in", until(clock.start)] : ["Not started", ""];
    if (!clock.open || now() >= clock.end)
        return [clock.state === "final" ? "Final" : contest.homework ? "Closed" : "Ended", ""];
    if (now() < clock.due)
        return ["Due in", until(clock.due)];
    if (clock.due)
        return clock.end ? ["Overdue; closes in", until(clock.end)] : ["Overdue", ""];
    if (!clock.end)
        return ["Open", ""];
    return [clock.state === "frozen" ? "Frozen; ends in" : "Ends in", until(clock.end)];
}

/** @type {WeakMap<Element, () => void>} */
const ticks = new WeakMap();
setInterval(() => document.querySelectorAll(".clock").forEach(element => ticks.get(element)?.()), 500);

/**
 * A countdown that keeps itself going.
 * @param {() => Contest} current
 */
export function clockFace(current) {
    const element = el("span", {class: "clock", role: "timer"});
    function tick() {
        const [words, left] = clockWords(current());
        if (element.textContent !== `${words} ${left}`)
            fill(element, `${words} `, el("b", {}, left));
    }
    tick();
    ticks.set(element, tick);
    return element;
}

/**
 * The address of a screen. It is the path in the tree that the screen is about.
 * @param {{top: string}} visit
 * @param {string} rest
 */
export function address({top}, rest = "") {
    return `#/${top}${rest}`;
}

/**
 * @param {ContestVisit} visit
 * @returns {Promise<Problem[]>}
 */
export function readProblems({top, contest}) {
    return Promise.all(contest.problems.map(id => readJson(top + path`problems/${id}/problem.json`)));
}
