/* What a problem hands out besides its statement: samples and starter files. */
import {el} from "../dom.js";
import {nested, readStart} from "../tree.js";
import {block, copyButton, download, section} from "./widgets.js";

/** Of a sample's file, in bytes. The rest of it, and of the samples, can be downloaded. */
const LONGEST_SHOWN = 8192, SAMPLES_SHOWN = 10;

const SAMPLE = /^(?:samples|visible)\/(.+)\.(args|in|ans|out|interaction)$/;

/** @type {Record<string, string>} */
const CAPTIONS = {args: "Arguments", in: "Input", ans: "Output", out: "Output", interaction: "Interaction"};

/**
 * @param {string} folder
 * @param {string} name
 */
function saveLink(folder, name) {
    return download(folder + nested(name), name.slice(name.lastIndexOf("/") + 1), name.slice(name.indexOf("/") + 1));
}

/**
 * @param {string} folder
 * @param {string} name
 */
async function sampleBlock(folder, name) {
    const [, sample, ending] = name.match(SAMPLE) ?? [];
    const start = await readStart(folder + nested(name), LONGEST_SHOWN);
    const caption = `${CAPTIONS[ending]} (${sample})`;
    if (!start || start.cut)
        return block(caption, start ? `${start.text}…` : "(not text)", saveLink(folder, name));
    return block(caption, start.text, copyButton(start.text, caption));
}

/**
 * The files of each sample, with the input before the output.
 * @param {string[]} files
 */
function groupSamples(files) {
    /** @type {Map<string, string[]>} */
    const samples = new Map();
    for (const name of files) {
        const [, sample] = name.match(SAMPLE) ?? [];
        if (sample && !/\.(files|expect)\//.test(name))
            samples.set(sample, [...samples.get(sample) ?? [], name]);
    }
    const place = (/** @type {string} */ name) => Object.keys(CAPTIONS).indexOf(name.replace(/.*\./, ""));
    return [...samples.values()].map(sample => sample.sort((a, b) => place(a) - place(b)));
}

/**
 * @param {string} title
 * @param {string} folder
 * @param {string[]} files
 */
function fileSection(title, folder, files) {
    const items = files.map(name => el("li", {}, saveLink(folder, name)));
    return files.length > 0 && section(title, el("ul", {class: "files"}, items));
}

/**
 * @param {string} folder the problem's
 * @param {string[]} files all that are in it
 */
export async function handoutView(folder, files) {
    const shown = groupSamples(files).slice(0, SAMPLES_SHOWN);
    const samples = await Promise.all(shown.map(async sample => {
        return el("div", {class: "sides"}, await Promise.all(sample.map(name => sampleBlock(folder, name))));
    }));
    const others = files.filter(name => /^(samples|visible)\//.test(name) && !shown.flat().includes(name));
    return [
        samples.length > 0 && section("Samples", samples),
        fileSection("Starter files", folder, files.filter(name => name.startsWith("starter/"))),
        fileSection("Visible tests", folder, others),
    ];
}

/**
 * The input of the first sample, to try a program on.
 * @param {string} folder
 * @param {string[]} files
 */
export async function firstInput(folder, files) {
    const name = groupSamples(files).flat().find(file => file.endsWith(".in"));
    const start = name ? await readStart(folder + nested(name), LONGEST_SHOWN) : undefined;
    return start && !start.cut ? start.text : "";
}
