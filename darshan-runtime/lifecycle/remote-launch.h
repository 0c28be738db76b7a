/* Passes the library and its settings to the daemons that Open MPI starts over ssh, from which the remote
 * ranks inherit them.
 *
 * Other launchers forward the environment. Each MCA parameter that would make Open MPI do so (a launch agent,
 * a fork agent or mca_base_env_list) would override the value that a site or user has set in one of many
 * files, or conflict with -x. So no parameter is set. The library, which is preloaded in mpirun and in the
 * daemons, edits the remote command instead, after Open MPI has composed it. */
#ifndef DARSHAN_RUNTIME_LIFECYCLE_REMOTE_LAUNCH_H
#define DARSHAN_RUNTIME_LIFECYCLE_REMOTE_LAUNCH_H

/* Returns the arguments to pass to execve. That is `argv`, unless the caller is a launcher and `argv` starts
 * a daemon of Open MPI through a remote shell. The copy is not freed, because Open MPI exits if that execve
 * fails. */
char *const *drt_add_remote_preload(char *const argv[]);

#endif
