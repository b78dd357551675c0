/* Uploading a contest, a homework or a problem, and reading the grader's warnings or its reason for refusing. */
import {el} from "../dom.js";
import {live} from "../live.js";
import {fileChooser} from "../parts/choose_files.js";
import {ARCHIVE_ENDING, contentOf, zip} from "../parts/pack.js";
import {button, choice, empty, field, form, notice, section} from "../parts/widgets.js";
import {names, path, read, write} from "../tree.js";

/**
 * The name of the chosen archive or folder.
 * @param {Chosen[]} files
 */
function suggestedId([first]) {
    if (first?.name.includes("/"))
        return first.name.split("/")[0];
    return first && ARCHIVE_ENDING.test(first.name) ? first.name.replace(ARCHIVE_ENDING, "") : "";
}

/**
 * @param {string} folder
 * @param {string} id
 * @param {Chosen[]} files
 * @returns {Promise<Content>}
 */
async function install(folder, id, files) {
    if (files.length === 0)
        throw new Error("Choose an archive or a folder first.");
    const taken = (await names(`${folder}/`)).includes(id);
    if (taken && !confirm(`${id} is already installed. Replace it? Its submissions are kept.`))
        return null;
    const ending = files.length === 1 && files[0].name.match(ARCHIVE_ENDING)?.[0];
    const name = id + (ending || ".zip").toLowerCase();
    await write(path`${folder}/${name}`, ending ? new Blob([await contentOf(files[0])]) : await zip(files));
    const [outcome, ...warnings] = (await read(path`wait/${name}`)).trim().split("\n");
    if (!outcome.startsWith("INSTALLED"))
        throw new Error([outcome, ...warnings].join("\n"));
    const link = folder === "contests" && el("a", {href: path`#/contests/${id}/`}, "Open it.");
    return [
        notice("good", `${id} is installed. `, link),
        warnings.map(line => notice("warn", line.replace(/^WARNING /, ""))),
    ];
}

/**
 * @param {string} title
 * @param {Content[]} items
 */
function installed(title, items) {
    const listed = el("ul", {class: "files"}, items.map(item => el("li", {}, item)));
    return section(title, items.length ? listed : empty("None yet."));
}

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    const kind = choice([["contests", "Contest or homework"], ["problems", "Problem by itself"]]);
    const id = el("input", {required: true, spellcheck: "false", autocapitalize: "none"});
    const chooser = fileChooser("Drop a zip, a tar.gz or a folder here.", files => {
        id.value = suggestedId(files);
    });
    chooser.catchDrops(visit.signal);
    const load = () => Promise.all([names("contests/"), names("problems/")]);
    const content = [
        el("h1", {}, "Install"),
        el("div", {class: "panel"}, form(() => install(kind.value, id.value.trim(), chooser.files()),
            chooser.element,
            el("div", {class: "row filters"}, field("Kind", kind), field("Id", id),
                button("Install", "", "primary")))),
        await live(visit, load, ([contests, problems]) => [
            installed("Contests and homework", contests.map(name => el("a", {href: path`#/contests/${name}/`}, name))),
            installed("Problems by themselves", problems),
        ]),
    ];
    return {title: "Install", content};
}
