"""A Spack recipe that builds the Git checkout that contains it."""

from pathlib import Path

from spack.package import EnvironmentModifications, depends_on, license, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class DarshanNext(AutotoolsPackage):
    """An I/O profiler for HPC jobs, with Darshan's log format, settings and program names."""

    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT")
    version("main", branch="main")

    variant("mpi", default=True, description="Profile MPI-IO, and reduce the ranks' records to one log")
    variant("archive", default=True, description="Build the index of a site's logs and its server")
    variant("group_readable_logs", default=False, description="Create logs with mode 0440")
    variant("log_path", default="none", values=str, description="Root of the year/month/day tree of logs")

    # MPI, HDF5 and PnetCDF are not dependencies, because the runtime uses the libraries that the job loads.
    for tool in ("c", "autoconf", "automake", "libtool", "m4", "pkgconfig"):
        depends_on(tool, type="build")
    # The runtime links libz.a, which not every provider of zlib-api installs.
    for library in ("zlib@1.2.9: +pic", "bzip2", "libdeflate", "jansson@2.11:"):
        depends_on(library)
    for library in ("sqlite@3.26:", "libmicrohttpd@0.9.59:"):
        depends_on(library, when="+archive")

    def configure_args(self) -> list[str]:
        log_path = self.spec.variants["log_path"].value
        return [
            f"--with-zlib={self.spec['zlib'].prefix}",
            f"--with-log-path={'no' if log_path == 'none' else log_path}",
            *self.with_or_without("mpi"),
            *self.with_or_without("sqlite", variant="archive"),
            *self.with_or_without("microhttpd", variant="archive"),
            *self.enable_or_disable("group-readable-logs", variant="group_readable_logs"),
        ]

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.prepend_path("MODULEPATH", self.prefix.share.modulefiles)
