/* The standings. With ?projector they fill the window and turn their own pages; ?public is the public's view. */
import {address, clockFace} from "../contest.js";
import {el} from "../dom.js";
import {count, moment, number} from "../format.js";
import {liveFile} from "../live.js";
import {choice, empty, heading, letter, notice, scrolling} from "../parts/widgets.js";
import {names, path, readJson} from "../tree.js";

/** In milliseconds: between reads of what may be a large file with many readers; and for a projector's page. */
const REST = 2000, PAGE_TIME = 10000;

/** @param {string} [length] as ICPC writes it, such as "1:04:09.000" */
function minutes(length = "0:00") {
    const [hours, rest] = length.split(":").map(Number);
    return hours * 60 + rest;
}

/**
 * @param {BoardCell} cell
 * @param {ListedProblem} [problem]
 */
function cellView(cell, problem) {
    const {num_judged: judged, num_pending: pending, score, first_to_solve: first} = cell;
    if (judged + pending === 0)
        return el("td");
    const whole = score === undefined ? cell.solved : score > 0 && score >= Number(problem?.max_score);
    const kind = whole ? "full" : pending ? "pending" : score ? "part" : "none";
    /** @type {(sign: string, word: string) => Content} */
    const mark = (sign, word) => [el("span", {"aria-hidden": "true"}, sign), el("span", {class: "unseen"}, word)];
    let result = pending ? mark("?", "pending") : mark("✗", "not solved");
    if (score !== undefined && judged > 0)
        result = [first && mark("★ ", "first: "), number(score), pending > 0 && mark(" ?", ", pending")];
    else if (whole)
        result = [first ? mark("★ ", "solved first, in minute ") : mark("✓ ", "solved in minute "), minutes(cell.time)];
    const tries = pending && judged ? `${judged} + ${pending}` : count(judged + pending, "try", "tries");
    return el("td", {class: `cell ${kind} ${first ? "first" : ""}`}, el("b", {}, result), el("small", {}, tries));
}

/**
 * Reads a board's text, and with it any names that it did not need before.
 * @param {string} top
 */
function boardReader(top) {
    /** @type {Map<string, ListedTeam>} */
    let teams = new Map();
    return async (/** @type {string} */ text) => {
        /** @type {Board} */
        const {rows, state} = JSON.parse(text);
        if (rows.some(row => !teams.has(row.team_id))) {
            /** @type {ListedTeam[]} */
            const listed = await readJson(`${top}clics/teams.json`);
            teams = new Map(listed.map(team => [team.id, team]));
        }
        const nameOf = (/** @type {string} */ id) => teams.get(id)?.display_name ?? teams.get(id)?.name ?? id;
        return {state, rows: rows.map(row => ({...row, name: nameOf(row.team_id)}))};
    };
}

/**
 * @param {Contest} contest
 * @param {ListedProblem[]} problems
 * @param {(BoardRow & {name: string})[]} rows
 */
function boardTable(contest, problems, rows) {
    const passFail = contest.scoreboard_type === "pass-fail";
    const byId = new Map(problems.map(problem => [problem.id, problem]));
    const columns = rows[0].problems.map(({problem_id: id}) => byId.get(id) ?? {id, label: id, name: id});
    /** @type {(kind: string, text: Content, title?: string) => HTMLElement} */
    const head = (kind, text, title) => el("th", {scope: "col", class: kind, title}, text);
    const line = (/** @type {typeof rows[number]} */ row) => {
        const own = row.team_id === contest.you.team;
        return el("tr", {class: own && "own"},
            el("td", {class: "n"}, row.rank),
            el("th", {scope: "row", class: "name"}, el("bdi", {}, row.name), own && el("small", {}, " (you)")),
            el("td", {class: "n"}, el("b", {}, number(row.score.num_solved ?? row.score.score ?? 0))),
            passFail && el("td", {class: "n"}, minutes(row.score.total_time)),
            row.problems.map(cell => cellView(cell, byId.get(cell.problem_id))));
    };
    return scrolling("Standings", el("table", {class: "board"},
        el("thead", {}, el("tr", {},
            head("n", "Rank"), head("", contest.homework ? "Student" : "Team"),
            head("n", passFail ? "Solved" : "Score"), passFail && head("n", "Time"),
            columns.map(problem => head("cell", letter(contest, problem) || problem.name, problem.name)))),
        el("tbody", {}, rows.map(line))));
}

/**
 * @param {Board["state"]} state
 * @param {boolean} seesAll
 */
function freezeNotice({frozen, thawed}, seesAll) {
    if (!frozen || thawed)
        return null;
    if (seesAll)
        return notice("warn", `Only staff see this. For all others it has been frozen since ${moment(frozen)}.`);
    return notice("plain", `Frozen: submissions since ${moment(frozen)} are shown as pending.`);
}

/** @param {AbortSignal} signal */
function turnPages(signal) {
    const timer = setInterval(() => {
        const atEnd = scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
        scrollTo(0, atEnd ? 0 : scrollY + innerHeight * 0.8);
    }, PAGE_TIME);
    signal.addEventListener("abort", () => clearInterval(timer));
}

/**
 * The address of this screen with one part of its query set, or with null removed.
 * @param {ContestVisit} visit
 * @param {string} key
 * @param {string | null} value
 */
function addressWith(visit, key, value) {
    const query = new URLSearchParams(visit.query);
    query.delete(key);
    if (value !== null)
        query.set(key, value);
    return address(visit, `scoreboard?${query}`);
}

/**
 * @param {ContestVisit} visit
 * @param {string} top
 * @param {boolean} canBePublic
 */
async function controls(visit, top, canBePublic) {
    const {query, contest} = visit;
    /** @type {[string[], Named[]]} */
    const [ids, groups] = await Promise.all([names(`${top}groups/`), readJson(`${top}clics/groups.json`)]);
    const options = ids.map(id => [id, groups.find(group => group.id === id)?.name ?? id]);
    const group = choice([["", "All groups"], ...options], query.get("group"));
    group.id = "group";
    group.setAttribute("aria-label", "Group");
    group.addEventListener("change", () => location.replace(addressWith(visit, "group", group.value || null)));
    /** @type {(label: string, key: string, value: string | null) => HTMLElement} */
    const link = (label, key, value) => el("a", {class: "button", href: addressWith(visit, key, value)}, label);
    const other = query.has("public") ? link("Staff's view", "public", null) : link("Public view", "public", "");
    return [ids.length > 1 && group, canBePublic && other,
        (canBePublic || contest.you.role !== "staff") && link("Projector", "projector", "")];
}

/**
 * @param {ContestVisit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    const {contest, query} = visit;
    const staff = contest.you.role === "staff", projector = query.has("projector");
    const canBePublic = staff && contest.standings === "public";
    /* A projector never shows what the freeze hides, whoever is logged in. */
    const asPublic = staff && (projector || query.has("public"));
    const top = asPublic ? `${visit.top}public/` : visit.top;
    const group = query.get("group");
    const file = top + (group ? path`groups/${group}/scoreboard.json` : "scoreboard.json");
    /** @type {ListedProblem[]} */
    const problems = await readJson(`${top}clics/problems.json`);
    const signs = contest.scoreboard_type === "pass-fail" ? ["✓ solved, in that minute", "✗ not solved"] : [];
    const legend = el("p", {class: "row legend"},
        [...signs, "★ solved first", "? pending"].map(sign => el("span", {}, sign)));
    const board = await liveFile(visit, file, boardReader(top), ({state, rows}) => [
        freezeNotice(state, staff && !asPublic),
        contest.state.name === "pending" && notice("plain", "It has not started yet."),
        rows.length ? [boardTable(contest, problems, rows), legend] : empty("No teams yet."),
    ], REST);
    if (!projector)
        return {
            title: "Scoreboard", wide: problems.length > 9,
            content: [heading("Scoreboard", await controls(visit, top, canBePublic)), board],
        };
    turnPages(visit.signal);
    const leave = el("a", {href: addressWith(visit, "projector", null), class: "leave"}, "Leave");
    return {title: "Scoreboard", content: [heading(contest.name, clockFace(() => visit.contest), leave), board]};
}
