/* What a client is told of itself: access and account. */
#include "fs/clics/internal.h"
#include "grader/contest/clics_values.h"

/* Every property that grader/contest/clics.c may write. A test holds the two together. */
static const struct {
    const char *type;
    bool is_collection;
    const char *properties;
} TYPES[] = {
    {"contest", false,
     "id name formal_name start_time duration scoreboard_freeze_duration scoreboard_thaw_time scoreboard_type "
     "penalty_time"},
    {"state", false, "started frozen ended thawed finalized end_of_updates"},
    {"judgement-types", true, "id name penalty solved"},
    {"languages", true, "id name entry_point_required extensions"},
    {"problems", true, "id label name ordinal test_data_count color rgb time_limit max_score"},
    {"groups", true, "id name"},
    {"organizations", true, "id name formal_name country"},
    {"teams", true, "id name label display_name icpc_id organization_id group_ids hidden"},
    {"submissions", true, "id language_id problem_id team_id time contest_time entry_point files"},
    {"judgements", true,
     "id submission_id judgement_type_id score current start_time start_contest_time end_time end_contest_time"},
    {"clarifications", true, "id from_team_id to_team_ids reply_to_id problem_id text time contest_time"},
    {"awards", true, "id citation team_ids"},
};

bool access_has_collection(const char *endpoint)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        if (g_str_equal(TYPES[i].type, endpoint))
            return TYPES[i].is_collection;
    return false;
}

static json_t *capabilities(const ApiRequest *asked)
{
    if (api_has_role(asked, "staff"))
        return json_pack("[ss]", "proxy_submit", "admin_submit");
    return api_has_role(asked, "team") ? json_pack("[s]", "team_submit") : json_array();
}

void access_send(ApiRequest *asked)
{
    json_t *endpoints = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++) {
        g_auto(GStrv) properties = g_strsplit(TYPES[i].properties, " ", -1);
        json_array_append_new(endpoints,
                              json_pack("{ss so}", "type", TYPES[i].type, "properties", json_words(properties)));
    }
    api_send_value(asked, json_pack("{so so}", "capabilities", capabilities(asked), "endpoints", endpoints));
}

void access_send_account(ApiRequest *asked)
{
    const Caller *caller = http_caller(asked->errand.request);
    if (caller->role == ROLE_PUBLIC) {
        errand_refuse(&asked->errand, ERROR_NOT_FOUND, "A visitor has no account. Log in.");
        return;
    }
    const char *team = api_team(asked);
    const char *type = team ? "team" : NULL;
    if (api_has_role(asked, "staff"))
        type = caller->role == ROLE_ADMIN ? "admin" : "judge";
    api_send_value(asked, json_pack("{so ss ss? so*}", "id", clics_id(caller->name), "username", caller->name, "type",
                                    type, "team_id", team ? clics_id(team) : NULL));
}
