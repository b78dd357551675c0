/* A list of runs, newest first. */
import {address} from "../contest.js";
import {el} from "../dom.js";
import {count, moment, number} from "../format.js";
import {OFTEN} from "../live.js";
import {path, readJson} from "../tree.js";
import {notice, table, verdictLabel} from "./widgets.js";

/**
 * @param {Visit} visit
 * @param {Record<string, string>} filter
 * @returns {Promise<RunListing>}
 */
export function readRuns({top}, filter) {
    const terms = Object.entries(filter).map(([key, value]) => path`${key}=${value}`).join(",");
    return readJson(terms ? top + path`find/${terms}` : `${top}runs.json`);
}

/**
 * For a live part: the staff's own runs are no part of a contest's revision.
 * @param {RunListing} listing
 */
export function whileTryingOut({runs}) {
    return runs.some(run => !run.team && run.verdict === "pending" && !run.ignored) ? OFTEN : Infinity;
}

/**
 * What a run's result does not say: that it counts for less, or for nothing.
 * @param {ListedRun} [run]
 */
export function countingNotice(run) {
    if (run?.team && !run.counts && !run.ignored)
        return notice("warn", "This does not count: it is outside the time allowed, or no longer belongs here.");
    if (!run?.days_late || run.points === undefined || run.ignored)
        return null;
    return notice("warn", `It came ${count(run.days_late, "day")} late, and counts for ${count(run.points, "point")}.`);
}

/** @param {ListedRun} run */
function outcome(run) {
    const pending = run.verdict === "pending";
    const remark = run.ignored ? "ignored" : run.team && !run.counts && "not counted";
    return [!(pending && run.ignored) && verdictLabel(pending ? undefined : run.verdict), " ", el("em", {}, remark)];
}

/** @param {ListedRun} run */
function points({points: earned, max_points: most = 0, days_late: late}) {
    return earned !== undefined && [Boolean(late) && el("em", {}, "late "), `${number(earned)} / ${number(most)}`];
}

/**
 * @param {ContestVisit} visit
 * @param {ListedRun[]} runs
 * @param {boolean} oneProblem
 */
export function runTable(visit, runs, oneProblem) {
    const {contest} = visit;
    const problem = (/** @type {ListedRun} */ run) => contest.homework
        ? run.problem : [el("b", {}, run.label), el("span", {class: "extra"}, ` ${run.problem}`)];
    const team = (/** @type {ListedRun} */ run) => run.team ? el("bdi", {}, run.team_name) : el("em", {}, "staff");
    return table("Submissions", [
        ["Number", run => el("a", {href: address(visit, `runs/${run.id}`)}, `#${run.id}`)],
        ["Time", run => moment(run.time), oneProblem ? "" : "extra"],
        contest.you.role === "staff" && [contest.homework ? "Student" : "Team", team, "name"],
        !oneProblem && ["Problem", problem],
        !oneProblem && ["Language", run => run.language, "extra"],
        ["Verdict", outcome],
        contest.scoreboard_type === "score" && ["Points", points, "n"],
    ], runs);
}
