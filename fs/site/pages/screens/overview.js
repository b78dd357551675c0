/* A contest's or homework's first screen: its problems, how the reader stands on each, and its rules. */
import {address, clockOf, readProblems} from "../contest.js";
import {el} from "../dom.js";
import {count, deadline, length, moment, number} from "../format.js";
import {live} from "../live.js";
import {empty, facts, letter, notice, section} from "../parts/widgets.js";
import {path, readJson} from "../tree.js";

const COUNTS = {
    "best": "Your best submission", "last": "Your last submission", "best-subtask": "Your best result on each group",
};

/**
 * @param {Contest} contest
 * @param {Problem} problem
 * @param {OwnScore["problems"][number]} [own]
 */
function standing(contest, problem, own) {
    const scored = contest.scoreboard_type === "score";
    if (!own || own.judged + own.pending === 0)
        return el("span", {class: "dim"}, scored ? count(problem.points, "point") : own && "Not tried");
    const whole = scored ? own.points >= own.max_points : own.solved;
    const kind = whole ? "full" : own.judged === 0 ? "pending" : own.points > 0 && scored ? "part" : "none";
    const result = scored ? `${number(own.points)} / ${number(own.max_points)}` : whole ? "Solved" : "Not solved";
    const remarks = [
        count(own.judged + own.pending, "try", "tries"),
        own.pending > 0 && own.judged > 0 && `${own.pending} being judged`,
        own.days_late > 0 && `${count(own.days_late, "day")} late`,
    ];
    return [
        el("span", {class: "dim"}, remarks.filter(Boolean).join(", ")),
        el("span", {class: `pill ${kind}`}, whole && "✓ ", own.judged === 0 ? "Being judged" : result),
    ];
}

/**
 * @param {ContestVisit} visit
 * @param {Problem[]} problems
 * @param {OwnScore} [score]
 */
function problemList(visit, problems, score) {
    const {contest} = visit;
    if (problems.length === 0)
        return empty("The problems will appear here at the start. There is no need to reload.");
    const item = (/** @type {Problem} */ problem) => el("li", {},
        letter(contest, problem),
        el("a", {href: address(visit, path`problems/${problem.id}`)}, problem.name),
        standing(contest, problem, score?.problems.find(own => own.id === problem.id)));
    const most = problems.reduce((sum, problem) => sum + problem.points, 0);
    const total = score && contest.scoreboard_type === "score" && `${number(score.points)} of ${count(most, "point")}`;
    return [el("ul", {class: "problems"}, problems.map(item)), total && el("p", {class: "total"}, "In all: ", total)];
}

/** @param {Contest} contest */
function rules(contest) {
    const clock = clockOf(contest);
    /** @type {(name: string, time: number) => [string, string] | false} */
    const when = (name, time) => time > 0 && [name, deadline(time)];
    const passFail = contest.scoreboard_type === "pass-fail";
    return facts([
        when("Start", clock.start),
        when("Scoreboard freezes", clock.freeze),
        when("Due", clock.due),
        when(contest.homework ? "Closes" : "End", clock.end),
        contest.late_penalty > 0 && ["Late work loses", `${number(contest.late_penalty * 100)}% for each day begun`],
        passFail && contest.penalty_time > 0 && ["A rejected try costs", length(contest.penalty_time)],
        !passFail && ["What counts", COUNTS[contest.counts]],
        Boolean(contest.max_submissions) && ["Submissions", `${contest.max_submissions} for each problem`],
        contest.min_interval > 0 && ["Between submissions", length(contest.min_interval)],
        Boolean(contest.languages?.length) && ["Languages", contest.languages?.join(", ")],
    ]);
}

/** @param {ContestVisit} visit */
async function readState({top, contest}) {
    /** @type {[OwnScore | undefined, Message[]]} */
    const [score, messages] = await Promise.all([
        contest.you.role === "team" ? readJson(`${top}score.json`) : undefined,
        readJson(`${top}clics/clarifications.json`),
    ]);
    const announced = messages.filter(message => !message.from_team_id && !message.to_team_ids).pop();
    return {score, announced, contest: {...contest, revision: 0}};
}

/**
 * @param {ContestVisit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    const problems = await readProblems(visit);
    const body = await live(visit, () => readState(visit), ({score, announced, contest}) => [
        el("h1", {}, contest.name),
        contest.you.name && el("p", {class: "dim"}, contest.you.name),
        contest.you.disqualified && notice("bad", "You are disqualified, and cannot submit. Ask the staff."),
        announced && notice("plain", el("b", {}, `Announced at ${moment(announced.time)}: `), announced.text),
        problemList(visit, problems, score),
        section("Times and rules", rules(contest)),
    ]);
    return {title: "Problems", content: body};
}
