/* Who may see what. */
#include "grader/contest/sight.h"

static bool is_own(const ContestReader *reader, const char *team)
{
    return reader->kind == READER_TEAM && team && g_str_equal(reader->team, team);
}

ContestReader contest_reader(const Contest *contest, const char *person, bool staff)
{
    const ContestAccount *account = person ? contest_account(contest, person) : NULL;
    if (account && (account->role == ACCOUNT_JURY || account->role == ACCOUNT_ADMIN))
        staff = true;
    if (staff)
        return (ContestReader){READER_STAFF};
    const char *team = person ? contest_team_of(contest, person) : NULL;
    return (ContestReader){team ? READER_TEAM : READER_PUBLIC, team};
}

Sight contest_scoreboard_sight(const ContestClock *clock, const ContestReader *reader, const ContestRun *run,
                               gint64 now)
{
    if (reader->kind == READER_STAFF)
        return SIGHT_ALL;
    if (!contest_sees_standings(clock->contest, reader) || !contest_sees_team(clock->contest, reader, run->team))
        return SIGHT_NONE;
    if (now < clock->start || !contest_run_counts(clock, run) || contest_is_disqualified(clock, run->team))
        return SIGHT_NONE;
    /* The time of the submission decides, not that of the verdict. */
    if (run->time >= clock->freeze && now < clock->thaw)
        return SIGHT_EXISTS;
    return SIGHT_VERDICT;
}

Sight contest_sight(const ContestClock *clock, const ContestReader *reader, const ContestRun *run, gint64 now)
{
    static const Sight BY_FEEDBACK[] = {
        [FEEDBACK_VERDICT] = SIGHT_VERDICT, [FEEDBACK_GROUPS] = SIGHT_GROUPS, [FEEDBACK_FULL] = SIGHT_SUBMITTER};
    if (is_own(reader, run->team))
        return BY_FEEDBACK[clock->contest->terms.feedback];
    return contest_scoreboard_sight(clock, reader, run, now);
}

bool contest_sees_source(const ContestReader *reader, const ContestRun *run)
{
    return reader->kind == READER_STAFF || is_own(reader, run->team);
}

bool contest_sees_problems(const ContestClock *clock, const ContestReader *reader, gint64 now)
{
    if (reader->kind == READER_STAFF)
        return true;
    if (now < clock->start)
        return false;
    return reader->kind == READER_TEAM || contest_sees_standings(clock->contest, reader);
}

bool contest_sees_standings(const Contest *contest, const ContestReader *reader)
{
    return (int)reader->kind >= contest->terms.standings;
}

bool contest_sees_team(const Contest *contest, const ContestReader *reader, const char *team)
{
    if (reader->kind == READER_STAFF || is_own(reader, team))
        return true;
    const ContestTeam *listed = contest_team(contest, team);
    bool shown = listed ? !listed->hidden : contest->open_to_all;
    return shown && contest_sees_standings(contest, reader);
}

bool contest_sees_message(const Contest *contest, const ContestReader *reader, const ContestMessage *message)
{
    if (reader->kind == READER_STAFF)
        return true;
    if (message->from || message->to)
        return is_own(reader, message->from) || is_own(reader, message->to);
    return reader->kind == READER_TEAM || contest_sees_standings(contest, reader);
}
