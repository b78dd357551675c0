/* The shapes of what the pages read from the tree. Only the type checker reads this file. */

/** What an element can hold. A text is always set as text; null, undefined and false are left out. */
type Content = Node | string | number | null | undefined | false | Content[];

/** One showing of a screen. It ends when the user goes elsewhere. */
interface Visit {
    /** What the stars of the screen's address stand for, after the contest's id. */
    names: string[];
    query: URLSearchParams;
    /** Ends with the visit. */
    signal: AbortSignal;
    /** The contest's folder in the tree, with a last slash; empty outside a contest. */
    top: string;
}

interface ContestVisit extends Visit {
    /** Kept up to date. */
    contest: Contest;
    /** That of contest.json as the visit began. */
    tag: string;
}

type AnyVisit = Visit & Partial<ContestVisit>;

interface View {
    title: string;
    content: Content;
    /** Whether it wants the window's whole width. */
    wide?: boolean;
}

/** contests/ID/contest.json */
interface Contest {
    id: string;
    name: string;
    homework: boolean;
    scoreboard_type: "pass-fail" | "score";
    counts: "best-subtask" | "best" | "last";
    feedback: "verdict" | "groups" | "full";
    standings: "public" | "teams" | "staff";
    penalty_time: number;
    late_penalty: number;
    languages: string[] | null;
    max_submissions: number | null;
    min_interval: number;
    problems: string[];
    you: { role: "public" | "team" | "staff"; team?: string; name?: string; disqualified?: boolean };
    state: { name: string; start?: string; freeze?: string; due?: string; end?: string; thaw?: string; final?: string };
    revision: number;
}

/** contests/ID/problems/ID/problem.json */
interface Problem {
    id: string;
    label: string;
    name: string;
    rgb?: string;
    points: number;
    time_limit: number;
    memory_limit: number;
    languages: string[] | null;
}

/** contests/ID/score.json */
interface OwnScore {
    solved: number;
    points: number;
    problems: {
        id: string; solved: boolean; points: number; max_points: number; judged: number; pending: number;
        days_late: number;
    }[];
}

/** A run with no team is the staff's. Its points are those after any late penalty. */
interface ListedRun {
    id: number;
    team?: string;
    team_name?: string;
    problem: string;
    label: string;
    language: string;
    time: string;
    /** Or "pending" */
    verdict: string;
    points?: number;
    max_points?: number;
    days_late?: number;
    ignored: boolean;
    counts: boolean;
}

/** contests/ID/runs.json */
interface RunListing {
    runs: ListedRun[];
    before: number | null;
}

/** An item of contests/ID/teams.json */
interface Team {
    id: string;
    name: string;
    extension: number;
    disqualified: boolean;
}

/** runs/ID/job.json */
interface Job {
    name: string;
    owner: string;
    problem: string;
    language: string;
    user?: string;
    contest?: string;
    submitted_at: string;
    files?: number;
}

interface Excerpt {
    before?: string;
    after?: string;
    line?: number;
    cut_before?: boolean;
    cut_after?: boolean;
}

interface Scored {
    verdict?: string;
    contest_score?: number;
    max_score?: number;
}

interface Case extends Scored {
    name: string;
    hidden?: boolean;
    skipped?: boolean;
    message?: string;
    stderr?: string;
    meta?: { time?: number; memory?: number; signal?: string; exit_status?: number };
    mismatch?: { line: number; column: number; expected?: string; output?: string };
    shown?: {
        arguments?: string; files?: string; file?: string; input?: Excerpt; expected?: Excerpt; output?: Excerpt;
        marked?: boolean;
    };
}

interface Group extends Scored {
    group: string;
    cases?: Case[] | null;
}

/** runs/ID/details.json. What the reader may not see is absent. */
interface Details extends Scored {
    verdict: string;
    time?: number;
    memory?: number;
    compile_error?: string;
    judge_error?: string;
    source_note?: string;
    judged_by?: string;
    groups?: Group[] | null;
    override?: { reason: string; by?: string; judged?: string };
}

/** contests/ID/try/result */
interface TryResult {
    verdict: string;
    stdout: string;
    stderr: string;
    truncated: boolean;
    time?: number;
    memory?: number;
    compile_error?: string;
}

/** An item of a folder's listing */
interface Entry {
    name: string;
    type: "file" | "folder";
}

/** A file that the user chose, with its name below the chosen folder */
interface Chosen {
    name: string;
    file: Blob;
}

/* ICPC's objects, in contests/ID/clics/ */

interface Named {
    id: string;
    name: string;
}

interface Language extends Named {
    extensions: string[];
    has_runner: boolean;
}

interface ListedProblem extends Named {
    label: string;
    rgb?: string;
    max_score?: number;
}

interface ListedTeam extends Named {
    display_name?: string;
    organization_id?: string;
}

interface Message {
    id: string;
    text: string;
    time: string;
    problem_id?: string;
    from_team_id?: string;
    to_team_ids?: string[];
    reply_to_id?: string;
}

interface BoardCell {
    problem_id: string;
    num_judged: number;
    num_pending: number;
    solved?: boolean;
    score?: number;
    time?: string;
    first_to_solve?: boolean;
}

interface BoardRow {
    rank: number;
    team_id: string;
    score: { num_solved?: number; total_time?: string; score?: number };
    problems: BoardCell[];
}

interface Board {
    state: { frozen: string | null; thawed: string | null };
    rows: BoardRow[];
}

/** rejudges/NAME/changes.json */
interface Changes {
    judged: number;
    outdated: number;
    runs: {
        run: number; team?: string; problem: string; old_verdict: string; old_score: number; verdict: string;
        score: number; overridden: boolean; ignored: boolean;
    }[];
    ranks: { team: string; name: string; old_rank: number; rank: number }[];
}

/** status */
interface Status {
    queue: {
        run_queue_length: number;
        no_runner: Record<string, number>;
        runners: string[];
        running: { name: string; id: number; run_name: string; started_at: string; cases_done: number }[];
    };
    runs: number;
    verdicts: Record<string, number>;
    store_error: string | null;
    version: string;
    started_at: string;
}
