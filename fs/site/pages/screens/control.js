/* The clock and the staff's other decisions. Each button writes one line to the contest's `control`. */
import {clockFace, clockOf} from "../contest.js";
import {el} from "../dom.js";
import {deadline, length, moment} from "../format.js";
import {live} from "../live.js";
import {button, choice, empty, facts, field, form, section, table} from "../parts/widgets.js";
import {read, readJson, write} from "../tree.js";

/**
 * A line, its button, the states in which that is offered, and the question to ask first.
 * @type {[string, string, string[], string][]}
 */
const STEPS = [
    ["start", "Start now", ["pending"], "Start now? Everyone will see the problems."],
    ["freeze", "Freeze the scoreboard", ["running"], "Freeze the scoreboard now?"],
    ["end", "End now", ["running", "frozen"], "End now? No more submissions will be taken."],
    ["thaw", "Thaw the scoreboard", ["ended", "final"], "Thaw the scoreboard? Everyone will see all results."],
    ["finalize", "Make the results final", ["ended", "thawed"], "Make the results final?"],
];

/**
 * @param {ContestVisit} visit
 * @param {string} line
 * @param {string} [question]
 */
async function decide(visit, line, question) {
    if (question && !confirm(question))
        return null;
    await write(`${visit.top}control`, `${line}\n`);
    /* The new clock is shown at once. If it cannot be read now, the decision stands, and the follower brings it. */
    visit.contest = await readJson(`${visit.top}contest.json`).catch(() => visit.contest);
    return `Done: ${line}.`;
}

/** @param {ContestVisit} visit */
async function readDecisions({top}) {
    const lines = (await read(`${top}decisions`)).split("\n").filter(Boolean);
    return lines.map(line => ({time: line.slice(0, line.indexOf(" ")), text: line.slice(line.indexOf(" ") + 1)}));
}

/**
 * The last step that has been taken and not undone.
 * @param {{text: string}[]} decisions
 */
function lastStep(decisions) {
    /** @type {string[]} */
    let taken = [];
    for (const {text} of decisions) {
        if (STEPS.some(([line]) => line === text))
            taken.push(text);
        taken = taken.filter(line => text !== `undo ${line}`);
    }
    return taken.pop();
}

/** @param {ContestVisit} visit */
async function clockPanel(visit) {
    const load = async () => ({...clockOf(visit.contest), last: lastStep(await readDecisions(visit))});
    const body = await live(visit, load, clock => {
        /** @type {(name: string, time: number) => [string, string] | false} */
        const when = (name, time) => time > 0 && [name, deadline(time)];
        const frozen = clock.freeze < clock.end && !clock.thaw;
        const offered = STEPS.filter(([line, , states]) => states.includes(clock.state) && (line !== "thaw" || frozen));
        return [
            facts([when("Start", clock.start), when("Freeze", clock.freeze), when("Due", clock.due),
                when("End", clock.end), when("Thaw", clock.thaw), when("Final", clock.final)]),
            el("div", {class: "row"},
                offered.map(([line, label]) => button(label, line, clock.open ? "" : "primary")),
                clock.last && button(`Undo “${clock.last}”`, `undo ${clock.last}`)),
        ];
    });
    const ask = (/** @type {string} */ line) => STEPS.find(step => step[0] === line)?.[3] ?? `Really ${line}?`;
    return el("div", {class: "panel"},
        el("p", {class: "outcome"}, clockFace(() => visit.contest)),
        form(line => decide(visit, line, ask(line)), body));
}

/**
 * @param {ContestVisit} visit
 * @param {Team[]} teams
 */
function extendForm(visit, teams) {
    const amount = el("input", {type: "number", required: true, value: visit.contest.homework ? 1 : 10});
    const unit = choice([["m", "minutes"], ["h", "hours"], ["d", "days"]], visit.contest.homework ? "d" : "m");
    const team = choice([["", "Everyone"], ...teams.map(({id, name}) => [id, name])]);
    return form(() => decide(visit, `extend ${amount.value}${unit.value} ${team.value}`.trim()),
        el("div", {class: "row filters"}, field("Amount", amount), field("Unit", unit), field("For", team),
            button("Extend")),
        el("p", {class: "dim"}, "A negative amount takes time back."));
}

/**
 * @param {ContestVisit} visit
 * @param {Team[]} teams
 */
function disqualifyForm(visit, teams) {
    const team = choice([["", "Choose…"], ...teams.map(({id, name}) => [id, name])]);
    team.required = true;
    return form(word => decide(visit, `${word} ${team.value}`, `Really ${word} ${team.selectedOptions[0].text}?`),
        el("div", {class: "row filters"}, field(visit.contest.homework ? "Student" : "Team", team),
            button("Disqualify", "disqualify"), button("Requalify", "requalify")));
}

/** @param {ContestVisit} visit */
function record(visit) {
    /** @returns {Promise<[Team[], {time: string, text: string}[]]>} */
    const load = () => Promise.all([readJson(`${visit.top}teams.json`), readDecisions(visit)]);
    return live(visit, load, ([teams, decisions]) => {
        const special = teams.filter(team => team.extension || team.disqualified);
        return [
            special.length > 0 && section("Exceptions", table("Exceptions", [
                ["Name", team => team.name, "name"],
                ["Extra time", team => team.extension !== 0 && length(team.extension)],
                ["Standing", team => team.disqualified && "Disqualified"],
            ], special)),
            section("Decisions so far", decisions.length === 0 ? empty("None yet.") : table("Decisions", [
                ["Time", decision => moment(decision.time)],
                ["Decision", decision => decision.text, "name"],
            ], [...decisions].reverse())),
        ];
    });
}

/**
 * @param {ContestVisit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    /** @type {Team[]} */
    const teams = await readJson(`${visit.top}teams.json`);
    const [clock, made] = await Promise.all([clockPanel(visit), record(visit)]);
    const content = [
        el("h1", {}, "Clock"), clock,
        section("More time", extendForm(visit, teams)),
        section("Disqualifying", disqualifyForm(visit, teams)),
        made,
    ];
    return {title: "Clock", content};
}
