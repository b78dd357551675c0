/* The bar at the top: where the reader is, the clock, and the screens that are for them. */
import {address, clockFace, seesStandings} from "./contest.js";
import {byId, el, fill, speak} from "./dom.js";
import {count} from "./format.js";
import {live} from "./live.js";
import {session} from "./session.js";
import {recall} from "./storage.js";
import {readJson} from "./tree.js";

/**
 * For staff, the questions with no answer. For a team, what the jury has written since it last looked.
 * @param {ContestVisit} visit
 */
async function countNews({top, contest}) {
    /** @type {Message[]} */
    const messages = await readJson(`${top}clics/clarifications.json`);
    if (contest.you.role === "staff") {
        const answered = new Set(messages.map(message => message.reply_to_id));
        return messages.filter(message => message.from_team_id && !answered.has(message.id)).length;
    }
    if (location.hash.endsWith("/questions") && !document.hidden)
        return 0;
    const seen = Number(recall(`${top}seen`));
    return messages.filter(message => !message.from_team_id && Number(message.id) > seen).length;
}

/**
 * @param {ContestVisit} visit
 * @param {string} title
 */
function newsBadge(visit, title) {
    const badge = el("span");
    const word = visit.contest.you.role === "staff" ? "unanswered" : "new";
    const follow = live(visit, () => countNews(visit), (news, before) => {
        document.title = news ? `(${news}) ${title}` : title;
        if (before !== undefined && news > before)
            speak(count(news, `${word} message`));
        return news > 0 && el("span", {class: "badge"}, news, el("span", {class: "unseen"}, ` ${word}`));
    });
    /* The screen itself reports a grader that cannot be read. */
    follow.then(element => fill(badge, element), () => {});
    return badge;
}

/**
 * @param {string} href
 * @param {boolean} current
 * @param {...Content} label
 */
function link(href, current, ...label) {
    return el("a", {href, "aria-current": current && "page"}, label);
}

/**
 * @param {ContestVisit} visit
 * @param {string} title
 */
function contestTabs(visit, title) {
    const {contest} = visit;
    const member = contest.you.role !== "public", staff = contest.you.role === "staff";
    const here = location.hash.split(/[/?]/)[3] || "problems";
    /** @type {(name: string, ...label: Content[]) => HTMLElement} */
    const tab = (name, ...label) => link(address(visit, name === "problems" ? "" : name), here === name, label);
    return member && el("nav", {class: "tabs", "aria-label": contest.homework ? "Homework" : "Contest"},
        tab("problems", "Problems"),
        tab("runs", "Submissions"),
        seesStandings(contest) && tab("scoreboard", "Scoreboard"),
        tab("questions", "Questions", newsBadge(visit, title)),
        staff && [tab("rejudges", "Rejudges"), tab("control", "Clock"), tab("marks", "Marks")]);
}

function siteLinks() {
    /** @type {(name: string, label: Content) => HTMLElement} */
    const to = (name, label) => link(`#/${name}`, location.hash === `#/${name}`, label);
    return el("nav", {"aria-label": "Site"},
        session.staff && to("queue", "Queue"),
        session.admin && to("install", "Install"),
        session.name === null ? to("login", "Log in") : to("account", el("bdi", {}, session.name)));
}

/**
 * @param {AnyVisit} visit
 * @param {string} screenTitle
 */
export function drawHeader(visit, screenTitle) {
    const inside = visit.contest && /** @type {ContestVisit} */ (visit);
    const title = `${screenTitle} · ${inside ? inside.contest.name : "gradefs"}`;
    document.title = title;
    fill(byId("header"),
        el("div", {class: "bar"},
            el("a", {href: "#/", class: "brand"}, el("img", {src: "/pages/icon.svg", alt: ""}), "gradefs"),
            inside && [el("bdi", {class: "where"}, inside.contest.name), clockFace(() => inside.contest)],
            siteLinks()),
        inside && contestTabs(inside, title));
}
