/* The whole grader at a glance: what waits, and what each runner is doing. */
import {el} from "../dom.js";
import {count, moment} from "../format.js";
import {live, OFTEN} from "../live.js";
import {empty, facts, notice, section, table, verdictLabel} from "../parts/widgets.js";
import {readJson} from "../tree.js";

/** @param {Status["queue"]} queue */
function runnersTable({runners, running}) {
    /** @param {string} name */
    function work(name) {
        const claims = running.filter(claim => claim.name === name).map(claim => el("div", {},
            claim.id ? el("a", {href: `#/runs/${claim.id}`}, `#${claim.id}`) : "A trial",
            ` ${claim.run_name}, since ${moment(claim.started_at)}; ${count(claim.cases_done, "case")} done`));
        return claims.length ? claims : el("span", {class: "dim"}, "Idle");
    }
    if (runners.length === 0)
        return notice("bad", "No runner is connected, so nothing is being judged.");
    return table("Runners", [["Runner", name => name], ["Doing", work, "name"]], runners);
}

/** @param {Status} status */
function statusView({queue, runs, verdicts, store_error, version, started_at}) {
    const given = Object.entries(verdicts).filter(([, total]) => total > 0);
    const figures = facts([
        ["Waiting", queue.run_queue_length], ["Being judged", queue.running.length],
        ["Runners", queue.runners.length], ["Submissions in all", runs],
    ]);
    figures.classList.add("figures");
    return [
        store_error && notice("bad", `The grader cannot store: ${store_error}`),
        Object.entries(queue.no_runner).map(([lack, total]) => {
            return notice("warn", `${count(total, "submission waits", "submissions wait")} for a runner with ${lack}.`);
        }),
        figures,
        section("Runners", runnersTable(queue)),
        section("Verdicts", given.length === 0 ? empty("None yet.") : table("Verdicts", [
            ["Verdict", ([verdict]) => verdictLabel(verdict)], ["Submissions", ([, total]) => total, "n"],
        ], given)),
        el("p", {class: "dim"}, `gradefs ${version}, running since ${moment(started_at)}`),
    ];
}

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    const status = await live(visit, () => readJson("status"), statusView, {every: () => OFTEN});
    return {title: "Queue", content: [el("h1", {}, "Queue"), status]};
}
