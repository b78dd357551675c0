/* The runs that the reader may open, as they come: a team's own, or for staff all. The filter is in the address. */
import {address, readProblems} from "../contest.js";
import {el} from "../dom.js";
import {live} from "../live.js";
import {readRuns, runTable, whileTryingOut} from "../parts/run_table.js";
import {choice, empty, field, heading, VERDICTS} from "../parts/widgets.js";
import {readJson} from "../tree.js";

const FILTER_KEYS = ["problem", "verdict", "team", "language", "before"];

/**
 * @param {ContestVisit} visit
 * @param {Record<string, string>} filter
 */
function addressWith(visit, filter, screen = "runs") {
    const query = new URLSearchParams(Object.entries(filter).filter(([, value]) => value));
    return address(visit, `${screen}?${query}`);
}

/**
 * @param {ContestVisit} visit
 * @param {Record<string, string>} filter
 */
async function filterBar(visit, filter) {
    const {top, contest} = visit;
    const staff = contest.you.role === "staff";
    /** @type {[Problem[], Team[], Language[]]} */
    const [problems, teams, languages] = await Promise.all([
        readProblems(visit), staff ? readJson(`${top}teams.json`) : [], readJson(`${top}clics/languages.json`),
    ]);
    /** @type {(label: string, key: string, options: string[][]) => HTMLElement} */
    const chooser = (label, key, options) => {
        const select = choice([["", "All"], ...options], filter[key]);
        select.id = `filter-${key}`;
        select.addEventListener("change", () => {
            location.replace(addressWith(visit, {...filter, before: "", [key]: select.value}));
        });
        return field(label, select);
    };
    return el("div", {class: "row filters"},
        chooser("Problem", "problem", problems.map(problem => [problem.id, problem.name])),
        chooser("Verdict", "verdict", [["pending", "Being judged"], ...Object.entries(VERDICTS)]),
        staff && chooser(contest.homework ? "Student" : "Team", "team", teams.map(team => [team.id, team.name])),
        staff && chooser("Language", "language", languages.map(({id}) => [id, id])));
}

/**
 * @param {ContestVisit} visit
 * @param {Record<string, string>} filter
 * @param {RunListing} listing
 */
function listView(visit, filter, {runs, before}) {
    if (runs.length === 0 && !before)
        return empty(Object.keys(filter).length ? "No submission fits this filter." : "Nothing is submitted yet.");
    const older = {...filter, before: String(before)};
    return [
        runTable(visit, runs, false),
        el("p", {class: "row"},
            filter.before && el("a", {href: addressWith(visit, {...filter, before: ""})}, "Newest"),
            before && el("a", {href: addressWith(visit, older)}, "Older")),
    ];
}

/**
 * @param {ContestVisit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    const filter = Object.fromEntries([...visit.query].filter(([key, value]) => FILTER_KEYS.includes(key) && value));
    const [bar, runs] = await Promise.all([
        filterBar(visit, filter),
        live(visit, () => readRuns(visit, filter), listing => listView(visit, filter, listing),
            {every: whileTryingOut}),
    ]);
    const rejudge = visit.contest.you.role === "staff" && filter.verdict !== "pending" &&
        el("a", {class: "button", href: addressWith(visit, {...filter, before: ""}, "rejudges")}, "Rejudge these…");
    return {title: "Submissions", content: [heading("Submissions", rejudge), bar, runs]};
}
