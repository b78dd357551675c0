/* One problem: its statement and samples, and beside them the way to submit and what came of it. */
import {address, clockOf} from "../contest.js";
import {el} from "../dom.js";
import {bytes, count, number} from "../format.js";
import {live, refresh} from "../live.js";
import {firstInput, handoutView} from "../parts/handout.js";
import {readRun, resultView, whileUnfinished} from "../parts/result.js";
import {countingNotice, readRuns, runTable} from "../parts/run_table.js";
import {statementView} from "../parts/statement.js";
import {submitForm} from "../parts/submit.js";
import {facts, letter, notice, section} from "../parts/widgets.js";
import {now} from "../session.js";
import {filesBelow, list, path, readJson} from "../tree.js";

/**
 * All that a team is handed. Staff also have the problem's whole version there, which is left alone.
 * @param {string} folder
 */
async function handoutFiles(folder) {
    const found = await Promise.all((await list(folder)).map(async ({name, type}) => {
        if (type === "file" || name === "version")
            return [name];
        return (await filesBelow(folder + path`${name}/`)).map(inner => `${name}/${inner}`);
    }));
    return found.flat();
}

/**
 * What someone should know before they submit.
 * @param {Contest} contest
 */
function warning(contest) {
    const clock = clockOf(contest);
    if (contest.you.role === "staff")
        return "You are staff, so what you submit here counts for no team.";
    if (!clock.open)
        return "The time is over, and no more submissions are taken.";
    if (now() > clock.due && contest.late_penalty > 0)
        return `It is past the due time. New work loses ${number(contest.late_penalty * 100)}% for each day begun.`;
    return "";
}

/**
 * The reader's runs of the problem, and the result of the newest. For staff, those are the runs of no team.
 * @param {ContestVisit} visit
 * @param {Problem} problem
 */
async function readHistory(visit, problem) {
    const {runs} = await readRuns(visit, {problem: problem.id, team: visit.contest.you.team ?? ""});
    return {runs, newest: runs.length ? await readRun(`${visit.top}runs/${runs[0].id}/`) : undefined};
}

/**
 * @param {ContestVisit} visit
 * @param {Problem} problem
 */
function history(visit, problem) {
    const {scoreboard_type, max_submissions} = visit.contest;
    return live(visit, () => readHistory(visit, problem), ({runs, newest}, before) => newest && [
        el("section", {class: "panel", id: "latest"},
            el("h2", {}, "Latest submission ", el("a", {href: address(visit, `runs/${runs[0].id}`)}, `#${runs[0].id}`)),
            countingNotice(runs[0]),
            resultView(newest, before && (before.newest ?? {state: "", files: []}), scoreboard_type === "score")),
        runs.length > 1 && section("Your submissions", runTable(visit, runs, true)),
        max_submissions && el("p", {class: "dim"}, `You may submit ${count(max_submissions, "time")} in all.`),
    ], {every: ({newest}) => whileUnfinished(newest)});
}

async function showLatest() {
    await refresh();
    document.getElementById("latest")?.scrollIntoView({block: "nearest"});
}

/**
 * @param {ContestVisit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    const {contest} = visit;
    const folder = visit.top + path`problems/${visit.names[0]}/`;
    /** @type {[Problem, string[]]} */
    const [problem, files] = await Promise.all([readJson(`${folder}problem.json`), handoutFiles(folder)]);
    const [statement, handout, form, runs, warned] = await Promise.all([
        statementView(folder, files, problem.name, visit.query.get("statement")),
        handoutView(folder, files),
        firstInput(folder, files).then(input => submitForm(visit, problem, input, showLatest)),
        history(visit, problem),
        live(visit, async () => warning(visit.contest), text => text && notice("warn", text), {every: () => 1000}),
    ]);
    const content = el("div", {class: "columns"},
        el("div", {},
            el("h1", {}, letter(contest, problem), " ", problem.name),
            facts([
                ["Time limit", `${problem.time_limit} s`],
                ["Memory limit", bytes(problem.memory_limit)],
                contest.scoreboard_type === "score" && ["Points", number(problem.points)],
            ]),
            statement, handout),
        el("div", {}, el("section", {class: "panel"}, el("h2", {}, "Submit"), warned, form), runs));
    return {title: problem.name, content};
}
