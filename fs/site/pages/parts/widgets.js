/* Small things that most screens use: verdicts, tables, forms and blocks of text. */
import {el, fill, speak} from "../dom.js";
import {refresh} from "../live.js";
import {Unreachable, urlOf} from "../tree.js";

/** @type {Record<string, string>} */
export const VERDICTS = {
    AC: "Accepted", PA: "Partially accepted", WA: "Wrong answer", TLE: "Time limit exceeded",
    MLE: "Memory limit exceeded", OLE: "Output limit exceeded", RTE: "Runtime error", RFE: "Restricted function",
    CE: "Compilation error", VE: "Validator error", JE: "Judge error",
};

/** @param {string} verdict */
export function tag(verdict) {
    return el("span", {class: `tag ${verdict in VERDICTS ? verdict : ""}`}, verdict);
}

/** @param {string | undefined} verdict undefined while there is none */
export function verdictLabel(verdict) {
    if (!verdict)
        return el("span", {class: "verdict dim"}, el("span", {class: "tag waiting"}, "…"), " Being judged");
    return el("span", {class: "verdict"}, tag(verdict), " ", el("span", {class: "meaning"}, VERDICTS[verdict]));
}

/**
 * A contest's letter, with its balloon's colour. A homework's problems have only their names.
 * @param {Contest} contest
 * @param {{label: string, rgb?: string}} problem
 */
export function letter(contest, {label, rgb}) {
    const element = el("span", {class: "letter"}, label);
    if (rgb && /^#[0-9a-f]{3,6}$/i.test(rgb))
        element.style.borderBottomColor = rgb;
    return !contest.homework && element;
}

/** @param {...Content} text */
export function empty(...text) {
    return el("p", {class: "empty"}, text);
}

/**
 * @param {"good" | "bad" | "warn" | "plain"} kind
 * @param {...Content} text
 */
export function notice(kind, ...text) {
    return el("p", {class: `notice ${kind}`}, text);
}

/**
 * @param {string} title
 * @param {...Content} content
 */
export function section(title, ...content) {
    return el("section", {}, el("h2", {}, title), content);
}

/**
 * A screen's title, with links or buttons beside it.
 * @param {Content} title
 * @param {...Content} beside
 */
export function heading(title, ...beside) {
    return el("div", {class: "heading"}, el("h1", {}, title), el("div", {class: "row"}, beside));
}

/** @param {([string, Content] | false)[]} pairs */
export function facts(pairs) {
    const item = (/** @type {[string, Content]} */ [name, value]) =>
        el("div", {}, el("dt", {}, name), el("dd", {}, value));
    return el("dl", {class: "facts"}, pairs.map(pair => pair && item(pair)));
}

/**
 * Something that may be wider than the window. A keyboard can scroll it.
 * @param {string} name
 * @param {Content} content
 */
export function scrolling(name, content) {
    return el("div", {class: "scroll", role: "group", "aria-label": name, tabindex: 0}, content);
}

/**
 * A column is its title, what a row has in it, and perhaps a class: "n" for numbers, "extra" if a phone can do without.
 * @template Row
 * @param {string} name
 * @param {([string, (row: Row) => Content, string?] | false)[]} columns
 * @param {Row[]} rows
 */
export function table(name, columns, rows) {
    const shown = columns.flatMap(column => column ? [column] : []);
    const head = el("tr", {}, shown.map(([title, , kind]) => el("th", {scope: "col", class: kind}, title)));
    const body = rows.map(row => el("tr", {}, shown.map(([, cell, kind]) => el("td", {class: kind}, cell(row)))));
    return scrolling(name, el("table", {}, el("thead", {}, head), el("tbody", {}, body)));
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
    return el("label", {class: "field"}, el("span", {}, label), control);
}

/**
 * @param {string[][]} options each a value and its label
 * @param {string | null} [chosen]
 */
export function choice(options, chosen) {
    return el("select", {}, options.map(([value, label]) => el("option", {value, selected: value === chosen}, label)));
}

/**
 * @param {string} label
 * @param {string} [value] tells a form's action which button it was
 */
export function button(label, value = "", kind = "") {
    return el("button", {value, class: kind}, label);
}

/** @param {unknown} error */
function failureText(error) {
    if (error instanceof Unreachable)
        return "The grader did not answer, so this may not have been done. Try again once it is back.";
    return error instanceof Error ? error.message : String(error);
}

/**
 * A form that does one thing at a time, and then shows what the action gives, or else why it failed.
 * @param {(pressed: string) => Promise<Content | void>} action
 * @param {...Content} content
 */
export function form(action, ...content) {
    const outcome = el("div", {role: "status"});
    const element = el("form", {}, content, outcome);
    element.addEventListener("submit", async event => {
        event.preventDefault();
        if (element.hasAttribute("aria-busy"))
            return;
        element.setAttribute("aria-busy", "true");
        fill(outcome, el("p", {class: "dim"}, "Waiting for the grader…"));
        try {
            const said = await action(event.submitter?.getAttribute("value") ?? "") ?? null;
            fill(outcome, typeof said === "string" ? notice("good", said) : said);
        } catch (error) {
            fill(outcome, notice("bad", failureText(error)));
        }
        element.removeAttribute("aria-busy");
        refresh();
    });
    return element;
}

/**
 * @param {string} file
 * @param {string} saveAs
 */
export function download(file, saveAs, label = saveAs) {
    return el("a", {href: urlOf(file), download: saveAs}, label);
}

/**
 * @param {string} text
 * @param {string} what
 */
export function copyButton(text, what) {
    const element = el("button", {type: "button", class: "small", "aria-label": `Copy ${what}`}, "Copy");
    element.addEventListener("click", async () => {
        const outcome = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not allowed");
        fill(element, outcome);
        speak(outcome);
        setTimeout(() => fill(element, "Copy"), 1500);
    });
    return element;
}

/**
 * A program's text under a caption.
 * @param {string} caption
 * @param {Content} text
 * @param {...Content} beside
 */
export function block(caption, text, ...beside) {
    return el("figure", {},
        el("figcaption", {}, el("bdi", {}, caption), beside),
        el("pre", {tabindex: 0}, text === "" ? el("i", {class: "dim"}, "empty") : text));
}
