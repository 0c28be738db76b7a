/* The supervisor, which implements `darshan run`: it runs a command with the profiler preloaded, and collects
 * the state files of its processes into a log, however the command terminates.
 *
 * Call, in this order: supervisor_create_job, supervisor_prepare_job, supervisor_block_signals (child.h),
 * supervisor_run_job, supervisor_collect_job and supervisor_free_job. A caller that does not exit then calls
 * supervisor_restore_signals.
 *
 * Each step that accesses a log directory or a configuration file runs in a helper process (helper.h). */
#ifndef DARSHAN_UTIL_SUPERVISOR_SUPERVISOR_H
#define DARSHAN_UTIL_SUPERVISOR_SUPERVISOR_H

#include "darshan-log/config/identity.h"
#include "darshan-log/config/settings.h"
#include "darshan-log/state-file/disk-layout.h"
#include "darshan-util/collect/collect.h"
#include "darshan-util/supervisor/child-environment.h"
#include "darshan-util/supervisor/child.h"

/* A job is in shared memory, so that helpers can fill it in. */
struct supervisor_job {
    /* Callers may read these three members. Only `settings` is valid before supervisor_prepare_job. */
    struct dlog_settings settings;
    struct dlog_job_identity identity;
    char log_path[PATH_MAX]; /* path of the job's first log; further MPI worlds get numbered variants */

    char **command;
    struct supervisor_environment environment;
    const char *output;         /* the parameter of supervisor_prepare_job */
    char output_path[PATH_MAX]; /* the absolute `output`, to which `settings` point */
    char state_directory[PATH_MAX];
    bool has_state_directory, has_state_file, is_nested, has_log_directory_timed_out;
    struct collect_outer_job outer_job; /* valid if `is_nested` */
    /* The supervisor has its own state file, without counters. The job's command, times and exit status thus
     * reach the log like all other data, even if the supervisor is killed. */
    union {
        struct dlog_state_file header;
        char bytes[DLOG_FIRST_BLOCK_OFFSET + DLOG_COMMAND_SIZE + PATH_MAX + 4 * DLOG_CACHE_LINE_SIZE];
    } state_file;
    void *state_file_lock; /* the mapping that dlog_state_file_lock returned, or NULL */
};

/* Records the job's start time and reads the settings. `command` is NULL-terminated, and must outlive the
 * job. Returns NULL on failure. */
struct supervisor_job *supervisor_create_job(char **command, struct dlog_error *error);

enum supervisor_preparation {
    SUPERVISOR_PREPARED,
    SUPERVISOR_INVALID_OUTPUT, /* no log path can be formed from `output` */
    SUPERVISOR_CANNOT_PROFILE,
};

/* Chooses the log path, builds the command's environment and writes the supervisor's state file. `output` is
 * a log path or a directory that overrides the settings, or NULL. An unusable directory is only a warning. */
enum supervisor_preparation supervisor_prepare_job(struct supervisor_job *job, const char *output,
                                                   const struct dlog_message_handler *warning_handler,
                                                   struct dlog_error *error);

/* Runs the command, and records its termination. The parameters and the result are as for
 * supervisor_run_child. After a negative result there is nothing to collect. */
int supervisor_run_job(struct supervisor_job *job, const struct supervisor_signal_state *saved_signals,
                       char **main_argv);

/* Saves the termination, writes the job's logs, and removes expired state files. Returns false if there was
 * an error; each error is passed to `error_handler`. */
bool supervisor_collect_job(struct supervisor_job *job, const struct dlog_message_handler *error_handler);

void supervisor_free_job(struct supervisor_job *job);

#endif
