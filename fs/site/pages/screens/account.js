/* One's own account: logging out, and changing the password. */
import {el} from "../dom.js";
import {button, field, form, section} from "../parts/widgets.js";
import {changePassword, logOut, session} from "../session.js";
import {forgetAll} from "../storage.js";

async function leave() {
    forgetAll();
    await logOut();
    location.hash = "#/";
}

function passwordForm() {
    const input = (/** @type {string} */ autocomplete) => el("input", {type: "password", required: true, autocomplete});
    const old = input("current-password"), fresh = input("new-password"), again = input("new-password");
    async function change() {
        if (fresh.value !== again.value)
            throw new Error("The two new passwords differ. Type them again.");
        await changePassword(old.value, fresh.value);
        old.value = fresh.value = again.value = "";
        return "Your password is changed.";
    }
    return form(change,
        el("input", {autocomplete: "username", value: session.name ?? "", hidden: true}),
        field("Present password", old), field("New password", fresh), field("New password again", again),
        button("Change password"));
}

/** @returns {Promise<View>} */
export async function show() {
    const content = el("div", {class: "narrow"},
        el("h1", {}, session.name),
        el("p", {class: "dim"}, "Logging out also clears the code that you have typed into this browser."),
        form(leave, button("Log out", "", "primary")),
        section("Password", passwordForm()));
    return {title: "Account", content};
}
