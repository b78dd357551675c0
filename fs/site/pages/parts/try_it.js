/* "Try it": running a program on one's own input. It counts for nothing. */
import {el} from "../dom.js";
import {bytes} from "../format.js";
import {read, write} from "../tree.js";
import {ARCHIVE_ENDING, contentOf} from "./pack.js";
import {block, notice, verdictLabel} from "./widgets.js";

/**
 * A try takes only texts, so other files are left out.
 * @param {Chosen[]} files
 */
export async function textsOf(files) {
    if (files.some(({name}) => ARCHIVE_ENDING.test(name)))
        throw new Error("An archive can be submitted, but not tried. To try it, choose its folder.");
    const decoder = new TextDecoder();
    const texts = await Promise.all(files.map(async chosen => [chosen.name, decoder.decode(await contentOf(chosen))]));
    return Object.fromEntries(texts.filter(([, text]) => !text.includes("\0")));
}

/**
 * @param {Visit} visit
 * @param {object} request as for a submission, with the program's input in `stdin`
 * @returns {Promise<Content>}
 */
export async function tryProgram({top, signal}, request) {
    await write(`${top}try/request`, JSON.stringify(request));
    /** @type {TryResult} */
    const {verdict, stdout, stderr, truncated, time, memory, compile_error} =
        JSON.parse(await read(`${top}try/result`, signal));
    const measures = time !== undefined && ` in ${time.toFixed(3)} s, with ${bytes(memory ?? 0)}`;
    return [
        el("p", {}, verdict === "OK" ? ["It ran to its end", measures, "."] : verdictLabel(verdict),
            el("span", {class: "dim"}, " This was only a try, and is not submitted.")),
        compile_error ? block("The compiler says", compile_error.replace(/^Main:\n/, "")) : block("Output", stdout),
        stderr && block("Error output", stderr),
        truncated && notice("plain", "It printed more than is shown."),
    ];
}
