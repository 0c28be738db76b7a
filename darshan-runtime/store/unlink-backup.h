/* Protects the state files of a job's finished processes from the job's own cleanup, such as emptying /tmp.
 * Running processes need no backup: they write their state file again when they terminate. */
#ifndef DARSHAN_RUNTIME_STORE_UNLINK_BACKUP_H
#define DARSHAN_RUNTIME_STORE_UNLINK_BACKUP_H

/* Must be called before the application removes `path`, which may be an invalid pointer. Under `darshan run`,
 * if `path` is the state file of a finished process of this job, copies it to the log's directory. */
void drt_backup_before_unlink(int directory_fd, const char *path);

#endif
