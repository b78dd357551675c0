/* Announcements, and questions with their answers. A team asks; staff answer it alone or for all, and announce. */
import {el} from "../dom.js";
import {moment} from "../format.js";
import {live} from "../live.js";
import {button, choice, empty, field, form, section} from "../parts/widgets.js";
import {recall, remember} from "../storage.js";
import {path, readJson, write} from "../tree.js";

/**
 * A box whose text survives a reload until it is sent.
 * @param {string} key
 */
function draftBox(key) {
    const box = el("textarea", {rows: 3, required: true});
    box.addEventListener("input", () => remember(key, box.value));
    box.value = recall(key);
    /** @param {string} file */
    async function sendTo(file) {
        await write(file, `${box.value}\n`);
        box.value = "";
        remember(key, "");
    }
    return {box, sendTo};
}

/**
 * @param {ContestVisit} visit
 * @param {ListedProblem[]} problems
 */
function askForm({top}, problems) {
    const about = choice([["question", "Something general"], ...problems.map(({label, name}) => [label, name])]);
    const {box, sendTo} = draftBox(`${top}question`);
    async function ask() {
        await sendTo(top + path`questions/new/${about.value}`);
        return "Your question is sent. Its answer will appear here.";
    }
    return form(ask, field("About", about), field("Your question", box), button("Ask", "", "primary"));
}

/** @param {ContestVisit} visit */
function announceForm({top}) {
    const {box, sendTo} = draftBox(`${top}announcement`);
    async function announce() {
        await sendTo(`${top}announcements`);
        return "It is announced.";
    }
    return form(announce, field("An announcement for everyone", box), button("Announce", "", "primary"));
}

/**
 * @param {ContestVisit} visit
 * @param {string} id
 */
function answerForm({top}, id) {
    const {box, sendTo} = draftBox(`${top}answer ${id}`);
    return form(pressed => sendTo(top + path`questions/${id}/${pressed}`),
        field("Answer", box),
        el("div", {class: "row"}, button("Answer the sender", "answer", "primary"),
            button("Answer for everyone", "announce")));
}

/**
 * @param {Message} message
 * @param {Content} who
 */
function messageView(message, who) {
    return [el("p", {class: "dim"}, who, ` · ${moment(message.time)}`), el("p", {class: "typed"}, message.text)];
}

/**
 * @param {ContestVisit} visit
 * @param {ListedProblem[]} problems
 */
function conversation(visit, problems) {
    const {top, contest} = visit;
    const staff = contest.you.role === "staff";
    /** Kept from one drawing to the next, with what is typed in them. @type {Map<string, HTMLElement>} */
    const forms = new Map();

    async function load() {
        /** @type {[Message[], ListedTeam[]]} */
        const [messages, teams] = await Promise.all([
            readJson(`${top}clics/clarifications.json`), staff ? readJson(`${top}clics/teams.json`) : [],
        ]);
        if (!document.hidden)
            remember(`${top}seen`, messages[messages.length - 1]?.id ?? "");
        const names = new Map(teams.map(team => [team.id, team.name]));
        return messages.map(message => ({...message, sender: names.get(message.from_team_id ?? "") ?? "You"}));
    }

    /** @param {Message} message */
    function about(message) {
        const problem = problems.find(({id}) => id === message.problem_id);
        return problem && `, about ${problem.name}`;
    }

    /**
     * @param {Message & {sender: string}} question
     * @param {Message[]} answers
     */
    function thread(question, answers) {
        if (staff && !forms.has(question.id))
            forms.set(question.id, answerForm(visit, question.id));
        const further = staff && el("details", {}, el("summary", {}, "Add to the answer"));
        if (further && answers.length)
            further.append(forms.get(question.id) ?? "");
        return el("li", {class: "card"},
            messageView(question, [el("bdi", {}, question.sender), about(question)]),
            answers.map(answer => el("div", {class: "answer"},
                messageView(answer, answer.to_team_ids ? "Answer" : "Answer for everyone"))),
            answers.length ? further : forms.get(question.id) ?? el("p", {}, el("em", {}, "Not answered yet.")));
    }

    return live(visit, load, messages => {
        const answersTo = (/** @type {Message} */ {id}) => messages.filter(message => message.reply_to_id === id);
        const questions = messages.filter(message => message.from_team_id);
        const open = questions.filter(question => answersTo(question).length === 0);
        const threads = [...open, ...questions.filter(question => !open.includes(question)).reverse()];
        const announced = messages.filter(message => !message.from_team_id && !message.reply_to_id).reverse();
        const card = (/** @type {Message} */ message) => el("li", {class: "card"},
            messageView(message, [message.to_team_ids ? "For one team" : "For everyone", about(message)]));
        const news = section("Announcements",
            announced.length ? el("ul", {class: "stack"}, announced.map(card)) : empty("None yet."));
        const asked = section(staff ? "Asked so far" : "Your questions", threads.length
            ? el("ul", {class: "stack"}, threads.map(question => thread(question, answersTo(question))))
            : empty("None yet."));
        return staff ? [asked, news] : [news, asked];
    });
}

/**
 * @param {ContestVisit} visit
 * @returns {Promise<View>}
 */
export async function show(visit) {
    /** @type {ListedProblem[]} */
    const problems = await readJson(`${visit.top}clics/problems.json`);
    const writing = visit.contest.you.role === "staff" ? announceForm(visit) : askForm(visit, problems);
    const content = [
        el("h1", {}, "Questions"), el("div", {class: "panel"}, writing), await conversation(visit, problems),
    ];
    return {title: "Questions", content};
}
