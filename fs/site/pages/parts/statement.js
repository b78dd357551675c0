/* A problem's statement. The grader turns Markdown into HTML, and only the elements named here are copied from that. */
import {el, fill} from "../dom.js";
import {session} from "../session.js";
import {nested, read, request, urlOf} from "../tree.js";
import {download, empty, scrolling} from "./widgets.js";

/** Such as statement.md, statement/problem.en.md or statement/es.markdown. */
const DOCUMENT = /^statement(?:\/[^/]*)?\.(md|markdown|txt|pdf|html|tex)$/i;
const SHOWN = /\.(md|markdown|txt)$/i;

const PLAIN_TAGS = new Set(
    "p br hr em strong del sup code blockquote ul li thead tbody tr h2 h3 h4 h5 h6".split(" "));

/** @type {Promise<{render: (tex: string, element: Element, options: object) => void} | undefined> | undefined} */
let katex;

/** KaTeX is large, so it is loaded only for a statement that has a formula. */
function loadKatex() {
    katex = katex ?? new Promise(resolve => {
        const done = () => resolve(Reflect.get(window, "katex"));
        document.head.append(el("link", {rel: "stylesheet", href: "/katex/katex.min.css"}),
            el("script", {src: "/katex/katex.min.js", load: done, error: done}));
    });
    return katex;
}

/**
 * It stays TeX where KaTeX is not installed, or cannot read it.
 * @param {string} tex
 * @param {boolean} displayMode
 */
function formula(tex, displayMode) {
    const element = el("span", {}, el("code", {}, tex));
    if (session.katex) {
        /* Its own red for a command that it refuses cannot be read in the dark. */
        const options = {displayMode, strict: false, maxSize: 50, errorColor: "currentcolor"};
        loadKatex().then(loaded => loaded?.render(tex, element, options))
            .catch(() => fill(element, el("code", {}, tex)));
    }
    return element;
}

/**
 * A picture on another host may not be loaded, so it becomes a link.
 * @param {Element} source
 */
function picture(source) {
    const src = source.getAttribute("src") ?? "", alt = source.getAttribute("alt") ?? "";
    return /^(\/fs\/|data:image\/)/.test(src) ? el("img", {src, alt}) : link(src, alt || "A picture");
}

/**
 * @param {string} href
 * @param {Content} text
 */
function link(href, text) {
    return /^(https?:|mailto:|\/fs\/)/i.test(href) ? el("a", {href, target: "_blank", rel: "noreferrer"}, text) : text;
}

/**
 * @param {Node} source
 * @returns {Content}
 */
function copy(source) {
    if (!(source instanceof Element))
        return source instanceof Text ? source.data : null;
    const tag = source.localName;
    const inner = [...source.childNodes].map(copy);
    if (source.classList.contains("math"))
        return formula(source.textContent ?? "", source.classList.contains("display"));
    switch (tag) {
    case "a":
        return link(source.getAttribute("href") ?? "", inner);
    case "img":
        return picture(source);
    case "h1":
        return el("h2", {}, inner);
    case "ol":
        return el(tag, {start: source.getAttribute("start") ?? undefined}, inner);
    case "pre":
        return el(tag, {tabindex: 0}, inner);
    case "table":
        return scrolling("Table", el(tag, {}, inner));
    case "th":
    case "td":
        return el(tag, {class: source.getAttribute("align") === "right" && "n"}, inner);
    default:
        return PLAIN_TAGS.has(tag) ? el(/** @type {"p"} */ (tag), {}, inner) : inner;
    }
}

/**
 * @param {string} file
 * @param {string} title left out where the statement begins with it, as the screen already does
 */
async function documentView(file, title) {
    if (/\.txt$/i.test(file))
        return el("p", {class: "typed"}, await read(file));
    const {body} = new DOMParser().parseFromString(await request(`/site/statement/${file}`), "text/html");
    const first = body.firstElementChild;
    if (first?.localName === "h1" && first.textContent?.trim() === title)
        first.remove();
    return copy(body);
}

/**
 * The language in a file's name, such as "en"; or "".
 * @param {string} name
 */
function languageOf(name) {
    return name.match(/[./]([a-z]{2}(?:-[a-z]{2})?)\.\w+$/i)?.[1] ?? "";
}

/**
 * The reader's own languages come first, then English.
 * @param {string} name
 */
function preference(name) {
    const wanted = [...navigator.languages.map(language => language.slice(0, 2)), "", "en"];
    const place = wanted.indexOf(languageOf(name).slice(0, 2).toLowerCase());
    return place < 0 ? wanted.length : place;
}

/**
 * @param {string} folder the problem's
 * @param {string[]} files all that are in it
 * @param {string} title
 * @param {string | null} chosen the file that the address asks for
 */
export async function statementView(folder, files, title, chosen) {
    const documents = files.filter(name => DOCUMENT.test(name)).sort((a, b) => preference(a) - preference(b));
    const readable = documents.filter(name => SHOWN.test(name));
    const shown = readable.find(name => name === chosen) ?? readable[0];
    const others = documents.filter(name => name !== shown).map(name => {
        const short = name.replace(/.*\//, ""), language = languageOf(name);
        const href = `#/${folder}?statement=${encodeURIComponent(name)}`;
        if (SHOWN.test(name))
            return el("a", {href}, language ? `In ${language}` : short);
        if (!/\.pdf$/i.test(name))
            return download(folder + nested(name), short);
        return el("a", {class: "button", href: urlOf(folder + nested(name)), target: "_blank"},
            "Open the statement as PDF", language && ` (${language})`);
    });
    return [
        documents.length === 0 && empty("This problem has no statement here."),
        others.length > 0 && el("p", {class: "row"}, others),
        shown && el("div", {class: "statement", lang: languageOf(shown) || undefined},
            await documentView(folder + nested(shown), title)),
    ];
}
