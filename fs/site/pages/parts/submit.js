/* The form that submits or tries a program: chosen files, or else the code in its box, which the browser keeps. */
import {el, fill} from "../dom.js";
import {recall, remember} from "../storage.js";
import {path, readJson, Unreachable, write} from "../tree.js";
import {fileChooser} from "./choose_files.js";
import {ARCHIVE_ENDING, contentOf, zip} from "./pack.js";
import {refreshOnVerdict} from "./result.js";
import {textsOf, tryProgram} from "./try_it.js";
import {button, choice, field, form, notice} from "./widgets.js";

const OUTPUT_ONLY = "cat";

/**
 * @param {Language} language
 * @param {string[] | null} allowed ids or extensions; null allows every programming language
 */
function isAllowed(language, allowed) {
    return !allowed?.length || [language.id, ...language.extensions].some(name => allowed.includes(name));
}

/**
 * Those that no runner has just now come last. A run in one of them is taken, and waits.
 * @param {Language[]} languages
 * @param {string} remembered
 */
function languageChoice(languages, remembered) {
    const programming = languages.filter(({id}) => id !== OUTPUT_ONLY || languages.length === 1);
    const byName = (/** @type {Language} */ a, /** @type {Language} */ b) => a.name.localeCompare(b.name);
    const sorted = programming.sort((a, b) => Number(b.has_runner) - Number(a.has_runner) || byName(a, b));
    const isAmbiguous = (/** @type {string} */ name) => sorted.filter(other => other.name === name).length > 1;
    const options = sorted.map(({id, name, has_runner}) => {
        return [id, (isAmbiguous(name) ? `${name} (${id})` : name) + (has_runner ? "" : ", cannot be judged now")];
    });
    return choice(options.length === 1 ? options : [["", "Choose…"], ...options], remembered);
}

/**
 * What to send for some files, and the ending of its name. A lone source or archive goes as it is. Anything else
 * goes as a project, where the grader knows what to make of it.
 * @param {Chosen[]} files
 * @param {Language[]} languages
 */
async function uploadOf(files, languages) {
    const name = files[0].name.toLowerCase();
    const extension = name.match(/\.([^./]+)$/)?.[1] ?? "";
    const isSource = languages.some(language => language.extensions.includes(extension));
    const ending = name.match(ARCHIVE_ENDING)?.[1] ?? (isSource ? extension : "");
    if (files.length === 1 && ending)
        return {ending, body: new Blob([await contentOf(files[0])])};
    return {ending: "zip", body: await zip(files)};
}

/**
 * @param {ContestVisit} visit
 * @param {string} name
 * @param {Blob} body
 */
async function send(visit, name, body) {
    try {
        const {run} = await write(visit.top + path`queue/new/${name}`, body);
        refreshOnVerdict(visit, name);
        return notice("plain", `Received and saved as submission #${run}.`);
    } catch (error) {
        if (!(error instanceof Unreachable))
            throw error;
        throw new Error("No answer came, so this may not have arrived. Submit it again: it cannot count twice.");
    }
}

/**
 * The box for code, and its language. Both survive a reload.
 * @param {string} key
 * @param {Language[]} languages
 */
function codeBox(key, languages) {
    const language = languageChoice(languages, recall(`${key} language`) || recall("language"));
    language.addEventListener("change", () => remember("language", language.value));
    const code = el("textarea", {class: "code", rows: 10, spellcheck: "false", autocapitalize: "none"});
    code.value = recall(key);
    const unsaved = el("div", {role: "status"});
    function keep() {
        const kept = remember(key, code.value) && remember(`${key} language`, language.value);
        fill(unsaved, !kept && notice("warn", "This browser cannot keep your code. Save a copy before you reload."));
    }
    function program() {
        if (code.value.trim() === "")
            throw new Error("Choose your files, or paste your code.");
        const chosen = languages.find(({id}) => id === language.value);
        if (!chosen)
            throw new Error("Choose the language of your code.");
        return {language: chosen, source: code.value};
    }
    const element = el("div", {input: keep, change: keep},
        field("Or paste your code", code), unsaved, field("Language", language));
    return {element, program};
}

/**
 * @param {ContestVisit} visit
 * @param {Problem} problem
 * @param {string} sampleInput
 * @param {() => Promise<void>} sent called once a submission is on disk
 */
export async function submitForm(visit, problem, sampleInput, sent) {
    /** @type {Language[]} */
    const all = await readJson(`${visit.top}languages.json`);
    const languages = all.filter(one => isAllowed(one, problem.languages));
    const box = codeBox(`${visit.top}code ${problem.id}`, languages);
    const chooser = fileChooser("Drop files, a folder or a zip here.", files => {
        box.element.hidden = files.length > 0;
    });
    chooser.catchDrops(visit.signal);
    const input = el("textarea", {class: "code", rows: 3, spellcheck: "false", autocapitalize: "none"}, sampleInput);

    function pastedUpload() {
        const {language, source} = box.program();
        return {ending: language.extensions[0], body: new Blob([source])};
    }
    async function submit() {
        const {ending, body} = chooser.files().length ? await uploadOf(chooser.files(), all) : pastedUpload();
        const said = await send(visit, `${problem.id}.${ending}`, body);
        chooser.clear();
        await sent();
        return said;
    }
    async function tryIt() {
        const asked = {problem: problem.id, stdin: input.value};
        if (chooser.files().length)
            return tryProgram(visit, {...asked, files: await textsOf(chooser.files())});
        const {language, source} = box.program();
        return tryProgram(visit, {...asked, language: language.id, source});
    }
    return [
        form(submit, chooser.element, box.element, button("Submit", "", "primary")),
        el("details", {class: "trial"}, el("summary", {}, "Try it on your own input first"),
            form(tryIt, field("Input", input), button("Try it"))),
    ];
}
