/* Starting a staged rejudge, and the list of those there are. The address may bring a run or a filter. */
import {address, readProblems} from "../contest.js";
import {el} from "../dom.js";
import {parseLine} from "../format.js";
import {live, OFTEN} from "../live.js";
import {button, choice, empty, field, form, section, table, VERDICTS} from "../parts/widgets.js";
import {makeFolder, names, path, read, readJson, Refused, remove, write} from "../tree.js";

/** @type {Record<string, string>} */
const STATES = {empty: "Empty", judging: "Being judged", ready: "Ready to look at", applied: "Applied"};

/**
 * Makes a rejudge of these lines, under the first number that is free, and goes to it.
 * @param {ContestVisit} visit
 * @param {string} selection
 */
async function stage(visit, selection) {
    const taken = await names(`${visit.top}rejudges/`);
    let serial = 1;
    const name = () => `${visit.contest.id.replace(/[^\w.-]/g, "_")}-${serial}`;
    while (taken.includes(name()))
        serial++;
    const folder = visit.top + path`rejudges/${name()}`;
    await makeFolder(folder);
    try {
        await write(`${folder}/select`, `${selection}\n`);
    } catch (error) {
        if (error instanceof Refused)
            await remove(folder);
        throw error;
    }
    location.hash = `#/${folder}`;
}

/** @param {ContestVisit} visit */
async function selectionForm(visit) {
    const {top, contest, query} = visit;
    const start = button("Judge again, and show the changes", "", "primary");
    const run = query.get("run");
    if (run)
        return form(() => stage(visit, String(Number(run))), el("p", {}, `Only the submission #${run}.`), start);

    /** @type {[Problem[], Team[], Language[]]} */
    const [problems, teams, languages] = await Promise.all([
        readProblems(visit), readJson(`${top}teams.json`), readJson(`${top}clics/languages.json`),
    ]);
    /** @type {[string, string, string[][]][]} */
    const kinds = [
        ["Problem", "problem", problems.map(problem => [problem.id, problem.name])],
        ["Verdict", "verdict", Object.entries(VERDICTS)],
        [contest.homework ? "Student" : "Team", "team", teams.map(team => [team.id, team.name])],
        ["Language", "language", languages.map(({id}) => [id, id])],
    ];
    const choices = kinds.map(([label, key, options]) => ({
        label, key, select: choice([["", "All"], ...options], query.get(key)),
    }));
    function selection() {
        const chosen = choices.filter(({select}) => select.value);
        return [`contest=${contest.id}`, ...chosen.map(({key, select}) => `${key}=${select.value}`)].join(" ");
    }
    return form(() => stage(visit, selection()),
        el("div", {class: "row filters"}, choices.map(({label, select}) => field(label, select))), start);
}

/** @param {ContestVisit} visit */
async function readAll({top}) {
    const all = await names(`${top}rejudges/`);
    return Promise.all(all.map(async name => ({name, ...parseLine(await read(top + path`rejudges/${name}/state`))})));
}

/**
 * @param {ContestVisit} visit
 * @param {Awaited<ReturnType<typeof readAll>>} all
 */
function listView(visit, all) {
    return all.length === 0 ? empty("None yet.") : table("Rejudges", [
        ["Name", ({name}) => el("a", {href: address(visit, path`rejudges/${name}`)}, name)],
        ["State", ({word}) => STATES[word] ?? word],
        ["Submissions", ({fields}) => fields.runs, "n"],
    ], all);
}

/**
 * @param {ContestVisit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    const listing = await live(visit, () => readAll(visit), all => listView(visit, all), {every: () => OFTEN});
    const content = [
        el("h1", {}, "Rejudges"),
        el("p", {class: "dim"}, "Submissions are judged again against the problems as they are now. ",
            "Nothing changes for anyone until you have seen the changes and applied them."),
        el("div", {class: "panel"}, await selectionForm(visit)),
        section("So far", listing),
    ];
    return {title: "Rejudges", content};
}
