/* Choosing files or a folder, by a button or by dropping them. */
import {el, fill} from "../dom.js";
import {bytes, count} from "../format.js";

/** The grader leaves these out, so they need not be sent. */
const UNWANTED = /(^|\/)(\.git|node_modules|\.venv|__pycache__)\//;

const NAMES_SHOWN = 8;

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Chosen[]>}
 */
async function filesOf(entry) {
    const name = entry.fullPath.slice(1);
    if (entry.isFile) {
        const dropped = /** @type {FileSystemFileEntry} */ (entry);
        return [{name, file: await new Promise((resolve, reject) => dropped.file(resolve, reject))}];
    }
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    const found = [];
    /* A folder is read in batches, until one is empty. */
    while (!UNWANTED.test(`${name}/`)) {
        /** @type {FileSystemEntry[]} */
        const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
        if (batch.length === 0)
            break;
        found.push(await Promise.all(batch.map(filesOf)));
    }
    return found.flat(2);
}

/** @param {DataTransfer} transfer */
async function droppedFiles(transfer) {
    const found = [...transfer.items].map(item => {
        const entry = item.webkitGetAsEntry(), file = item.getAsFile();
        return entry ? filesOf(entry) : file ? [{name: file.name, file}] : [];
    });
    return (await Promise.all(found)).flat();
}

/** @param {Chosen[]} files */
function describe(files) {
    const names = files.slice(0, NAMES_SHOWN).map(({name}) => name).join(", ");
    const size = files.reduce((sum, {file}) => sum + file.size, 0);
    const more = files.length > NAMES_SHOWN && " and more";
    return [el("b", {}, `${count(files.length, "file")}, ${bytes(size)}: `), names, more];
}

/**
 * @param {string} hint
 * @param {(files: Chosen[]) => void} changed
 */
export function fileChooser(hint, changed = () => {}) {
    /** @type {Chosen[]} */
    let chosen = [];
    const summary = el("p", {role: "status"}, hint);
    const clearButton = el("button", {type: "button", hidden: true, click: () => take([])}, "Remove");

    /** @param {Chosen[]} files */
    function take(files, otherwise = hint) {
        chosen = files.filter(({name}) => !UNWANTED.test(name));
        fill(summary, chosen.length ? describe(chosen) : otherwise);
        clearButton.hidden = chosen.length === 0;
        changed(chosen);
    }

    /**
     * @param {string} label
     * @param {boolean} folder
     */
    function picker(label, folder) {
        const input = el("input", {type: "file", class: "unseen", multiple: true, webkitdirectory: folder});
        input.addEventListener("change", () => {
            take([...input.files ?? []].map(file => ({name: file.webkitRelativePath || file.name, file})));
            /* So that the same file can be chosen again, once it is edited. */
            input.value = "";
        });
        return el("label", {class: "button"}, input, label);
    }

    const buttons = [picker("Choose files", false), picker("Choose a folder", true), clearButton];
    const element = el("div", {class: "drop"}, summary, el("div", {class: "row"}, buttons));

    /**
     * Lets files be dropped anywhere on the page, where a miss would make the browser leave it.
     * @param {AbortSignal} signal
     */
    function catchDrops(signal) {
        addEventListener("dragover", event => {
            if (!event.dataTransfer?.types.includes("Files"))
                return;
            event.preventDefault();
            element.classList.add("over");
        }, {signal});
        addEventListener("dragleave", () => element.classList.remove("over"), {signal});
        addEventListener("drop", event => {
            if (!event.dataTransfer?.types.includes("Files"))
                return;
            event.preventDefault();
            element.classList.remove("over");
            element.scrollIntoView({block: "nearest"});
            droppedFiles(event.dataTransfer).then(files => take(files, "That holds no files."),
                () => take([], "Those files could not be read."));
        }, {signal});
    }

    return {element, catchDrops, files: () => chosen, clear: () => take([])};
}
