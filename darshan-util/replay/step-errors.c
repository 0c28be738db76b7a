#include "darshan-util/replay/step-errors.h"

static void format_step_message(struct dlog_error *error, const struct replay *replay,
                                const struct replay_step *step, const char *outcome, const char *reason)
{
    dlog_set_error(error, "rank %u: %s %s of %s %s: %s", step->rank, dlog_layer_name(step->layer),
                   dlog_operation_name(step->operation), replay_get_file(&replay->plan, step->file)->path + 1,
                   outcome, reason);
}

void replay_report_mismatch(struct replay *replay, const struct replay_step *step, const char *reason)
{
    struct dlog_error warning;
    if (replay->mismatch_count++)
        return;
    format_step_message(&warning, replay, step, "had a different result than in the job", reason);
    dlog_report_message(replay->options->warning_handler, "%s", warning.message);
}

bool replay_set_step_error(struct replay *replay, const struct replay_step *step, const char *reason)
{
    format_step_message(replay->error, replay, step, "failed", reason);
    return false;
}
