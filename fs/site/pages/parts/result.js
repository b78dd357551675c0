/* A run's result, with as much as the reader's copy of details.json holds. */
import {el, speak} from "../dom.js";
import {bytes, count, number} from "../format.js";
import {OFTEN, refresh} from "../live.js";
import {names, path, read, readJson} from "../tree.js";
import {block, notice, table, tag, verdictLabel, VERDICTS} from "./widgets.js";

/** Failed cases that are explained without a click. */
const OPEN_CASES = 3;

/** @typedef {{state: string, files: string[], details?: Details}} RunState */

/**
 * @param {string} folder the run's, with a last slash
 * @returns {Promise<RunState>}
 */
export async function readRun(folder) {
    /* In this order, a run that is final has its result. */
    const state = (await read(`${folder}state`)).trim();
    const files = await names(folder);
    const details = files.includes("details.json") ? await readJson(`${folder}details.json`) : undefined;
    return {state, files, details};
}

/** @param {RunState} run */
function isUnfinished({state}) {
    return state !== "final" && state !== "ignored";
}

/**
 * For a live part: that a runner has taken a run, or has judged one of the staff's, is no change of contest.json.
 * @param {RunState} [run]
 */
export function whileUnfinished(run) {
    return run && isUnfinished(run) ? OFTEN : Infinity;
}

/**
 * Has the screen read again the moment that a name has its verdict.
 * @param {Visit} visit
 * @param {string} name
 */
export function refreshOnVerdict({top, signal}, name) {
    /* A browser has few connections to a site, so this one is not kept for long. */
    const waiting = new AbortController();
    setTimeout(() => waiting.abort(), 15000);
    signal.addEventListener("abort", () => waiting.abort());
    read(top + path`wait/${name}`, waiting.signal).then(refresh, () => {});
}

/**
 * @param {Excerpt} excerpt
 * @param {boolean} marked whether to mark the word at which the two sides part
 * @returns {Content}
 */
function excerptText({before = "", after = "", cut_before, cut_after}, marked) {
    const start = cut_before ? "…" : "", end = cut_after ? "…" : "";
    if (!marked)
        return start + before + after + end;
    const [word] = after.match(/^(\S+|[^\S\n]+)?/) ?? [""];
    const visible = word.replaceAll(" ", "␣").replaceAll("\t", "⇥").replaceAll("\r", "␍");
    const nothing = el("i", {}, after ? "end of line" : "end");
    const mark = el("mark", {}, el("span", {class: "unseen"}, "first difference: "), visible || nothing);
    return [start, before, mark, after.slice(word.length), end];
}

/** @param {Case} one */
function explanation({shown = {}, mismatch, message, stderr, meta}) {
    const marked = shown.marked !== false && Boolean(shown.expected && shown.output);
    /** @type {(caption: string, excerpt: Excerpt | undefined, mark: boolean) => Content} */
    const side = (caption, excerpt, mark) => {
        const from = excerpt?.line && excerpt.line > 1 ? `, from line ${excerpt.line}` : "";
        return excerpt && block(caption + from, excerptText(excerpt, mark));
    };
    const where = shown.file ? ` in ${shown.file}` : "";
    const token = (/** @type {string | undefined} */ text) => text === undefined ? "the end" : el("code", {}, text);
    return [
        message && el("p", {class: "typed"}, message),
        meta?.signal && el("p", {}, `It was stopped by ${meta.signal}.`),
        Number(meta?.exit_status) > 0 && el("p", {}, `It ended with the exit status ${meta?.exit_status}.`),
        mismatch && el("p", {}, `Line ${mismatch.line}, column ${mismatch.column}: expected `, token(mismatch.expected),
            ", but got ", token(mismatch.output), "."),
        shown.arguments && el("p", {}, "Arguments: ", el("code", {}, shown.arguments)),
        shown.files && el("p", {}, "Files given: ", el("code", {}, shown.files)),
        (shown.input || shown.expected || shown.output) && el("div", {class: "sides"},
            side("Input", shown.input, false),
            side(`Expected${where}`, shown.expected, marked),
            side(`Output${where}`, shown.output, marked)),
        stderr && block("Error output", stderr),
    ].filter(Boolean);
}

/** @param {Scored} scored */
function pointsOf({contest_score = 0, max_score = 0}) {
    return `${number(contest_score)} / ${number(max_score)}`;
}

/**
 * @param {Case} one
 * @param {boolean} scored
 * @param {{left: number}} opened how many more may be open
 */
function caseRow(one, scored, opened) {
    const {time, memory} = one.meta ?? {};
    const measures = one.skipped ? "skipped" : [
        time !== undefined && `${time.toFixed(3)} s`, memory && bytes(memory), scored && one.max_score && pointsOf(one),
    ].filter(Boolean).join(" · ");
    const verdict = one.skipped ? "–" : one.verdict ?? "?";
    const line = [tag(verdict), el("bdi", {}, one.name), el("span", {class: "dim"}, measures)];
    const why = explanation(one);
    if (why.length === 0)
        return el("li", {}, el("div", {class: "case"}, line));
    const open = one.verdict !== "AC" && !one.skipped && opened.left-- > 0;
    return el("li", {}, el("details", {open}, el("summary", {class: "case"}, line), why));
}

/**
 * @param {Group[]} groups
 * @param {boolean} scored
 */
function groupsAndCases(groups, scored) {
    const cases = groups.flatMap(group => group.cases ?? []);
    const passed = cases.filter(one => one.verdict === "AC").length;
    const opened = {left: OPEN_CASES};
    /* An exercise's groups are only the visible and the hidden cases, and each of those scores by itself. */
    const isExercise = cases.some(one => one.hidden !== undefined);
    const gatherCases = groups.length > 1 && groups.length < cases.length && !isExercise;
    const groupsMatter = cases.length === 0 ? groups.length > 0 : gatherCases;
    return [
        groupsMatter && table("Groups", [
            ["Group", group => group.group],
            ["Verdict", group => group.verdict && verdictLabel(group.verdict)],
            scored && ["Points", pointsOf, "n"],
        ], groups),
        cases.length > 0 && [
            el("p", {class: "dim"}, `${passed} of ${count(cases.length, "case")} passed.`),
            el("ul", {class: "cases"}, cases.map(one => caseRow(one, scored, opened))),
        ],
    ];
}

/**
 * @param {Details} details
 * @param {boolean} scored whether points mean anything here
 */
function detailsView(details, scored) {
    const {override} = details;
    const verdict = details.verdict === "PA" && !scored ? "WA" : details.verdict;
    const blameless = verdict === "JE" || verdict === "VE";
    return [
        el("p", {class: "outcome"}, verdictLabel(verdict),
            scored && !blameless && el("span", {class: "points"}, pointsOf(details), " points")),
        blameless && notice("warn", "The grader could not judge this. That does not count against the program."),
        override && notice("plain", "Set by ", override.by ?? "the jury",
            override.judged && ` in place of ${override.judged}`, ": ", override.reason),
        details.source_note && notice("plain", details.source_note),
        details.judge_error && block("Why it could not be judged", details.judge_error),
        details.compile_error && block("The compiler says", details.compile_error.replace(/^Main:\n/, "")),
        groupsAndCases(details.groups ?? [], scored),
    ];
}

/**
 * @param {RunState} run
 * @param {RunState | undefined} before what was on show until now
 * @param {boolean} scored
 */
export function resultView(run, before, scored) {
    const {state, details} = run;
    if (before && details && details.verdict !== before.details?.verdict)
        speak(`Verdict: ${VERDICTS[details.verdict]}`);
    const held = state.startsWith("waiting: ") && notice("warn", `It is still ${state}.`);
    return [
        state === "ignored" && notice("warn", "Staff have set this submission aside. It counts for nothing."),
        isUnfinished(run) && details && notice("plain", "It is being judged again. This is its result until then."),
        isUnfinished(run) && !details && el("p", {class: "outcome"}, verdictLabel(undefined)),
        held,
        details && detailsView(details, scored),
    ];
}
