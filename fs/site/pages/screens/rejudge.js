/* One staged rejudge: how far it is, what it would change, and applying or discarding it. */
import {address} from "../contest.js";
import {el} from "../dom.js";
import {count, number, parseLine} from "../format.js";
import {live, takingTurns} from "../live.js";
import {button, empty, form, notice, section, table, tag} from "../parts/widgets.js";
import {path, read, readJson, remove, write} from "../tree.js";

/** @param {string} folder */
async function readRejudge(folder) {
    const {word, fields} = parseLine(await read(`${folder}/state`));
    /** @type {Changes | undefined} */
    const changes = word === "ready" ? await readJson(`${folder}/changes.json`) : undefined;
    return {state: word, runs: Number(fields.runs), judged: Number(fields.judged), changes};
}

/**
 * @param {ContestVisit} visit
 * @param {Changes} changes
 */
function changesView(visit, {runs, ranks, outdated}) {
    const who = visit.contest.homework ? "Student" : "Team";
    /** @type {(verdict: string, score: number) => Content} */
    const result = (verdict, score) => [tag(verdict ?? "…"), score > 0 && score < 1 && ` ${number(score * 100)}%`];
    const remark = (/** @type {Changes["runs"][number]} */ run) => [
        run.overridden && el("em", {}, " but its override stays"), run.ignored && el("em", {}, " but it is ignored"),
    ];
    return [
        outdated > 0 && notice("warn", `${count(outdated, "submission")} changed meanwhile, and will be left alone.`),
        section("Results that would change", runs.length === 0 ? empty("None.") : table("Results", [
            ["Number", run => el("a", {href: address(visit, `runs/${run.run}`)}, `#${run.run}`)],
            [who, run => run.team ?? "staff", "name"],
            ["Problem", run => run.problem.replace(/.*\//, "")],
            ["Now", run => result(run.old_verdict, run.old_score)],
            ["After", run => [result(run.verdict, run.score), remark(run)]],
        ], runs)),
        section("Ranks that would change", ranks.length === 0 ? empty("None.") : table("Ranks", [
            [who, team => team.name, "name"],
            ["Now", team => team.old_rank, "n"],
            ["After", team => `${team.rank < team.old_rank ? "↑" : "↓"} ${team.rank}`, "n"],
        ], ranks)),
    ];
}

/**
 * @param {ContestVisit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    const folder = visit.top + path`rejudges/${visit.names[0]}`;
    /** @param {string} pressed */
    async function decide(pressed) {
        if (pressed === "apply") {
            await write(`${folder}/apply`, "apply\n");
            return;
        }
        await inTurn(async () => {
            await remove(folder);
            gone.abort();
        });
        location.hash = address(visit, "rejudges");
    }
    function readUnlessGone() {
        gone.signal.throwIfAborted();
        return readRejudge(folder);
    }
    const inTurn = takingTurns();
    const gone = new AbortController();
    visit.signal.addEventListener("abort", () => gone.abort());

    const body = await live(gone, () => inTurn(readUnlessGone), ({state, runs, judged, changes}) => [
        state === "empty" && notice("plain", "No submission was selected."),
        state === "judging" && el("p", {}, el("label", {},
            `${judged} of ${count(runs, "submission")} judged `, el("progress", {value: judged, max: runs}))),
        state === "applied" && notice("good", "It is applied."),
        changes && [el("p", {}, `${count(runs, "submission")} judged again. Nobody else sees this yet.`),
            changesView(visit, changes)],
        form(decide, el("div", {class: "row"},
            changes && button("Apply", "apply", "primary"),
            button(state === "applied" ? "Remove from the list" : "Discard", "discard"))),
    ], {every: ({state}) => state === "judging" ? 1000 : Infinity});
    const title = `Rejudge ${visit.names[0]}`;
    return {title, content: [el("h1", {}, title), body]};
}
