/* A class's programs as shards for runner/batch/. */
#include "runner/mark/results.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/store/atomic.h"
#include "runner/batch/grading.h"
#include "runner/mark/sources.h"

/* From this many programs on, a precompiled header is worth waiting for. */
#define BULK_PROGRAMS 8

typedef struct {
    Marking *marking;
    GHashTable *owners; /* from every shard to a Student who has it */
    GPtrArray *wanted;  /* the shards to grade, in the order of the students */
} ClassBatch;

/* All that a result depends on, besides what its shard's name stands for. */
static json_t *origin_of(const StudentProgram *program)
{
    g_autofree char *compile = g_strjoinv(" ", program->language->compile);
    g_autofree char *run = g_strjoinv(" ", program->language->run);
    return json_pack("{ss ss so so}", "problem", program->exercise->problem->version, "gradefs", GRADEFS_VERSION,
                     "compile", json_text(compile, -1), "run", json_text(run, -1));
}

static json_t *fail_changed(const Marking *marking, GError **error)
{
    fail(error, ERROR_FAILED, "%s changed while it was being marked. Run the command again.", marking->order->export);
    return NULL;
}

static bool take_details(const char *text, size_t size, void *data, GError **error)
{
    json_t **details = data;
    g_autoptr(json_t) row = json_parse_object(text, size, "A result", error);
    json_decref(*details);
    *details = json_incref(json_object_get(row, "details"));
    return row != NULL;
}

/* Multiplies the points of a run, a group or a case, and of all in it. */
static void scale_points(json_t *object, double factor)
{
    static const char *const POINTS[] = {"contest_score", "max_score"};
    for (size_t i = 0; i < G_N_ELEMENTS(POINTS); i++) {
        double points = json_number_value(json_object_get(object, POINTS[i]));
        json_object_set_new(object, POINTS[i], json_plain_number(points * factor));
    }
    json_t *parts = json_object_get(object, "groups") ?: json_object_get(object, "cases");
    for (size_t i = 0; i < json_array_size(parts); i++)
        scale_points(json_array_get(parts, i), factor);
}

json_t *results_read(const Marking *marking, const StudentProgram *program, GError **error)
{
    g_auto(Sum) sum;
    sum_init(&sum);
    g_autoptr(json_t) details = NULL;
    g_autoptr(json_t) part = part_read(marking->out->work, program->shard, &sum, take_details, &details, NULL);
    g_autoptr(json_t) origin = origin_of(program);
    if (!json_is_object(details) || !json_equal(json_object_get(part, "origin"), origin))
        return fail_changed(marking, error);
    scale_points(details, mpq_get_d(program->exercise->points));
    return g_steal_pointer(&details);
}

static bool needs_grading(const Marking *marking, const StudentProgram *program)
{
    g_autoptr(json_t) result = marking->order->regrade ? NULL : results_read(marking, program, NULL);
    return !result || result_verdict(result) == VERDICT_JE || result_verdict(result) == VERDICT_VE;
}

static void plan_student(ClassBatch *batch, Student *student)
{
    g_autoptr(GPtrArray) attempts = programs_open(batch->marking, student);
    for (guint i = 0; i < attempts->len; i++) {
        const OpenedAttempt *opened = attempts->pdata[i];
        for (const StudentProgram *program = opened->programs; program < opened->programs + opened->count; program++) {
            if (!program->language)
                continue;
            sources_note_twin(batch->marking, student, program);
            if (g_hash_table_contains(batch->owners, program->shard))
                continue;
            char *shard = g_strdup(program->shard);
            g_hash_table_insert(batch->owners, shard, student);
            if (needs_grading(batch->marking, program))
                g_ptr_array_add(batch->wanted, shard);
        }
    }
}

static json_t *visit_program(const ClassBatch *batch, const StudentProgram *program, ShardVisit visit, void *data,
                             GError **error)
{
    g_auto(ShardEvent) event;
    event_init(&event);
    event.problem = program->exercise->id;
    /* Out of 1, so that the result stays good when the homework's points change. */
    mpq_set_ui(event.points, 1, 1);
    const Job job = {.problem = program->exercise->problem,
                     .language = program->language->id,
                     .files = program->work->files,
                     .entry = program->work->main,
                     .max_score = event.points,
                     .in_bulk = batch->wanted->len > BULK_PROGRAMS};
    return visit(&event, &job, data, error) ? origin_of(program) : NULL;
}

static json_t *read_shard(const char *shard, ShardVisit visit, void *visit_data, void *data, GError **error)
{
    const ClassBatch *batch = data;
    g_autoptr(GPtrArray) attempts = programs_open(batch->marking, g_hash_table_lookup(batch->owners, shard));
    for (guint i = 0; i < attempts->len; i++) {
        const OpenedAttempt *opened = attempts->pdata[i];
        for (guint j = 0; j < opened->count; j++)
            if (g_strcmp0(opened->programs[j].shard, shard) == 0)
                return visit_program(batch, &opened->programs[j], visit, visit_data, error);
    }
    return fail_changed(batch->marking, error);
}

static bool publish(const ShardPart *part, void *data, GError **error)
{
    const ClassBatch *batch = data;
    g_autofree char *path = work_part_path(batch->marking->out->work, part->shard);
    g_autofree char *staged = part_stage(part, path, error);
    return staged && atomic_publish(staged, path, error);
}

static void step(void *data)
{
    const MarkOrder *order = ((ClassBatch *)data)->marking->order;
    order->step(order->data);
}

static bool remove_unneeded(const ClassBatch *batch, GError **error)
{
    g_auto(GStrv) shards = work_parts(batch->marking->out->work, error);
    if (!shards)
        return false;
    for (GStrv shard = shards; *shard; shard++) {
        g_autofree char *path = work_part_path(batch->marking->out->work, *shard);
        if (!g_hash_table_contains(batch->owners, *shard) && !file_remove_tree(path, error))
            return false;
    }
    return true;
}

bool results_bring_up_to_date(Marking *marking, GError **error)
{
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    ClassBatch batch = {marking, owners, wanted};
    for (guint i = 0; i < marking->students->len; i++)
        plan_student(&batch, marking->students->pdata[i]);
    marking->graded = wanted->len;
    g_ptr_array_add(wanted, NULL);

    const GradingOrder grading = {.work = marking->out->work,
                                  .languages = marking->homework->languages,
                                  .read = read_shard,
                                  .finished = publish,
                                  .step = step,
                                  .data = &batch,
                                  .independent = true};
    const MarkOrder *order = marking->order;
    order->begin(marking->graded, order->data);
    bool graded = grading_run(&grading, (const char *const *)wanted->pdata, error);
    order->end(order->data);
    return graded && remove_unneeded(&batch, error);
}
