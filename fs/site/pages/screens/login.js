/* Logging in. It also stands in for any screen that needs a login, which then follows at the same address. */
import {el} from "../dom.js";
import {button, field, form} from "../parts/widgets.js";
import {logIn} from "../session.js";

export function loginForm() {
    const name = el("input", {
        required: true, autocomplete: "username", autocapitalize: "none", spellcheck: "false", "data-first": true,
    });
    const password = el("input", {type: "password", required: true, autocomplete: "current-password"});
    async function send() {
        await logIn(name.value.trim(), password.value);
        if (location.hash === "#/login")
            location.replace("#/");
        else
            dispatchEvent(new Event("login"));
    }
    return el("div", {class: "narrow"},
        el("h1", {}, "Log in"),
        form(send, field("Name", name), field("Password", password), button("Log in", "", "primary")),
        el("p", {class: "dim"}, "Your teacher or the organisers have your name and password, and can reset it."));
}

/** @returns {Promise<View>} */
export async function show() {
    return {title: "Log in", content: loginForm()};
}
