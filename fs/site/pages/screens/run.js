/* One run: its result and source. Staff also get its logs, and may override or ignore it. */
import {address} from "../contest.js";
import {el, fill} from "../dom.js";
import {moment} from "../format.js";
import {live, takingTurns} from "../live.js";
import {readRun, resultView, whileUnfinished} from "../parts/result.js";
import {countingNotice, readRuns} from "../parts/run_table.js";
import {
    block, button, choice, copyButton, download, facts, field, form, heading, notice, section, VERDICTS,
} from "../parts/widgets.js";
import {session} from "../session.js";
import {filesBelow, names, nested, path, read, readJson, readStart, remove, write} from "../tree.js";

/** Of one file, in bytes. A project's other files are read when they are opened. */
const LONGEST_SHOWN = 131072, FILES_OPEN = 5;

/**
 * @param {string} file
 * @param {string} name
 */
async function fileView(file, name) {
    const start = await readStart(file, LONGEST_SHOWN);
    const save = download(file, name.slice(name.lastIndexOf("/") + 1), "Download");
    if (!start)
        return block(name, "(not text)", save);
    const lines = start.text.replace(/\n$/, "").split("\n").map(line => el("span", {class: "line"}, `${line}\n`));
    return block(name, [lines, start.cut && "…"], save, !start.cut && copyButton(start.text, name));
}

/**
 * A file that is read only once someone asks for it.
 * @param {string} file
 * @param {string} name
 */
function foldedFile(file, name) {
    const body = el("div");
    const load = async () => fill(body, await fileView(file, name).catch(error => notice("bad", error.message)));
    return el("details", {toggle: load}, el("summary", {}, name), body);
}

/**
 * @param {string} folder
 * @param {Job} job
 */
async function sourceView(folder, job) {
    if (!job.files)
        return section("Source", await fileView(`${folder}source`, job.name));
    const files = await filesBelow(`${folder}files/`);
    const views = await Promise.all(files.map(name => {
        return (files.length > FILES_OPEN ? foldedFile : fileView)(`${folder}files/${nested(name)}`, name);
    }));
    const all = el("p", {}, download(`${folder}source`, "source.zip", "Download all as a zip"));
    return section("Source", all, views);
}

/**
 * @param {string} folder
 * @param {boolean} scored
 */
function overrideForm(folder, scored) {
    const verdicts = Object.entries(VERDICTS).filter(([name]) => !["JE", "VE", scored ? "" : "PA"].includes(name));
    const verdict = choice([["", "Choose…"], ...verdicts]);
    verdict.required = true;
    const percent = el("input", {type: "number", min: 0, max: 100, step: 0.01, required: true, disabled: true});
    const percentField = field("Percent", percent);
    percentField.hidden = true;
    verdict.addEventListener("change", () => {
        percentField.hidden = percent.disabled = verdict.value !== "PA";
    });
    const reason = el("input", {required: true});
    /** @param {string} pressed */
    async function rule(pressed) {
        /* A score is always given, since a reason that begins with a number would be taken for one. */
        const score = {AC: "1", PA: `${Math.round(percent.valueAsNumber * 100)}/10000`}[verdict.value] ?? "0";
        await write(folder + pressed, `${pressed === "override" ? `${verdict.value} ${score} ` : ""}${reason.value}\n`);
        reason.value = "";
        return pressed === "override" ? "The verdict is overridden." : "The submission is ignored.";
    }
    return form(rule,
        el("div", {class: "row filters"}, field("Verdict", verdict), percentField, field("Reason", reason)),
        el("div", {class: "row"}, button("Override the verdict", "override"),
            el("button", {value: "ignored", formnovalidate: true}, "Ignore the submission")));
}

/** @param {string} folder */
async function readRulings(folder) {
    const files = await names(folder);
    const made = ["override", "ignored"].filter(name => files.includes(name));
    const rulings = await Promise.all(made.map(async name => ({name, line: await read(folder + name)})));
    const serials = files.includes("history") ? await names(`${folder}history/`) : [];
    const earlier = await Promise.all(serials.map(serial => read(`${folder}history/${serial}/verdict`)));
    return {files, rulings, earlier};
}

/**
 * @param {Visit} visit
 * @param {string} folder
 * @param {boolean} scored
 */
async function staffSection(visit, folder, scored) {
    const inTurn = takingTurns();
    const undo = async (/** @type {string} */ name) => void await inTurn(() => remove(folder + name));
    const record = await live(visit, () => inTurn(() => readRulings(folder)), ({files, rulings, earlier}) => [
        rulings.map(({name, line}) => form(undo, notice("plain",
            el("b", {}, name === "override" ? "Overridden: " : "Ignored: "), line.trim(), " ",
            button("Undo", name, "small")))),
        earlier.length > 0 && block("Earlier results", earlier.join("")),
        files.includes("logs.txt") && foldedFile(`${folder}logs.txt`, "logs.txt"),
        files.includes("files.zip") && el("p", {}, download(`${folder}files.zip`, "files.zip", "Download its outputs")),
    ]);
    return el("section", {class: "panel"}, el("h2", {}, "For staff"), overrideForm(folder, scored), record);
}

/**
 * @param {Visit} visit
 * @param {Job} job
 * @param {number} id
 */
async function readListed(visit, job, id) {
    const {runs} = await readRuns(visit, {team: job.user ?? "", before: String(id + 1)});
    return runs.find(run => run.id === id);
}

/**
 * @param {AnyVisit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    const {contest, names: [id]} = visit;
    const folder = visit.top + path`runs/${id}/`;
    const staff = contest ? contest.you.role === "staff" : session.staff;
    const scored = contest?.scoreboard_type !== "pass-fail";
    /** @type {Job} */
    const job = await readJson(`${folder}job.json`);
    const [counting, result, source, ruling] = await Promise.all([
        contest && job.user && live(visit, () => readListed(visit, job, Number(id)), countingNotice),
        live(visit, () => readRun(folder), (run, before) => resultView(run, before, scored), {every: whileUnfinished}),
        sourceView(folder, job),
        staff && staffSection(visit, folder, scored),
    ]);
    const problem = job.problem.replace(/.*\//, "");
    const title = `Submission #${id}`;
    const rejudge = staff && contest &&
        el("a", {class: "button", href: address(visit, path`rejudges?run=${id}`)}, "Rejudge…");
    const about = facts([
        ["Problem", contest ? el("a", {href: address(visit, path`problems/${problem}`)}, problem) : job.problem],
        staff && ["From", job.user ?? (contest ? "staff" : job.owner || "staff")],
        ["Language", job.language],
        ["Received", moment(job.submitted_at)],
    ]);
    return {title, content: [heading(title, rejudge), about, counting, result, ruling, source]};
}
