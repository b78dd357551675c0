/* Everyone's marks, exactly as marks.csv has them, and the results to download. */
import {address} from "../contest.js";
import {el} from "../dom.js";
import {live} from "../live.js";
import {download, empty, heading, section, table} from "../parts/widgets.js";
import {path, read} from "../tree.js";

const DOWNLOADS = [
    ["scoreboard.csv", "The standings, for a spreadsheet"],
    ["scoreboard.json", "The standings, in ICPC's format"],
    ["event-feed.ndjson", "ICPC's event feed, for a resolver"],
];

/**
 * The grader's CSV has no line break in a field, and puts an apostrophe before one that looks like a formula.
 * @param {string} line
 */
function fieldsOf(line) {
    const fields = [...`${line},`.matchAll(/(?:"((?:[^"]|"")*)"|([^,]*)),/g)];
    return fields.map(([, quoted, plain]) => (plain ?? quoted.replaceAll('""', '"')).replace(/^'(?= *[=+@-])/, ""));
}

/**
 * The columns are the student, their id, each problem, the days late, the total and a note.
 * @param {ContestVisit} visit
 * @param {string} csv
 */
function marksTable(visit, csv) {
    const [header, ...rows] = csv.trimEnd().split("\n").map(fieldsOf);
    if (rows.length === 0)
        return empty("There is nobody to mark yet.");
    const late = header.length - 3;
    /** @type {(title: string, index: number) => [string, (row: string[]) => Content, string]} */
    const mark = (title, index) => [title, row => row[index + 2], "n"];
    const name = (/** @type {string[]} */ row) => el("a", {href: address(visit, path`runs?team=${row[1]}`)}, row[0]);
    return table("Marks", [
        [visit.contest.homework ? "Student" : "Team", name, "name"],
        ...header.slice(2, late).map(mark),
        ["Days late", row => row[late] !== "0" && row[late], "n"],
        ["Total", row => el("b", {}, row[late + 1]), "n"],
        ["Note", row => row[late + 2], "name dim"],
    ], rows);
}

/**
 * @param {ContestVisit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    const {top, contest} = visit;
    const save = download(`${top}marks.csv`, `${contest.id}-marks.csv`, "Download marks.csv");
    save.className = "button primary";
    const others = DOWNLOADS.map(([file, meaning]) => {
        return el("li", {}, download(top + file, `${contest.id}-${file}`, file), ` ${meaning}`);
    });
    const content = [
        heading("Marks", save),
        await live(visit, () => read(`${top}marks.csv`), csv => marksTable(visit, csv)),
        section("Other results", el("ul", {class: "files"}, others)),
    ];
    return {title: "Marks", content};
}
