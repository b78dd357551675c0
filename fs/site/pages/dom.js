/* Making elements. This is the only way into the page, and it sets every text as text. */

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
function flatten(content) {
    if (Array.isArray(content))
        return content.flatMap(flatten);
    if (content === null || content === undefined || content === false)
        return [];
    return [content instanceof Node ? content : String(content)];
}

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {...Content} content
 */
export function fill(element, ...content) {
    const fragment = document.createDocumentFragment();
    for (const child of flatten(content))
        fragment.append(child);
    element.replaceChildren(fragment);
}

/**
 * An attribute that is false or undefined is left out. One that is a function listens: `click: () => ...`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} attributes
 * @param {...Content} content
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, attributes = {}, ...content) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function")
            element.addEventListener(name, value);
        else if (value !== false && value !== undefined)
            element.setAttribute(name, value === true ? "" : String(value));
    }
    fill(element, content);
    return element;
}

/**
 * One of the elements of index.html.
 * @param {string} id
 */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Like fill, but a keyboard stays where it was: on the same element, or else on the link to the same place.
 * @param {Element} element
 * @param {() => Content} draw
 */
export function redraw(element, draw) {
    const focused = element.contains(document.activeElement) ? document.activeElement : null;
    const scrolled = element.querySelector(".scroll")?.scrollLeft;
    fill(element, draw());
    element.querySelector(".scroll")?.scrollTo(scrolled ?? 0, 0);
    const href = focused?.getAttribute("href");
    const same = href ? element.querySelector(`a[href="${CSS.escape(href)}"]`) : focused;
    if (same instanceof HTMLElement)
        same.focus({preventScroll: true});
}

/**
 * Tells a screen reader.
 * @param {string} text
 */
export function speak(text) {
    fill(byId("spoken"), text);
}
